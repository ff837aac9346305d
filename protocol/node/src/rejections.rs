//! What was turned away and why, and a bounded count of it.

use std::collections::VecDeque;
use std::net::IpAddr;

use playsync_protocol::api::RpcError;
use playsync_protocol::status::Rejected;
use playsync_protocol::{NodeId, limits, text};

use crate::build::build;
use crate::legacy::LegacyRefusal;
use crate::wire::{Failure, Malformed};

pub(crate) const NO_CONTROL: &str = "is not paired with that machine or runs without --allow-control; launching, quitting, changing a network and driving games need both";

const ROWS: usize = 64;

/// Something that was turned away, by this node or by another.
#[derive(Debug, Clone, PartialEq)]
pub struct Rejection(pub Source, pub Reason);

/// Where it came from. Ports are left out: every dial from a stranger could come from another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
pub enum Source {
    /// This machine.
    #[display("local API")]
    LocalApi,
    /// An address.
    Host(IpAddr),
    /// An address, and the key that was proved there.
    #[display("{_0} ({_1})")]
    Key(IpAddr, NodeId),
    /// A linked node.
    #[display("node {}", _0.short())]
    Peer(NodeId),
}

/// Why.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum Reason {
    #[error("{0}")]
    Link(Failure),
    #[error("{0}")]
    Malformed(#[from] Malformed),
    #[error("{0}")]
    Legacy(LegacyRefusal),
    #[error("{0}")]
    Api(ApiRefusal),
    #[error("hello refused: {0}")]
    Hello(RpcError),
    #[error("{0} ignored: {1}")]
    Notification(String, RpcError),
    #[error("stale or forged mDNS record: another key answers at its address")]
    FalseAnnouncement,
    #[error("wrong pairing code, or a relay in between: check the code and try again")]
    WrongCode,
    #[error("{0}")]
    Team(String),
    #[error("this node {NO_CONTROL}")]
    NoControl,
    #[error("logs need pairing; run `playsync pair`")]
    NoLogs,
}

/// Why a line or a connection of the local API was turned away.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum ApiRefusal {
    #[error("no valid token; begin with `hello`, and the token from node.json")]
    NoToken,
    #[error("malformed line; send one JSON-RPC message a line")]
    Malformed,
    #[error("a line is longer than 1 MiB, or a first line than 128 KiB; send less at a time")]
    TooLong,
    #[error("more than {} clients; close some dashboards or scripts", limits::CLIENTS)]
    TooManyClients,
}

/// The counts, the one that grew last at the end.
#[derive(Debug, Default)]
pub(crate) struct Rejections {
    counts: VecDeque<(Rejection, u64)>,
    displaced: u64,
}

impl Rejections {
    /// Counts one, and returns its row if that is worth announcing: a flood is, ever more rarely.
    pub(crate) fn count(&mut self, rejection: Rejection) -> Option<Rejected> {
        let known = self.counts.iter().rposition(|(known, _)| *known == rejection);
        let count = 1 + known.and_then(|at| self.counts.remove(at)).map_or(0, |(_, count)| count);
        let is_crowded = self.counts.len() >= ROWS;
        if is_crowded {
            self.displaced += self.counts.pop_front().map_or(0, |(_, count)| count);
        }
        let is_rare = |count: u64| count == 10u64.pow(count.max(1).ilog10());
        let is_news = is_rare(if is_crowded { self.displaced } else { count });
        self.counts.push_back((rejection, count));
        self.counts.back().filter(|_| is_news).map(row)
    }

    /// Drops what was turned away from a key that has since been let in.
    pub(crate) fn forgive(&mut self, id: NodeId) {
        let is_its = |source: &Source| matches!(source, Source::Key(_, key) if *key == id);
        self.counts.retain(|(Rejection(source, _), _)| !is_its(source));
    }

    pub(crate) fn rows(&self) -> Vec<Rejected> {
        let mut rows: Vec<_> = self.counts.iter().map(row).collect();
        rows.sort_by(|a, b| (&a.source, &a.reason).cmp(&(&b.source, &b.reason)));
        if self.displaced > 0 {
            let reason = format!("earlier rejections; only the latest {ROWS} kinds are listed");
            let source = "other sources".to_owned();
            rows.push(build!(Rejected { source, reason, count: self.displaced }));
        }
        rows
    }
}

fn row((Rejection(source, reason), count): &(Rejection, u64)) -> Rejected {
    let mut reason = reason.to_string();
    text::fit_line(&mut reason, limits::TEXT_BYTES);
    build!(Rejected { source: source.to_string(), reason, count: *count })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flood(host: impl Fn(u32) -> u32) -> (usize, Vec<Rejected>) {
        let mut rejections = Rejections::default();
        let bad = |n| Rejection(Source::Host(IpAddr::V4(host(n).into())), Reason::WrongCode);
        let announced = (0..10_000).filter_map(|n| rejections.count(bad(n))).count();
        (announced, rejections.rows())
    }

    #[test]
    fn a_flood_from_one_source_is_one_row_and_a_few_events() {
        let (announced, rows) = flood(|_| 1);
        assert_eq!((announced, rows.len(), rows[0].count), (5, 1, 10_000));
    }

    #[test]
    fn a_flood_from_many_sources_is_bounded_and_still_counted() {
        let (announced, rows) = flood(|n| n);
        assert_eq!((announced, rows.len()), (ROWS + 4, ROWS + 1));
        assert_eq!(rows.iter().map(|row| row.count).sum::<u64>(), 10_000);
    }
}
