//! `playsync doctor` against each fault that it is meant to find.

use std::net::UdpSocket;

use playsync_node::wire::{Close, Envelope, Preface, Purpose, Refusal, Summary};
use playsync_protocol::status::Mode;

use crate::harness::*;
use crate::mesh::clone_key;
use crate::mesh::impostor::{endpoint, play};
use crate::networks::block_multicast;

struct Diagnosis(Value);

impl Diagnosis {
    /// Runs the doctor, whose exit status must agree with its findings.
    #[track_caller]
    fn of(host: &Host, flags: &[&str]) -> Self {
        let finished = host.run(&[&["doctor", "--json"], flags].concat());
        let this = Self(finished.json());
        let well = this.findings("problem").next().is_none();
        assert_eq!(this.0["ok"], well);
        finished.expect_code(if well { 0 } else { 1 });
        this
    }

    fn findings(&self, level: &str) -> impl Iterator<Item = &Value> {
        self.0["findings"].as_array().unwrap().iter().filter(move |found| found["level"] == level)
    }

    /// Asserts a finding whose text and fix contain `text` and `fix`.
    #[track_caller]
    fn has(&self, level: &str, check: &str, text: &str, fix: &str) -> &Self {
        let says = |value: &Value, part| value.as_str().unwrap_or_default().contains(part);
        let found = (self.findings(level)).any(|finding| {
            finding["check"] == check && says(&finding["text"], text) && says(&finding["fix"], fix)
        });
        assert!(found, "no {level} about {check} with {text:?} and {fix:?} in {:#}", self.0);
        self
    }

    #[track_caller]
    fn has_problems(&self, count: usize) -> &Self {
        assert_eq!(self.findings("problem").count(), count, "{:#}", self.0);
        self
    }
}

fn drop_incoming(host: &Host, port: u16) {
    host.sh(&format!(
        "nft 'add table inet wall; add chain inet wall in {{ type filter hook input priority 0; }}'
        nft add rule inet wall in iifname eth0 udp dport {port} drop"
    ));
}

#[test]
fn a_sound_network_has_no_complaint_and_a_new_user_gets_no_home() {
    lab(3, |lab| {
        let hosts = [lab.host(1), lab.host(2)];
        lab.nodes_on(&hosts, &[]);
        let _editors = hosts.each_ref().map(|host| host.editor("Game"));
        let mut newcomer = lab.host(3).spawn(&["doctor"]);
        let diagnosis = Diagnosis::of(&hosts[0], &[]);
        diagnosis.has("ok", "peer", "host2", "").has("ok", "session", "shared", "").has_problems(0);
        assert_eq!(diagnosis.findings("warning").count(), 0, "{:#}", diagnosis.0);

        newcomer.finish().expect_code(0).expect_text("playsync node").expect_text("host1 (");
        assert!(!lab.host(3).home().exists());
        let status = hosts[1].status();
        assert_eq!((status.peers.len(), status.rejected), (1, vec![]));
    });
}

#[test]
fn a_missing_network_or_interface_is_named() {
    lab(1, |lab| {
        let host = lab.host(1);
        Diagnosis::of(&host, &["--interface", "wlan7", "--discovery", "off"]).has(
            "problem",
            "interfaces",
            "wlan7",
            "eth0",
        );
        host.sh("ip link set eth0 down");
        Diagnosis::of(&host, &["--discovery", "off"])
            .has("problem", "interfaces", "no network", "cable")
            .has("warning", "peer", "no other node", "--peer");
    });
}

#[test]
fn ports_that_another_program_holds_are_named() {
    lab(1, |lab| {
        let host = lab.host(1);
        let hold = |port| UdpSocket::bind(("0.0.0.0", port)).unwrap();
        let _holders = host.within(|| [5353, 8052, 8053].map(hold));
        Diagnosis::of(&host, &["--port", "8053"])
            .has("problem", "multicast", "5353", "ss -ulpn")
            .has("problem", "legacy", "8052", "ss -ulpn")
            .has("problem", "port", "8053", "--port");
    });
}

#[test]
#[ignore = "needs nftables"]
fn a_firewall_here_or_there_comes_with_the_command_that_opens_it() {
    lab(3, |lab| {
        drop_incoming(&lab.host(2), 9000);
        drop_incoming(&lab.host(3), 5353);
        lab.host(2).node(&["--port", "9000"]);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                Diagnosis::of(&lab.host(3), &[]).has(
                    "problem",
                    "multicast",
                    "eth0",
                    "allow 5353/udp",
                );
            });
            Diagnosis::of(&lab.host(1), &[])
                .has("problem", "peer", "host2", "on that machine, run `sudo ufw allow 9000/udp`")
                .has_problems(1);
        });
    });
}

#[test]
fn a_network_that_drops_multicast_is_told_from_a_peer_that_is_not_there() {
    lab(2, |lab| {
        block_multicast(lab);
        lab.host(2).node(&[]);
        let peers = ["--peer", "10.52.0.2", "--peer", "10.52.0.9", "--peer", "nobody.invalid"];
        // With no route to a name server, the lookup fails at once.
        lab.host(1).sh("ip route del default");
        Diagnosis::of(&lab.host(1), &peers)
            .has("warning", "multicast", "10.52.0.2", "--peer")
            .has("problem", "peer", "10.52.0.9", "start a node there")
            .has("problem", "peer", "nobody.invalid", "correct the name")
            .has_problems(2);
    });
}

