//! Editors that are linked and still do not follow, because they are in different sessions.

use std::collections::BTreeSet;

use playsync_protocol::status::Transport;

use super::finding::{Check, Finding};
use super::setup::Setup;
use super::survey::Survey;

pub(super) fn check(setup: &Setup, survey: &Survey) -> Vec<Finding> {
    let editors = || setup.status.iter().flat_map(|status| &status.editors);
    let sessions = |transport| {
        let present = editors().filter(move |e| e.transport == transport && e.state.is_reported());
        present.map(|editor| &editor.session)
    };
    let ours: BTreeSet<_> = sessions(Transport::Local).chain(&setup.settings.session).collect();
    let probed = survey.answers().flat_map(|answer| &answer.summary.sessions);
    let theirs: BTreeSet<_> = sessions(Transport::Quic).chain(probed).collect();

    let listed = theirs.iter().map(|session| format!("{session:?}")).collect::<Vec<_>>().join(", ");
    let finding = |session: &String| {
        if theirs.contains(session) {
            return Check::Session.ok(format!("{session:?} is shared with other machines"));
        }
        if theirs.is_empty() {
            return Check::Session.ok(format!("{session:?} has no editor on another machine yet"));
        }
        Check::Session.warning(
            format!("only this machine is in {session:?}; editors elsewhere are in {listed}"),
            "to play together, give the editors one session name, the same in case and spacing",
        )
    };
    ours.into_iter().map(finding).collect()
}
