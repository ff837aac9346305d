//! Discovery and links between nodes.

mod bad_peers;
pub(crate) mod impostor;

use std::fs;
use std::net::UdpSocket;
use std::time::Duration;

use playsync_protocol::status::Trust;

use crate::harness::*;

/// Whether anything is shown as rejected for a reason that contains `text`.
fn rejects(status: &Status, text: &str) -> bool {
    status.rejected.iter().any(|row| row.reason.contains(text))
}

fn warns(status: &Status, text: &str) -> bool {
    status.warnings.iter().any(|warning| warning.contains(text))
}

fn subscribe(host: &Host) -> Api {
    let mut client = host.client();
    client.call("subscribe", json!({})).unwrap();
    client
}

/// The states that links go through, up to the first that is `last`.
fn links_until(client: &mut Api, last: &str) -> Vec<String> {
    let mut links = Vec::new();
    while links.last().is_none_or(|link| link != last) {
        let event = &client.receive().expect("an event")["params"];
        if event["event"] == "peer" {
            links.push(event["link"].as_str().unwrap().to_owned());
        }
    }
    links
}

/// Gives `to` the key of `from`, as cloning a machine does.
pub(crate) fn clone_key(from: &Host, to: &Host) {
    from.id();
    to.sh(&format!("cp -a '{}' .", from.home().display()));
}

#[test]
fn nodes_find_each_other_with_no_flags() {
    lab(3, |lab| {
        lab.nodes(&[]);
        let status = lab.host(1).wait_status("round trips", |status| {
            status.peers.iter().all(|peer| peer.rtt_ms.is_some())
        });
        let mut peers: Vec<_> =
            status.peers.iter().map(|peer| (peer.name.as_str(), peer.trust)).collect();
        peers.sort();
        assert_eq!(peers, [("host2", Trust::Unverified), ("host3", Trust::Unverified)]);
        assert_eq!((status.node.port, status.rejected, status.warnings), (8053, vec![], vec![]));
    });
}

#[test]
fn a_node_that_exits_says_goodbye_and_one_that_dies_is_first_suspect() {
    lab(2, |lab| {
        let mut nodes = lab.nodes(&[]);
        let mut events = subscribe(&lab.host(1));
        nodes[1].terminate();
        assert_eq!(links_until(&mut events, "gone"), ["gone"]);
        nodes[1].restart();
        assert_eq!(links_until(&mut events, "connected"), ["connected"]);
        nodes[1].kill();
        assert_eq!(links_until(&mut events, "gone"), ["suspect", "gone"]);
        assert_eq!(lab.host(1).status().peers.len(), 1);
    });
}

#[test]
fn a_node_rejoins_from_memory_without_discovery() {
    lab(2, |lab| {
        for mut node in lab.nodes(&[]) {
            node.terminate();
        }
        lab.nodes(&["--discovery", "off"]);
    });
}

#[test]
fn a_memory_that_cannot_be_read_is_reported_and_kept() {
    lab(2, |lab| {
        let files = [("{\"version\": 1, \"pee", "damaged"), ("{\"version\": 2}", "upgrade")];
        for (host, (contents, _)) in lab.hosts().iter().zip(files) {
            host.write(".playsync/peers.json", contents);
        }
        for (mut node, (contents, warning)) in lab.nodes(&[]).into_iter().zip(files) {
            assert!(warns(&node.host().status(), warning));
            node.terminate();
            assert_eq!(
                fs::read_to_string(node.host().home().join("peers.json")).unwrap(),
                contents
            );
        }
    });
}

#[test]
fn both_sides_show_why_two_modes_do_not_link() {
    lab(2, |lab| {
        lab.host(1).node(&["--secure", "--discovery", "off"]);
        lab.host(2).node(&["--peer", "10.52.0.1", "--discovery", "off"]);
        for host in lab.hosts() {
            assert_eq!(
                host.wait_status("the reason", |status| rejects(status, "other mode")).peers,
                []
            );
        }
    });
}

#[test]
fn a_node_that_names_itself_as_a_peer_is_no_clone() {
    lab(2, |lab| {
        lab.nodes(&["--discovery", "off", "--peer", "10.52.0.1:8053", "--peer", "10.52.0.2:8053"]);
        stays(Duration::from_millis(500), "one peer and no complaint", || {
            let status = lab.host(1).status();
            status.peers.len() == 1 && status.warnings.is_empty() && status.rejected.is_empty()
        });
    });
}

#[test]
fn machines_with_one_key_are_told_how_to_mend_it() {
    lab(3, |lab| {
        clone_key(&lab.host(1), &lab.host(2));
        // The twins never meet: only the third node sees both.
        lab.host(3).node(&["--discovery", "off"]);
        for twin in [1, 2] {
            lab.host(twin).node(&["--discovery", "off", "--peer", "10.52.0.3"]);
        }
        let status =
            lab.host(3).wait_status("a warning", |status| warns(status, "playsync id --new"));
        assert_eq!(status.peers.len(), 1);
    });
}

#[test]
fn clones_that_meet_both_warn_even_in_secure_mode() {
    lab(2, |lab| {
        clone_key(&lab.host(1), &lab.host(2));
        for host in &lab.hosts() {
            host.node(&["--secure"]);
        }
        for host in lab.hosts() {
            assert_eq!(
                host.wait_status("a warning", |status| warns(status, "playsync id --new")).peers,
                []
            );
        }
    });
}

#[test]
fn a_port_that_was_asked_for_and_is_taken_is_an_error() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _holder = host.within(|| UdpSocket::bind("0.0.0.0:9000").unwrap());
        let failed = host.run(&["node", "--port", "9000"]).expect_text("cannot open UDP port 9000");
        assert_ne!(failed.code, Some(0));
    });
}

#[test]
fn a_node_on_loopback_opens_nothing_else_and_dials_nobody_else() {
    lab(2, |lab| {
        let host = lab.host(1);
        let other = lab.host(2);
        lab.nodes(&[])[0].terminate();
        other.wait_status("the goodbye", |status| status.linked() == 0);
        host.node(&["--interface", "lo", "--peer", "10.52.0.2"]);
        let status =
            host.wait_status("a warning", |status| warns(status, "allows only this machine"));
        let sockets = host.sh("ss -Hlnut | awk '{print $5}'").stdout;
        assert!(sockets.contains("127.0.0.1:8053"), "{sockets}");
        assert!(sockets.lines().all(|address| address.starts_with("127.")), "{sockets}");
        assert_eq!(status.peers, []);
    });
}

#[test]
fn a_node_keeps_to_the_interface_that_it_is_given() {
    lab(3, |lab| {
        lab.sh("ip -n h1 link add eth1 type veth peer name eth1 netns h3
            for k in 1 3; do
              ip -n h$k addr add 10.53.0.$k/24 dev eth1; ip -n h$k link set eth1 up
            done");
        lab.host(2).node(&["--peer", "10.52.0.1"]);
        lab.host(1).node(&["--interface", "eth1"]);
        lab.host(3).node(&[]);
        lab.host(3).wait_status("both others", |status| status.linked() == 2);
        stays(Duration::from_millis(1200), "only the peer on eth1", || {
            lab.host(1).status().peers.iter().all(|peer| peer.name == "host3")
        });
    });
}

#[test]
#[ignore = "needs nftables"]
fn nodes_link_and_stay_linked_through_heavy_loss() {
    lab(4, |lab| {
        lab.loss(20);
        lab.nodes(&[]);
        stays(Duration::from_secs(4), "no peer to be gone", || {
            lab.host(1).status().peers.iter().all(|peer| peer.link != Link::Gone)
        });
    });
}
