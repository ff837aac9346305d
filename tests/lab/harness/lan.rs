//! The LAN as a whole: its hosts and its faults.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::isolation::LANLAB;
use super::{Finished, Host, Node, Process, StatusExt};

/// A LAN of hosts numbered from 1. Host K is `hostK`, at 10.52.0.K/24 on `eth0`.
///
/// The test itself runs on the switch: its namespace has the bridges `lan` and `island`, and each
/// host's cable as `portK`.
pub(crate) struct Lab {
    hosts: u8,
    folder: PathBuf,
}

impl Lab {
    pub(super) fn new(hosts: u8, folder: PathBuf) -> Self {
        Self { hosts, folder }
    }

    /// A temporary folder that all hosts see.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn host(&self, number: u8) -> Host {
        assert!((1..=self.hosts).contains(&number), "the hosts are 1 to {}", self.hosts);
        Host::new(number, self.folder.join(format!("host{number}")))
    }

    pub(crate) fn hosts(&self) -> Vec<Host> {
        (1..=self.hosts).map(|number| self.host(number)).collect()
    }

    /// Starts a node on every host, and waits until all are linked.
    #[track_caller]
    pub(crate) fn nodes(&self, flags: &[&str]) -> Vec<Node> {
        self.nodes_on(&self.hosts(), flags)
    }

    /// [`Lab::nodes`], on these hosts only.
    #[track_caller]
    pub(crate) fn nodes_on(&self, hosts: &[Host], flags: &[&str]) -> Vec<Node> {
        let nodes = hosts.iter().map(|host| host.node(flags)).collect();
        wait_linked(hosts);
        nodes
    }

    /// [`Lab::nodes`], each of which has accepted all the others.
    #[track_caller]
    pub(crate) fn colleagues(&self, flags: &[&str]) -> Vec<Node> {
        let nodes = self.nodes(flags);
        accept_each_other(&self.hosts());
        nodes
    }

    /// [`Lab::nodes`] in secure mode, each trusting all the others.
    #[track_caller]
    pub(crate) fn team(&self, flags: &[&str]) -> Vec<Node> {
        self.team_on(&self.hosts(), flags)
    }

    /// [`Lab::team`], on these hosts only.
    #[track_caller]
    pub(crate) fn team_on(&self, hosts: &[Host], flags: &[&str]) -> Vec<Node> {
        let ids: Vec<_> = hosts.iter().map(Host::id).collect();
        for (host, own) in hosts.iter().zip(&ids) {
            for other in ids.iter().filter(|id| *id != own) {
                host.ok(&["trust", "add", other]);
            }
        }
        self.nodes_on(hosts, &[&["--secure"], flags].concat())
    }

    /// Makes every host drop this share of what it receives. Needs nftables.
    #[track_caller]
    pub(crate) fn loss(&self, percent: u8) {
        self.lanlab("loss", &[percent]);
    }

    /// Cuts these hosts off from the rest. They still see each other.
    #[track_caller]
    pub(crate) fn cut(&self, hosts: &[u8]) {
        self.lanlab("cut", hosts);
    }

    /// Undoes [`Lab::loss`] and [`Lab::cut`].
    #[track_caller]
    pub(crate) fn heal(&self) {
        self.lanlab("heal", &[]);
    }

    /// Gives a host the address 10.52.0.`last`.
    #[track_caller]
    pub(crate) fn move_host(&self, host: u8, last: u8) {
        self.lanlab("move", &[host, last]);
    }

    /// Runs a shell script on the switch, which must succeed. Mounts made here stay in the lab.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> Finished {
        Process::run("switch sh", Command::new("sh").args(["-ec", script])).expect_code(0)
    }

    #[track_caller]
    fn lanlab(&self, verb: &str, numbers: &[u8]) {
        let numbers = numbers.iter().map(u8::to_string);
        Process::run("lanlab", Command::new(LANLAB).arg(verb).args(numbers)).expect_code(0);
    }
}

/// Has each of `hosts` follow the others, and so share its games' text and data with them.
#[track_caller]
pub(crate) fn accept_each_other(hosts: &[Host]) {
    for host in hosts {
        for other in hosts.iter().filter(|other| other.number() != host.number()) {
            host.ok(&["follow", &other.name()]);
        }
    }
}

/// Waits until the node of each of `hosts` is connected to as many peers as there are others.
#[track_caller]
pub(crate) fn wait_linked(hosts: &[Host]) {
    for host in hosts {
        host.wait_status("links to all the others", |status| status.linked() >= hosts.len() - 1);
    }
}