#[test]
fn another_mode_a_stranger_and_a_clone_are_each_named() {
    lab(5, |lab| {
        let host = lab.host(1);
        // On a busy machine, a node's second address may answer before its first.
        host.sh("echo 1 > /proc/sys/net/ipv6/conf/all/disable_ipv6");
        clone_key(&host, &lab.host(5));
        lab.host(4).ok(&["trust", "add", &host.id()]);
        lab.host(2).node(&[]);
        for number in 3..=5 {
            lab.host(number).node(&["--secure"]);
        }
        Diagnosis::of(&host, &["--secure"])
            .has("problem", "mode", "10.52.0.2:8053 is in lan mode", "--secure")
            .has("problem", "trust", "10.52.0.3:8053 is not paired", "playsync pair")
            .has("problem", "trust", "10.52.0.4:8053 is not in this node's team", "playsync pair")
            .has("problem", "trust", "10.52.0.5:8053 shares its key", "playsync id --new")
            .has_problems(4);
    });
}

#[test]
fn another_release_is_a_warning_and_another_version_of_the_link_a_problem() {
    lab(2, |lab| {
        let diagnosis = play(&lab.host(2), async || {
            let older = endpoint("0.0.0.0:9001");
            let newer = endpoint("0.0.0.0:9002");
            tokio::spawn(async move {
                let connection = older.accept().await.unwrap().await.unwrap();
                let (mut send, _recv) = connection.accept_bi().await.unwrap();
                let summary = Summary { release: "0.0.1".into(), ..Summary::default() };
                send.write_all(&Preface::new(Mode::Lan, Purpose::Probe).to_bytes()).await.unwrap();
                send.write_all(&Envelope::seal(&summary).to_frame().unwrap()).await.unwrap();
                connection.closed().await;
            });
            tokio::spawn(async move {
                let connection = newer.accept().await.unwrap().await.unwrap();
                let _stream = connection.accept_bi().await.unwrap();
                connection.close(Close::Refused(Refusal::Older).code().into(), b"");
            });
            let flags = ["--discovery=off", "--peer=10.52.0.2:9001", "--peer=10.52.0.2:9002"];
            let host = lab.host(1);
            tokio::task::spawn_blocking(move || Diagnosis::of(&host, &flags)).await.unwrap()
        });
        diagnosis.has("warning", "version", "runs release 0.0.1", "same release").has(
            "problem",
            "version",
            "9002 runs a newer playsync",
            "on this machine",
        );
    });
}

#[test]
fn editors_in_different_sessions_are_pointed_out_with_or_without_a_node() {
    lab(3, |lab| {
        let flags = ["--discovery", "off", "--peer", "10.52.0.2"];
        lab.nodes_on(&[lab.host(1), lab.host(2)], &flags);
        lab.host(1).editor_with("Ours", json!({"session": "Racer"}));
        lab.host(2).editor_with("Theirs", json!({"session": "racer"}));
        lab.host(1).wait_editor("Theirs", EditorState::Editing);
        let text = r#"only this machine is in "Racer"; editors elsewhere are in "racer""#;
        Diagnosis::of(&lab.host(1), &[]).has("warning", "session", text, "one session name");
        Diagnosis::of(&lab.host(3), &[&flags[..], &["--session", "Racer"]].concat()).has(
            "warning",
            "session",
            text,
            "one session name",
        );
    });
}

#[test]
fn the_fixes_for_exposed_files_work_and_damage_is_reported() {
    lab(1, |lab| {
        let host = lab.host(1).user("o'brien");
        host.node(&["--discovery", "off"]);
        host.sh("chmod 777 .playsync; chmod 644 .playsync/identity.json .playsync/node.json");
        let diagnosis = Diagnosis::of(&host, &[]);
        diagnosis.has("problem", "files", "private key", "chmod").has_problems(3);
        for finding in diagnosis.findings("problem") {
            host.sh(finding["fix"].as_str().unwrap().split('`').nth(1).unwrap());
        }
        Diagnosis::of(&host, &[]).has_problems(0);

        host.write(".playsync/identity.json", "{");
        Diagnosis::of(&host, &[]).has("problem", "files", "damaged", "backup");
    });
}

#[test]
fn the_configuration_in_force_is_shown_and_a_stale_or_broken_one_named() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write(".playsync/config.toml", "name = \"from-file\"\nsession = \"Racer\"\n");
        host.node(&["--name", "from-flag", "--discovery", "off"]);
        let configuration = &Diagnosis::of(&host, &[]).0["configuration"];
        assert_eq!([&configuration["name"], &configuration["session"]], ["from-flag", "Racer"]);

        host.write(".playsync/config.toml", "secure = true\n");
        Diagnosis::of(&host, &[]).has("problem", "config", "runs in lan mode", "restart");
        host.write(".playsync/config.toml", "secrue = true\n");
        Diagnosis::of(&host, &[]).has("problem", "config", "secrue", "");
    });
}
