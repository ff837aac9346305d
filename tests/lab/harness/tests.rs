//! Every other test relies on the lab being closed, and on its faults being real.

use std::net::UdpSocket;
use std::time::Duration;

use super::*;

/// Whether any of a few datagrams from `from` arrives at `to`.
fn reaches(from: &Host, to: &Host) -> bool {
    let [sender, receiver] =
        [from, to].map(|host| host.within(|| UdpSocket::bind("0.0.0.0:0")).unwrap());
    receiver.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    let port = receiver.local_addr().unwrap().port();
    (0..3).any(|_| {
        sender.send_to(b"?", (to.address(), port)).unwrap();
        receiver.recv(&mut [0]).is_ok()
    })
}

#[test]
fn a_lab_has_only_its_own_interfaces_and_homes() {
    lab(2, |lab| {
        let host = lab.host(2);
        let seen = host.sh("hostname; echo $HOME; ip -4 -o address | awk '{print $4}'").stdout;
        assert_eq!(
            seen,
            format!("host2\n{}\n127.0.0.1/8\n10.52.0.2/24\n", host.folder().display())
        );
        assert!(std::env::home_dir().unwrap().starts_with(lab.folder()));
        assert_eq!(lab.sh("ip -4 route").stdout, "", "the switch has no way out");
    });
}

#[test]
fn a_cut_separates_hosts_until_it_heals() {
    lab(3, |lab| {
        let hosts = lab.hosts();
        wait_until("the hosts to meet", || reaches(&hosts[0], &hosts[1]));
        lab.cut(&[2, 3]);
        assert!(!reaches(&hosts[0], &hosts[1]));
        wait_until("the island to meet", || reaches(&hosts[1], &hosts[2]));
        lab.heal();
        wait_until("the cut to heal", || reaches(&hosts[0], &hosts[1]));
    });
}

#[test]
#[ignore = "needs nftables"]
fn loss_drops_packets() {
    lab(2, |lab| {
        lab.loss(100);
        assert!(!reaches(&lab.host(1), &lab.host(2)));
        lab.heal();
        wait_until("the loss to end", || reaches(&lab.host(1), &lab.host(2)));
    });
}

#[test]
#[ignore = "needs tmux"]
fn a_terminal_runs_on_its_host() {
    lab(2, |lab| {
        lab.host(2)
            .terminal(60, 10, "hostname; stty size; command -v playsync")
            .wait_screen("the host's name, the size and the binary", |screen| {
                screen.contains("host2\n10 60\n/")
            });
    });
}

#[test]
#[ignore = "needs Mono"]
fn legacy_editors_follow_each_other_unless_they_share_a_name() {
    lab(3, |lab| {
        let leader = lab.host(1).legacy_editor("Game", &[]);
        let twin = lab.host(2).legacy_editor("Game", &["--no-enter"]);
        let other = lab.host(3).legacy_editor("Other", &["--load", "50"]);
        leader.press(Action::Play);
        other.wait_for(EditorState::Playing);
        wait_until("the echo", || twin.heard() == ["Other:EnteredPlayMode"]);
        other.press(Action::Stop);
        leader.wait_for(EditorState::Editing);
        assert_eq!(leader.sent(), ["Game:EnteredPlayMode", "Game:ExitingPlayMode"]);
        assert!(twin.sent().is_empty());
    });
}

#[test]
#[ignore = "needs Avahi and root"]
fn avahi_answers_for_its_host() {
    lab(2, |lab| {
        lab.host(2).avahi();
        lab.host(2).sh("avahi-resolve -4 --name host2.local").expect_text("10.52.0.2");
    });
}
