//! Networks that are not one clean bridge. After each fault every node must agree again, with no
//! restart and no duplicate row.

use std::time::Duration;

use crate::harness::*;

/// Runs a scenario as two tests, `NAME::lan` and `NAME::secure`.
macro_rules! in_both_modes {
    ($(#[$attribute:meta])* $name:ident, $hosts:literal) => {
        mod $name {
            #[test]
            $(#[$attribute])*
            fn lan() {
                super::lab($hosts, |lab| super::$name(lab, false));
            }

            #[test]
            $(#[$attribute])*
            fn secure() {
                super::lab($hosts, |lab| super::$name(lab, true));
            }
        }
    };
}

/// A node and an editor on each of some hosts.
struct Studio {
    hosts: Vec<Host>,
    nodes: Vec<Node>,
    editors: Vec<Editor>,
}

impl Studio {
    fn open(lab: &Lab, secure: bool) -> Self {
        Self::open_with(lab.hosts(), secure, |_| &[])
    }

    /// Does not wait for links. Legacy datagrams are off, so that only links can carry a command.
    fn open_with(hosts: Vec<Host>, secure: bool, flags: fn(u8) -> &'static [&'static str]) -> Self {
        if secure {
            let ids: Vec<_> = hosts.iter().map(Host::id).collect();
            for (host, own) in hosts.iter().zip(&ids) {
                for id in ids.iter().filter(|id| *id != own) {
                    host.ok(&["trust", "add", id]);
                }
            }
        }
        let mode: &[&str] = if secure { &["--secure"] } else { &["--legacy", "off"] };
        let nodes =
            hosts.iter().map(|host| host.node(&[mode, flags(host.number())].concat())).collect();
        let editors = hosts.iter().map(|host| host.editor("Game")).collect();
        Self { hosts, nodes, editors }
    }

    /// Waits until every node shows all the others, and each editor once and in `state`.
    #[track_caller]
    fn agrees(&self, state: EditorState) {
        let all = self.hosts.len();
        for host in &self.hosts {
            host.wait_status(&format!("{all} editors {state}"), |status| {
                let rows = (status.peers.len(), status.editors.len());
                rows == (all - 1, all) && (status.linked(), status.count(state)) == rows
            });
        }
    }

    /// Plays from the first editor and stops from the last.
    #[track_caller]
    fn plays_as_one(&self) {
        self.agrees(EditorState::Editing);
        self.editors[0].press(Action::Play);
        self.agrees(EditorState::Playing);
        self.editors.last().unwrap().press(Action::Stop);
        self.agrees(EditorState::Editing);
    }
}

fn wait_alone(host: &Host) {
    host.wait_status("every peer to be gone", |status| {
        status.peers.iter().all(|peer| peer.link == Link::Gone)
    });
}

/// Link-local IPv6 would otherwise carry on where a test means to break IPv4.
fn without_ipv6(lab: &Lab) {
    for host in lab.hosts() {
        host.sh("echo 1 > /proc/sys/net/ipv6/conf/all/disable_ipv6");
    }
}

/// Makes the switch drop multicast, as many access points do.
pub(crate) fn block_multicast(lab: &Lab) {
    for host in lab.hosts() {
        lab.sh(&format!("bridge link set dev port{} mcast_flood off", host.number()));
    }
}

in_both_modes!(a_default_route_and_a_first_address_that_lead_nowhere_are_passed_over, 2);
fn a_default_route_and_a_first_address_that_lead_nowhere_are_passed_over(lab: &Lab, secure: bool) {
    without_ipv6(lab);
    for host in lab.hosts() {
        let k = host.number();
        host.sh(&format!(
            "ip link add vpn type veth peer name nowhere; ip link set nowhere up
            ip addr add 10.8.0.{k}/24 dev vpn; ip link set vpn up
            ip route replace default via 10.8.0.254; ip addr add 10.1.{k}.1/24 dev eth0"
        ));
    }
    Studio::open(lab, secure).plays_as_one();
}

in_both_modes!(with_no_network_one_machine_stays_in_step_and_joins_when_one_appears, 2);
fn with_no_network_one_machine_stays_in_step_and_joins_when_one_appears(lab: &Lab, secure: bool) {
    let laptop = lab.host(1);
    let desktop = lab.host(2);
    laptop.sh("ip link set eth0 down");
    let studio = Studio::open(lab, secure);
    let second = laptop.editor("Clone");
    second.press(Action::Play);
    studio.editors[0].wait_for(EditorState::Playing);
    second.press(Action::Stop);
    studio.editors[0].wait_for(EditorState::Editing);

    laptop.sh("ip link set eth0 up");
    desktop.wait_editor("Clone", EditorState::Editing);
    studio.editors[1].press(Action::Play);
    second.wait_for(EditorState::Playing);
}

in_both_modes!(a_stop_given_while_an_interface_is_down_arrives_when_it_is_up, 2);
fn a_stop_given_while_an_interface_is_down_arrives_when_it_is_up(lab: &Lab, secure: bool) {
    let studio = Studio::open(lab, secure);
    studio.agrees(EditorState::Editing);
    studio.editors[0].press(Action::Play);
    studio.agrees(EditorState::Playing);
    lab.host(2).sh("ip link set eth0 down");
    studio.editors[0].press(Action::Stop);
    wait_alone(&lab.host(2));
    lab.host(2).sh("ip link set eth0 up");
    studio.agrees(EditorState::Editing);
}

in_both_modes!(addresses_that_change_during_a_play_are_found_again, 2);
fn addresses_that_change_during_a_play_are_found_again(lab: &Lab, secure: bool) {
    without_ipv6(lab);
    let studio = Studio::open(lab, secure);
    studio.agrees(EditorState::Editing);
    studio.editors[0].press(Action::Play);
    studio.agrees(EditorState::Playing);
    // With both gone from where the other knew them, only mDNS can help.
    lab.move_host(1, 101);
    lab.move_host(2, 102);
    studio.editors[1].press(Action::Stop);
    studio.agrees(EditorState::Editing);
    assert_eq!(lab.host(1).status().peers[0].address, "10.52.0.102:8053");
}

#[test]
fn dialling_machines_that_are_switched_off_does_not_stall_live_links() {
    lab(2, |lab| {
        let absent: Vec<_> = (100..220).map(|last| format!("10.52.0.{last}")).collect();
        lab.host(1).write(".playsync/config.toml", format!("peers = {absent:?}"));
        lab.host(2).node(&["--peer", "10.52.0.1"]);
        lab.host(1).node(&[]);
        wait_linked(&lab.hosts());
        stays(Duration::from_secs(4), "the link to last", || {
            lab.host(2).status().peers[0].link != Link::Gone
        });
    });
}

in_both_modes!(link_local_ipv6_is_enough, 2);
fn link_local_ipv6_is_enough(lab: &Lab, secure: bool) {
    for host in &lab.hosts() {
        host.sh("ip -4 addr flush dev eth0");
    }
    let mut studio = Studio::open(lab, secure);
    studio.plays_as_one();
    assert!(lab.host(1).status().peers[0].address.starts_with("[fe80:"));

    // The remembered address must keep its scope.
    for node in &mut studio.nodes {
        node.terminate();
    }
    lab.nodes(&["--discovery", "off", "--secure"][..if secure { 3 } else { 2 }]);
}

in_both_modes!(without_multicast_peers_are_named_and_a_name_is_looked_up_again, 3);
fn without_multicast_peers_are_named_and_a_name_is_looked_up_again(lab: &Lab, secure: bool) {
    block_multicast(lab);
    let names = lab.folder().join("hosts");
    std::fs::write(&names, "127.0.0.1 localhost\n10.52.0.99 build-box\n").unwrap();
    lab.sh(&format!("mount --bind '{}' /etc/hosts", names.display()));
    let studio = Studio::open_with(lab.hosts(), secure, |host| match host {
        1 => &["--peer", "build-box:8053", "--peer", "10.52.0.2:8053"],
        2 => &["--peer", "10.52.0.3"],
        _ => &[],
    });
    lab.host(2).wait_status("both others", |status| status.linked() == 2);
    assert_eq!(lab.host(1).status().linked(), 1);
    std::fs::write(&names, "127.0.0.1 localhost\n10.52.0.3 build-box\n").unwrap();
    studio.plays_as_one();
}

in_both_modes!(two_nodes_that_each_reach_only_a_third_follow_each_other, 3);
fn two_nodes_that_each_reach_only_a_third_follow_each_other(lab: &Lab, secure: bool) {
    without_ipv6(lab);
    lab.host(1).sh("ip route add blackhole 10.52.0.3");
    lab.host(3).sh("ip route add blackhole 10.52.0.1");
    let Studio { editors, .. } = Studio::open(lab, secure);
    lab.host(2).wait_status("both others", |status| status.linked() == 2);
    editors[0].press(Action::Play);
    editors[2].wait_for(EditorState::Playing);
    editors[2].press(Action::Stop);
    editors[0].wait_for(EditorState::Editing);
    assert_eq!(lab.host(1).status().linked(), 1);
}

in_both_modes!(a_partition_with_a_command_on_each_side_heals_to_one_state, 4);
fn a_partition_with_a_command_on_each_side_heals_to_one_state(lab: &Lab, secure: bool) {
    let studio = Studio::open(lab, secure);
    studio.agrees(EditorState::Editing);
    studio.editors[0].press(Action::Play);
    studio.agrees(EditorState::Playing);
    lab.cut(&[3, 4]);
    studio.editors[0].press(Action::Pause);
    studio.editors[2].press(Action::Stop);
    studio.editors[1].wait_for(EditorState::Paused);
    studio.editors[3].wait_for(EditorState::Editing);
    lab.host(1).wait_status("the far side to be gone", |status| {
        status.peers.iter().filter(|peer| peer.link == Link::Gone).count() == 2
    });
    lab.heal();
    studio.agrees(EditorState::Editing);
}

in_both_modes!(nodes_that_started_on_two_sides_of_a_partition_meet_when_it_heals, 3);
fn nodes_that_started_on_two_sides_of_a_partition_meet_when_it_heals(lab: &Lab, secure: bool) {
    lab.cut(&[3]);
    let studio = Studio::open(lab, secure);
    // Past the announcements that a node makes when it starts.
    stays(Duration::from_secs(4), "the far side to be unknown", || {
        lab.host(3).status().peers.is_empty()
    });
    lab.heal();
    studio.plays_as_one();
}

in_both_modes!(a_node_that_was_frozen_catches_up_without_replaying_what_it_missed, 3);
fn a_node_that_was_frozen_catches_up_without_replaying_what_it_missed(lab: &Lab, secure: bool) {
    let studio = Studio::open(lab, secure);
    studio.plays_as_one();
    let before = studio.editors[2].methods().len();
    studio.nodes[2].freeze();
    lab.host(1).wait_status("it to be gone", |status| {
        status.peers.iter().any(|peer| peer.link == Link::Gone)
    });
    for (action, state) in [
        (Action::Play, EditorState::Playing),
        (Action::Stop, EditorState::Editing),
        (Action::Play, EditorState::Playing),
    ] {
        studio.editors[0].press(action);
        studio.editors[1].wait_for(state);
    }
    let seconds = std::env::var("PLAYSYNC_TEST_FREEZE").map_or(0, |text| text.parse().unwrap());
    std::thread::sleep(Duration::from_secs(seconds));
    studio.nodes[2].thaw();
    studio.agrees(EditorState::Playing);
    assert_eq!(studio.editors[2].methods()[before..], ["play"]);
}

in_both_modes!(a_node_that_slept_through_an_arrival_meets_the_newcomer_on_waking, 3);
fn a_node_that_slept_through_an_arrival_meets_the_newcomer_on_waking(lab: &Lab, secure: bool) {
    // The lowest id is the only one that asks, and neither of the two that must meet has it.
    let mut hosts = lab.hosts();
    hosts.sort_by_cached_key(Host::id);
    let [asker, sleeper, newcomer] = hosts.clone().try_into().unwrap();
    let studio = Studio::open_with(vec![asker.clone(), sleeper.clone()], secure, |_| &[]);
    // Long enough for a node's own first announcements and queries.
    let settle = || stays(Duration::from_secs(4), "two are linked", || asker.status().linked() > 0);
    studio.agrees(EditorState::Editing);
    settle();

    studio.nodes[1].freeze();
    lab.cut(&[sleeper.number()]);
    newcomer.node(if secure { &["--secure"] } else { &[] });
    crate::pairing::pair(&asker, &newcomer);
    wait_linked(&[newcomer.clone(), asker.clone()]);
    settle();
    lab.heal();
    studio.nodes[1].thaw();
    // The asker's records would run low, and bring answers, only after a minute.
    wait_within(Duration::from_secs(20), "the two to link", || match newcomer.status().linked() {
        2 => Ok(()),
        links => Err(format!("the newcomer has {links}")),
    });
}

/// Gives `host` networks that lead nowhere, as those of containers do.
fn add_container_networks(host: &Host, numbers: std::ops::Range<u8>) {
    let network = |number| {
        format!(
            "link add docker{number} up type veth peer name inside{number}\nlink set inside{number} up\n\
             addr add 172.20.{number}.1/24 dev docker{number}\n"
        )
    };
    host.write("networks", numbers.map(network).collect::<String>());
    host.sh("ip -batch networks");
}

#[test]
fn a_lan_that_comes_up_after_many_container_networks_is_joined() {
    lab(2, |lab| {
        let host = lab.host(1);
        let other = lab.host(2);
        without_ipv6(lab);
        host.sh("ip addr flush dev eth0");
        // With loopback, these are all that one socket may join.
        add_container_networks(&host, 0..19);
        let mut node = host.node(&[]);
        other.node(&[]);
        lab.move_host(1, 1);
        wait_linked(&lab.hosts());

        node.terminate();
        add_container_networks(&host, 19..45);
        host.sh("rm .playsync/peers.json; ip addr flush dev eth0");
        host.node(&[]);
        lab.move_host(1, 101);
        wait_linked(&lab.hosts());
        assert_eq!(host.status().warnings, [""; 0]);
    });
}

#[test]
fn an_interface_that_the_system_refuses_to_mdns_is_a_warning_until_it_is_joined() {
    lab(1, |lab| {
        let host = lab.host(1);
        let allow =
            |count| host.sh(&format!("echo {count} > /proc/sys/net/ipv4/igmp_max_memberships"));
        allow(1);
        host.node(&[]);
        host.wait_status("a warning", |status| status.warnings.concat().contains("mDNS on eth0"));
        allow(20);
        host.wait_status("no warning", |status| status.warnings.is_empty());
    });
}

in_both_modes!(
    #[ignore = "needs Avahi"]
    a_node_shares_mdns_with_avahi,
    2
);
fn a_node_shares_mdns_with_avahi(lab: &Lab, secure: bool) {
    let host = lab.host(1);
    let config = host.write("avahi.conf", "[server]\nenable-dbus=no\n");
    let mut avahi = host.command("avahi-daemon");
    avahi.args(["--no-drop-root", "--no-chroot", "--no-rlimits", "-f"]).arg(config);
    let mut avahi = Process::start("avahi", &mut avahi);
    avahi.wait_line("Server startup complete");
    Studio::open(lab, secure).plays_as_one();
    assert!(avahi.is_running() && !avahi.stderr().contains("conflict"), "{}", avahi.stderr());
}

in_both_modes!(two_nodes_share_a_host_that_has_no_network, 1);
fn two_nodes_share_a_host_that_has_no_network(lab: &Lab, secure: bool) {
    lab.host(1).sh("ip link del eth0");
    let studio = Studio::open_with(vec![lab.host(1), lab.host(1).user("b")], secure, |_| &[]);
    studio.plays_as_one();
    assert_ne!(studio.hosts[1].status().node.port, 8053);
}
