//! What stands between this node and each of the others.

use itertools::Itertools;
use playsync_certs::team::{Standing, Team};
use playsync_node::membership::CLONE_FIX;
use playsync_node::wire::{Close, Failure, Refusal};
use playsync_protocol::status::{Link, Mode};

use super::finding::{Check, Finding};
use super::firewall;
use super::setup::{RELEASE, Setup};
use super::survey::{Probed, Source, Survey};
use crate::address::DEFAULT_PORT;
use crate::node::mesh::{Answer, label};

const SAME_RELEASE: &str = "install the same release of playsync on both machines";
const PAIR: &str = "run `playsync pair` on one machine and `playsync pair CODE` on the other";

pub(super) fn check(setup: &Setup, survey: &Survey) -> Vec<Finding> {
    let unknown = survey.unknown.iter().map(|(name, error)| {
        let text = format!("cannot find the peer {name}: {error}");
        Check::Peer.problem(text, "correct the name in --peer, or give the machine's address")
    });
    let probed = survey.nodes.iter().map(|node| match &node.outcome {
        Ok(answer) => judge(setup, survey, node, answer),
        Err(Failure::Unreachable) => silent(setup, node),
        Err(Failure::Refused(Refusal::Older) | Failure::RefusedByPeer(Refusal::Newer)) => {
            let text = format!("{} runs an older playsync", node.addresses[0]);
            Check::Version.problem(text, "upgrade playsync on that machine")
        }
        Err(Failure::Refused(Refusal::Newer) | Failure::RefusedByPeer(Refusal::Older)) => {
            let text = format!("{} runs a newer playsync", node.addresses[0]);
            Check::Version.problem(text, "upgrade playsync on this machine")
        }
        Err(Failure::Refused(refusal) | Failure::RefusedByPeer(refusal)) => {
            refused(node.addresses[0].to_string(), *refusal)
        }
    });
    let mut findings: Vec<_> = unknown.chain(probed).collect();
    if findings.is_empty() && !setup.stays_here() {
        findings.push(Check::Peer.warning(
            "no other node was found",
            "start one on another machine; if one runs, run `playsync doctor` there too, or name \
             it with `--peer HOST` (guest Wi-Fi and VPNs often keep machines apart)",
        ));
    }
    findings
}

fn judge(setup: &Setup, survey: &Survey, node: &Probed, answer: &Answer) -> Finding {
    let Answer { address, id, mode, summary } = answer;
    let name = if summary.name.is_empty() { "the node" } else { &summary.name };
    let who = format!("{name} ({}) at {address}", id.short());

    let has_our_key = setup.identity.as_ref().is_some_and(|own| own.id() == *id);
    if has_our_key && setup.is_home_shared {
        return Check::Peer.ok(format!("{who} answers, and is the node that uses this home"));
    }
    // One run is announced once, so a key that is announced twice is on two machines.
    let twins = survey.nodes.iter().filter(|n| n.outcome.is_ok() && n.announced_id() == Some(*id));
    if twins.count() > 1 || has_our_key {
        return refused(who, Refusal::Cloned);
    }
    if *mode != setup.settings.mode() {
        let text = format!("{who} is in {mode} mode, and this node in {}", setup.settings.mode());
        return Check::Mode.problem(text, "start both with --secure, or neither");
    }
    if let Some(Close::Refused(refusal)) = summary.refusal.map(|code| Close::from_code(code.into()))
    {
        return refused(who, refusal);
    }
    match standing(setup, answer) {
        Standing::Member => {}
        Standing::Removed => {
            let fix = "on that machine run `playsync id --new`, then pair again";
            return Check::Trust.problem(format!("{who} was removed from the team"), fix);
        }
        Standing::Stranger => {
            return Check::Trust.problem(format!("{who} is not in this node's team"), PAIR);
        }
    }
    if summary.release != RELEASE {
        let text = format!("{who} runs release {}, and this is {RELEASE}", summary.release);
        return Check::Version.warning(text, SAME_RELEASE);
    }
    let Some(status) = &setup.status else { return Check::Peer.ok(format!("{who} answers")) };
    if status.peers.iter().any(|peer| peer.id == *id && peer.link != Link::Gone) {
        return Check::Peer.ok(format!("{who} answers and is linked"));
    }
    let allow = firewall::allow(std::env::consts::OS, status.node.port);
    let fix = format!("if neither node has only just started, {allow}");
    let text = format!("{who} answers, but {} is not linked with it", status.node.name);
    match node.source {
        Source::Named(_) => Check::Peer.warning(text, format!("give the node this --peer; {fix}")),
        _ => Check::Peer.warning(text, fix),
    }
}

fn standing(setup: &Setup, answer: &Answer) -> Standing {
    if answer.mode == Mode::Lan {
        return Standing::Member;
    }
    let team = setup.identity.as_ref().map(|own| Team::load(&setup.settings.home, own.id()));
    team.and_then(Result::ok).map_or(Standing::Stranger, |team| team.standing(answer.id))
}

fn refused(who: String, refusal: Refusal) -> Finding {
    match refusal {
        Refusal::NotPaired => {
            Check::Trust.problem(format!("{who} is not paired with this node"), PAIR)
        }
        Refusal::Removed => Check::Trust.problem(
            format!("{who} has removed this node from its team"),
            "run `playsync id --new` here, then pair again",
        ),
        Refusal::Cloned => Check::Trust.problem(
            format!("{who} shares its key with another node, as cloned machines do"),
            CLONE_FIX,
        ),
        _ => Check::Peer.problem(
            format!("{who} cannot be spoken to ({refusal})"),
            "check that the address and port are those of a playsync node",
        ),
    }
}

fn silent(setup: &Setup, node: &Probed) -> Finding {
    let at = node.addresses.iter().join(", ");
    let port = node.addresses.first().map_or(DEFAULT_PORT, |address| address.port());
    match &node.source {
        Source::Announced(sighting) => {
            let text = format!("{} is announced, but does not answer at {at}", label(sighting));
            let allow = firewall::allow(&sighting.os, port);
            let fix = format!("on that machine, {allow}; on Wi-Fi, turn client isolation off");
            // A link that the other side dialled works, as long as one side can be dialled.
            let mut peers = setup.status.iter().flat_map(|status| &status.peers);
            if peers.any(|peer| peer.id == sighting.run.id && peer.link == Link::Connected) {
                return Check::Peer
                    .warning(format!("{text}; it linked by dialling this node"), fix);
            }
            Check::Peer.problem(text, fix)
        }
        Source::Named(name) => {
            let allow = firewall::allow("", port);
            let fix = format!("start a node there; if one runs, on that machine {allow}");
            Check::Peer.problem(format!("the peer {name} does not answer at {at}"), fix)
        }
        Source::Remembered(id) => Check::Peer.warning(
            format!("node {} was last linked at {at}, and does not answer", id.short()),
            "start it, if it should be running",
        ),
    }
}
