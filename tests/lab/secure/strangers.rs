//! What is not a member changes nothing, learns nothing, and is shown.

use std::io::Read;
use std::net::{Ipv4Addr, UdpSocket};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use playsync_certs::Identity;
use playsync_node::wire::Refusal;
use playsync_protocol::status::{Mode, Trust};
use socket2::{Domain, Protocol, Socket, Type};

use super::{admit, assert_undisturbed, mock, wait_rejected};
use crate::harness::*;

#[test]
fn promise_10_an_unpaired_node_changes_nothing_even_if_it_trusts_the_team() {
    lab(3, |lab| {
        let member = lab.host(1);
        let stranger = lab.host(3);
        lab.team_on(&[member.clone(), lab.host(2)], &[]);
        let ours = member.editor("Racer");
        stranger.ok(&["trust", "add", &member.id()]);
        stranger.node(&["--secure"]);
        stranger.editor("Intruder").press(Action::Play);

        let status = wait_rejected(&member, &stranger, "not paired: run `playsync pair`");
        assert_undisturbed(&ours);
        assert_eq!((status.peers.len(), status.peers[0].trust), (1, Trust::Paired));
        assert!(status.named("Intruder").is_none());
        let theirs = wait_rejected(&stranger, &member, "refused by that node: not paired");
        assert!(theirs.peers.is_empty() && theirs.named("Racer").is_none());
    });
}

#[test]
fn promise_10_a_node_in_lan_mode_changes_nothing_and_relays_nothing_even_if_paired() {
    lab(3, |lab| {
        let member = lab.host(1);
        let paired = lab.host(2);
        let unpaired = lab.host(3);
        admit(&member, &paired);
        member.write(".playsync/config.toml", "secure = true\n");
        member.node(&[]);
        let ours = member.editor("Racer");
        lab.nodes_on(&[paired.clone(), unpaired.clone()], &[]);
        let follower = paired.editor("Racer");
        unpaired.editor("Racer").press(Action::Play);
        follower.wait_for(EditorState::Playing);

        for other in [&paired, &unpaired] {
            wait_rejected(&member, other, "other mode");
            wait_rejected(other, &member, "other mode");
        }
        assert_undisturbed(&ours);
        let status = member.status();
        assert_eq!((status.node.mode, status.peers.len()), (Mode::Secure, 0));
    });
}

#[test]
fn promise_10_a_legacy_datagram_changes_nothing_and_none_is_sent() {
    lab(2, |lab| {
        let member = lab.host(1);
        let other = lab.host(2);
        member.node(&["--secure"]);
        let ours = member.editor("Racer");
        let socket = other.within(|| UdpSocket::bind("0.0.0.0:8052")).unwrap();
        socket.set_broadcast(true).unwrap();
        wait_until("a datagram to arrive", || {
            socket.send_to(b"Other:EnteredPlayMode", (Ipv4Addr::BROADCAST, 8052)).unwrap();
            !member.status().rejected.is_empty()
        });
        assert!(wait_rejected(&member, &other, "legacy").named("Other").is_none());
        assert_undisturbed(&ours);

        member.ok(&["play", "--wait"]);
        socket.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
        while let Ok((_, sender)) = socket.recv_from(&mut [0; 512]) {
            assert_eq!(sender.ip(), other.address());
        }
    });
}

#[test]
fn promise_10_a_forged_mdns_record_neither_admits_a_stranger_nor_hides_a_member() {
    lab(3, |lab| {
        let member = lab.host(1);
        let absent = lab.host(2);
        let forger = lab.host(3);
        admit(&member, &absent);
        member.node(&["--secure"]);
        let ours = member.editor("Racer");
        forger.ok(&["trust", "add", &member.id()]);
        forger.node(&["--secure", "--discovery", "off"]);
        forger.editor("Racer").press(Action::Play);

        let claims = [("id", absent.id()), ("boot", "1".to_owned()), ("mode", "secure".to_owned())];
        let kind = "_playsync._udp.local.";
        let address = forger.address().to_string();
        let record = mdns_sd::ServiceInfo::new(
            kind,
            "forged",
            "forged.local.",
            address,
            mock::PORT,
            &claims[..],
        );
        let responder = forger.within(mdns_sd::ServiceDaemon::new).unwrap();
        responder.register(record.unwrap()).unwrap();

        assert!(wait_rejected(&member, &forger, "forged mDNS record").peers.is_empty());
        assert_undisturbed(&ours);
        absent.node(&["--secure"]);
        let status = member.wait_status("the real member", |status| status.linked() == 1);
        assert_eq!(status.peers[0].name, absent.name());
    });
}

