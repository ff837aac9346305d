//! `playsync trust`.

use super::{admit, assert_undisturbed, listed, wait_rejected};
use crate::harness::*;

#[test]
fn a_removed_node_stays_out_after_every_restart_and_of_a_member_that_was_away() {
    lab(3, |lab| {
        let remover = lab.host(1);
        let away = lab.host(2);
        let removed = lab.host(3);
        let mut nodes = lab.team(&[]);
        let ours = remover.editor("Racer");
        let theirs = removed.editor("Outcast");
        remover.wait_editor("Outcast", EditorState::Editing);
        nodes[1].terminate();

        remover.ok(&["trust", "remove", "host3"]).expect_text("Removed host3");
        let status = remover.status();
        assert!(status.named("Outcast").is_none());
        assert!(status.peers.iter().all(|peer| peer.name != "host3" || peer.link == Link::Gone));
        wait_rejected(&removed, &remover, "run `playsync id --new` here");

        nodes[1].restart();
        wait_until("the removal to spread", || listed(&away, "removed") == ["host3"]);
        wait_rejected(&away, &removed, "removed from the team");
        theirs.press(Action::Play);

        // Each member must remember by itself, so the other is down meanwhile.
        for (member, other) in [(0, 1), (1, 0)] {
            nodes[other].kill();
            nodes[member].restart();
            nodes[2].restart();
            let status = wait_rejected(nodes[member].host(), &removed, "removed from the team");
            assert!(status.peers.is_empty());
        }
        assert_undisturbed(&ours);
        away.run(&["trust", "add", &removed.id()]).expect_code(1).expect_text("id --new");
    });
}

#[test]
fn in_a_large_team_admissions_and_removals_are_passed_on_to_a_member_out_of_reach() {
    lab(3, |lab| {
        let first = lab.host(1);
        let far = lab.host(3);
        for key in 1..=20 {
            first.ok(&["trust", "add", &format!("{key:032x}"), "--name", &format!("key{key}")]);
        }
        let middle = lab.host(2);
        admit(&first, &middle);
        admit(&middle, &far);
        middle.node(&["--secure", "--discovery", "off"]);
        for end in [&far, &first] {
            end.node(&["--secure", "--discovery", "off", "--peer", &middle.address().to_string()]);
        }
        wait_until("the team to spread", || listed(&far, "members").len() == 23);

        first.ok(&["trust", "add", &"a".repeat(32), "--name", "laptop"]);
        wait_until("the admission to spread", || listed(&far, "members").len() == 24);
        first.ok(&["trust", "remove", "laptop"]);
        wait_until("the removal to spread", || listed(&far, "removed") == ["laptop"]);
        assert_eq!(far.status().linked(), 1);
    });
}

#[test]
fn what_a_removed_node_signs_afterwards_reaches_nobody() {
    lab(4, |lab| {
        let remover = lab.host(1);
        let removed = lab.host(3);
        let friend = lab.host(4);
        lab.team_on(&lab.hosts()[..3], &[]);
        remover.ok(&["trust", "remove", &removed.id()]);
        wait_until("the removal to spread", || listed(&lab.host(2), "removed") == ["host3"]);

        removed.ok(&["trust", "remove", "host1"]);
        admit(&removed, &friend);
        friend.node(&["--secure"]);
        wait_rejected(&lab.host(2), &friend, "not paired");
        assert_eq!(listed(&lab.host(2), "members"), ["host1", "host2"]);
    });
}

#[test]
fn mutual_removal_across_a_partition_removes_both() {
    lab(4, |lab| {
        lab.team(&[]);
        lab.cut(&[1, 3]);
        lab.host(1).ok(&["trust", "remove", "host2"]);
        lab.host(2).ok(&["trust", "remove", "host1"]);
        wait_until("each side to hear its own", || {
            listed(&lab.host(3), "removed") == ["host2"]
                && listed(&lab.host(4), "removed") == ["host1"]
        });
        lab.heal();
        for witness in [lab.host(3), lab.host(4)] {
            wait_until("both to be out", || listed(&witness, "removed") == ["host1", "host2"]);
            witness.wait_status("one link", |status| status.linked() == 1);
        }
    });
}

#[test]
fn those_whom_a_removed_node_admitted_are_listed_and_can_be_removed_too() {
    lab(3, |lab| {
        let first = lab.host(1);
        let second = lab.host(2);
        let third = lab.host(3);
        admit(&first, &second);
        admit(&second, &third);
        let mut nodes = lab.nodes(&["--secure"]);
        nodes[0].terminate();

        let said = first.ok(&["trust", "remove", "host2"]);
        said.expect_text("admitted through it:\n    host3").expect_text("--with-admitted");
        assert_eq!(listed(&first, "members"), ["host1", "host3"]);
        first.ok(&["trust", "list"]).expect_text("[removed]");

        let prefix = &second.id()[..8];
        let report = first.ok(&["trust", "remove", prefix, "--with-admitted", "--json"]).json();
        assert_eq!(report["admitted"], json!([{"id": third.id(), "name": "host3"}]));
        assert_eq!(listed(&first, "removed"), ["host2", "host3"]);
    });
}

#[test]
fn a_removal_never_guesses_whom_it_is_for() {
    lab(1, |lab| {
        let host = lab.host(1);
        let [first, second] = ["a", "b"].map(|digit| digit.repeat(32));
        for id in [&first, &second] {
            host.ok(&["trust", "add", id, "--name", "twin\x1b[2J"]);
        }
        assert!(!host.ok(&["trust", "list"]).stdout.contains('\x1b'));
        let remove = |who: &str| host.run(&["trust", "remove", who]).expect_code(1);
        remove("twin\u{fffd}[2J").expect_text("ambiguous").expect_text(&second);
        remove("aaaa").expect_text("playsync trust list");
        remove("").expect_text("playsync trust list");
        remove(&"c".repeat(32)).expect_text("playsync trust list");
        remove(&host.id()).expect_text("that is this machine");
        host.run(&["trust", "add", &first[..8]]).expect_code(2).expect_text("32 hex digits");
        assert!(listed(&host, "removed").is_empty());
    });
}

#[test]
#[ignore = "needs tmux"]
fn a_person_is_asked_about_those_whom_a_removed_node_admitted() {
    lab(3, |lab| {
        let first = lab.host(1);
        let second = lab.host(2);
        admit(&first, &second);
        admit(&second, &lab.host(3));
        lab.nodes(&["--secure"]);
        let terminal = first.terminal(100, 20, "playsync trust remove host2");
        terminal.wait_text("Remove them too? [y/N]");
        assert_eq!(listed(&first, "removed"), ["host2"]);
        terminal.press(&["y", "Enter"]);
        wait_until("both to be removed", || listed(&first, "removed") == ["host2", "host3"]);
    });
}
