//! Editors on a LAN play together with no configuration: no node here is given a flag.
#![cfg(feature = "bevy")]

use std::time::Duration;

use EditorState::{Editing, Playing};

use crate::harness::*;

/// Longer than the legacy script's wait, so that an echo would have come.
const ECHO_TIME: Duration = Duration::from_millis(1500);

/// Waits until each of `hosts` shows `count` editors, all in `state`.
#[track_caller]
fn wait_all(hosts: &[Host], count: usize, state: EditorState) {
    for host in hosts {
        host.wait_status(&format!("{count} editors to be {state}"), |status| {
            status.editors.len() == count && status.count(state) == count
        });
    }
}

#[test]
#[ignore = "needs Mono"]
fn play_and_stop_from_any_of_three_editors_and_a_legacy_one_move_all_the_others() {
    lab(4, |lab| {
        let hosts = &lab.hosts()[..3];
        lab.nodes_on(hosts, &[]);
        let editors: Vec<_> = hosts.iter().map(|host| host.sample_editor("Game", &[])).collect();
        let legacy = lab.host(4).legacy_editor("Game", &[]);
        wait_all(hosts, 3, Editing);

        // Each of the four plays once and stops once, and never its own play.
        for turn in 0..4 {
            let moves = [(turn, Action::Play, Playing), ((turn + 1) % 4, Action::Stop, Editing)];
            for (leader, action, state) in moves {
                match editors.get(leader) {
                    Some(editor) => editor.send(&action.to_string()),
                    None => legacy.press(action),
                }
                legacy.wait_for(state);
                wait_all(hosts, 4, state);
            }
        }

        stays(ECHO_TIME, "nobody moves again", || legacy.sent().len() == 8);
        wait_all(hosts, 4, Editing);
        let mut transports: Vec<_> =
            hosts[0].status().editors.iter().map(|editor| editor.transport.to_string()).collect();
        transports.sort();
        assert_eq!(transports, ["legacy", "local", "quic", "quic"]);
    });
}

#[test]
fn editors_of_one_name_follow_each_other_and_can_be_told_apart() {
    lab(2, |lab| {
        let hosts = lab.hosts();
        lab.nodes(&[]);
        let editors = [0, 0, 1].map(|index| hosts[index].sample_editor("Game", &[]));
        wait_all(&hosts, 3, Editing);

        editors[0].send("play");
        wait_all(&hosts, 3, Playing);
        editors[2].send("stop");
        wait_all(&hosts, 3, Editing);

        let status = hosts[1].status();
        let neighbour =
            status.editors.iter().find(|editor| editor.transport == Transport::Quic).unwrap();
        hosts[0].ok(&["play", "--only", &neighbour.id, "--wait"]);
        hosts[1].wait_status("one of the three to play alone", |status| {
            status.editor(&neighbour.id).is_some_and(|editor| editor.state == Playing)
                && status.count(Editing) == 2
        });
    });
}

#[test]
fn an_editor_opened_in_the_middle_of_a_play_starts_and_stops_nothing() {
    lab(3, |lab| {
        let hosts = lab.hosts();
        lab.nodes_on(&hosts[..2], &[]);
        let leader = hosts[0].sample_editor("First", &[]);
        hosts[1].sample_editor("Second", &[]);
        leader.send("play");
        wait_all(&hosts[..2], 2, Playing);

        hosts[1].sample_editor("Late", &[]);
        hosts[2].node(&[]);
        hosts[2].sample_editor("Late", &[]);
        let undisturbed = |status: &Status| {
            let wanted = |name: &str| if name == "Late" { Editing } else { Playing };
            status.editors.len() == 4
                && status.editors.iter().all(|editor| editor.state == wanted(&editor.name))
        };
        hosts[0].wait_status("the newcomers to be shown", undisturbed);
        stays(ECHO_TIME, "nobody moves", || undisturbed(&hosts[0].status()));

        leader.send("stop");
        wait_all(&hosts, 4, Editing);
        leader.send("play");
        wait_all(&hosts, 4, Playing);
    });
}

#[test]
fn two_sessions_never_move_each_other() {
    lab(3, |lab| {
        let hosts = lab.hosts();
        lab.nodes(&[]);
        let open = |index: usize, game| hosts[index].editor_with(game, json!({"session": game}));
        // Each node hears the legacy datagrams that the others send, whatever their session.
        let chess = [open(0, "Chess"), open(1, "Chess")];
        let golf = [open(1, "Golf"), open(2, "Golf")];

        chess[0].press(Action::Play);
        chess[1].wait_for(Playing);
        stays(ECHO_TIME, "golf is left alone", || {
            golf.iter().all(|editor| editor.methods().is_empty())
        });
        golf[1].press(Action::Play);
        golf[0].wait_for(Playing);
        golf[0].press(Action::Stop);
        golf[1].wait_for(Editing);
        stays(ECHO_TIME, "chess plays on", || chess.iter().all(|editor| editor.state() == Playing));

        let asked =
            [&chess[0], &chess[1], &golf[0], &golf[1]].map(|editor| editor.methods().join(" "));
        assert_eq!(asked, ["", "play", "play", "stop"]);
    });
}

#[test]
#[ignore = "needs Avahi and root"]
fn avahi_on_another_host_lists_the_nodes() {
    lab(4, |lab| {
        let hosts = &lab.hosts()[..3];
        lab.nodes_on(hosts, &[]);
        let observer = lab.host(4);
        observer.avahi();

        let expected: Vec<_> = hosts
            .iter()
            .map(|host| format!(";{};{};", host.address(), host.status().node.port))
            .collect();
        wait("avahi-browse to resolve every node", || {
            let listed =
                observer.sh("avahi-browse --parsable --resolve --terminate _playsync._udp");
            let all = expected.iter().all(|address| listed.stdout.contains(address));
            if all { Ok(()) } else { Err(listed.to_string()) }
        });
    });
}

#[test]
#[ignore = "needs tmux"]
fn the_dashboard_shows_the_states_and_a_leak_of_other_hosts() {
    lab(3, |lab| {
        lab.nodes(&[]);
        let tidy = lab.host(2).sample_editor("Tidy", &[]);
        lab.host(3).sample_editor("Sloppy", &["--leak"]);
        let dashboard = lab.host(1).terminal(120, 40, "playsync");
        let show_both = |state| {
            dashboard.wait_row(&["Tidy", state]);
            dashboard.wait_row(&["Sloppy", state])
        };
        assert!(!show_both("editing").contains("leaked"));

        tidy.send("play");
        lab.host(1).wait_status("both to run", |status| {
            status.editors.iter().all(|editor| editor.state == Playing && editor.frame > Some(0))
        });
        show_both("playing");
        tidy.send("stop");
        let status = lab.host(1).wait_status("the stop", |status| status.count(Editing) == 2);
        let leaked = |name| status.named(name).unwrap().report.leaked().expect("a report");
        assert_eq!(leaked("Tidy"), 0);
        assert!(leaked("Sloppy") > 0);
        dashboard.wait_row(&["Sloppy", &format!("{} leaked", leaked("Sloppy"))]);
    });
}