#[test]
fn promise_10_a_members_certificate_is_worthless_without_its_key() {
    lab(3, |lab| {
        let member = lab.host(1);
        let owner = lab.host(2);
        let thief = lab.host(3);
        admit(&member, &owner);
        member.node(&["--secure"]);
        let ours = member.editor("Racer");
        let tls = mock::with_certificate_of(&Identity::load(&owner.home()).unwrap().unwrap());
        let (said, _) =
            mock::run_on(&thief, async || mock::greet(tls, &member, &mock::link_preface()).await);
        assert_eq!(said, b"");
        assert!(wait_rejected(&member, &thief, "failed TLS handshake").peers.is_empty());
        assert_undisturbed(&ours);
    });
}

#[test]
fn a_stranger_is_told_why_and_nothing_else() {
    lab(2, |lab| {
        let member = lab.host(1);
        let stranger = lab.host(2);
        member.node(&["--secure"]);
        member.editor("Racer");
        for (preface, refusal, shown) in [
            (mock::link_preface(), Refusal::NotPaired, "not paired"),
            (*b"playsync\x63\0\x63\0\x01\0", Refusal::Newer, "other version"),
        ] {
            let greet = async || mock::greet(mock::stranger(), &member, &preface).await;
            assert_eq!(mock::run_on(&stranger, greet), (Vec::new(), Some(refusal)));
            wait_rejected(&member, &stranger, shown);
        }
    });
}

#[test]
fn a_member_links_and_leads_while_a_stranger_holds_handshakes_open() {
    const AT_ONCE: usize = 200;
    lab(3, |lab| {
        let member = lab.host(1);
        let late = lab.host(2);
        let stranger = lab.host(3);
        admit(&member, &late);
        member.node(&["--secure"]);
        let ours = member.editor("Racer");
        let done = AtomicBool::new(false);
        let opened = AtomicUsize::new(0);
        let crowd = async || {
            let endpoint = mock::endpoint(mock::stranger());
            let mut held = tokio::task::JoinSet::new();
            while !done.load(Relaxed) {
                while held.try_join_next().is_some() {}
                while held.len() < AT_ONCE {
                    let endpoint = endpoint.clone();
                    let member = member.clone();
                    held.spawn(async move {
                        Some(mock::dial(&endpoint, &member).await.ok()?.closed().await)
                    });
                    opened.fetch_add(1, Relaxed);
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| mock::run_on(&stranger, crowd));
            wait_rejected(&member, &stranger, "too many handshakes");
            // The member has not heard of this address, and cannot dial it.
            late.node(&["--secure", "--discovery", "off", "--peer", &member.address().to_string()]);
            late.wait_editor("Racer", EditorState::Editing);
            late.editor("Racer").press(Action::Play);
            ours.wait_for(EditorState::Playing);
            done.store(true, Relaxed);
        });
        assert!(opened.into_inner() >= AT_ONCE);
    });
}

#[test]
fn a_capture_of_the_network_holds_no_name() {
    const CANARY: &str = "a plain datagram, to show that the capture works";
    lab(2, |lab| {
        let first = lab.host(1);
        let second = lab.host(2);
        let every_protocol = Protocol::from(i32::from(3u16.to_be()));
        let tap = Socket::new(Domain::PACKET, Type::RAW, Some(every_protocol)).unwrap();
        tap.set_read_timeout(Some(DEADLINE)).unwrap();
        let capture = thread::spawn(move || {
            let mut frames = Vec::new();
            let mut frame = [0; 1 << 16];
            let start = Instant::now();
            while !frames.last().is_some_and(|last: &String| last.contains(CANARY)) {
                assert!(start.elapsed() < DEADLINE, "the canary never came");
                let length = (&tap).read(&mut frame).unwrap();
                frames.push(String::from_utf8_lossy(&frame[..length]).to_lowercase());
            }
            frames
        });

        first.node(&["--secure", "--name", "hidden-desk"]);
        second.node(&["--secure", "--name", "hidden-laptop"]);
        crate::pairing::pair(&first, &second);
        let hello = json!({"session": "hidden-game", "project": "/home/hidden-user/game"});
        let leader = first.editor_with("hidden-editor", hello.clone());
        let follower = second.editor_with("hidden-clone", hello);
        second.wait_editor("hidden-editor", EditorState::Editing);
        leader.press(Action::Play);
        follower.wait_for(EditorState::Playing);
        first.wait_editor("hidden-clone", EditorState::Playing);
        let socket = first.within(|| UdpSocket::bind("0.0.0.0:0")).unwrap();
        socket.send_to(CANARY.as_bytes(), (second.address(), 9)).unwrap();

        let frames = capture.join().unwrap();
        assert!(frames.len() > 20 && frames.iter().any(|frame| frame.contains("_playsync")));
        for name in ["hidden", "host1", "host2"] {
            assert_eq!(frames.iter().find(|frame| frame.contains(name)), None);
        }
    });
}
