//! The machines that have joined this one, whose players are part of a run.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::joins::{JoinState, JoinStatus};
use playsync_protocol::status::{EditorStatus, Status};

use super::cast::{Cast, Instance};
use crate::cli::feed;
use crate::cli::processes::Spinner;
use crate::client::Client;

/// How long a machine has to link with a node that the run may just have started.
const LINKING: Duration = Duration::from_secs(5);

/// Waits until the machines that have joined `project` have its files, and adds their players to
/// `cast`. Returns what keeps any from playing.
pub(super) fn gather(
    client: &mut Client,
    spinner: &mut Spinner,
    project: &Path,
    cast: &mut Cast,
    timeout: Duration,
) -> Result<Vec<Finding>> {
    let is_ours = |join: &&JoinStatus| join.project.as_deref().map(Path::new) == Some(project);
    let began = Instant::now();
    let mut latest = (None, began);
    let mut status = feed::current(client)?;
    loop {
        let is_awaited = |join: &&JoinStatus| match join.state {
            JoinState::Away => began.elapsed() < LINKING,
            // What has failed may be mended by the play, as by its `prepare`.
            JoinState::Ready | JoinState::Failed => {
                players_of(join, &status, cast).count() < join.players.len()
            }
            _ => true,
        };
        let Some(join) = status.invited.iter().filter(is_ours).find(is_awaited) else { break };
        if latest.0.as_ref() != Some(join) {
            latest = (Some(join.clone()), Instant::now());
        } else if latest.1.elapsed() > timeout {
            break;
        }
        spinner.show_join(join);
        status = feed::next(client, Instant::now() + Duration::from_secs(1))?.unwrap_or(status);
    }

    let mut findings = Vec::new();
    for join in status.invited.iter().filter(is_ours) {
        let like = cast.instances.iter().find(|own| Some(&own.entry) == join.entry.as_ref());
        let like = like.cloned().unwrap_or_default();
        let rows = players_of(join, &status, cast);
        let players: Vec<_> =
            rows.map(|row| Instance { id: row.id.clone(), ..like.clone() }).collect();
        let finding = |kind, why: &str| Finding::new(kind, format!("{}; {why}", join.message));
        if join.state == JoinState::Away {
            findings.push(
                finding(FindingKind::Unchecked, "the run is without its players").into_note(),
            );
        } else if !players.is_empty() && players.len() == join.players.len() {
            cast.instances.extend(players);
        } else {
            let why = join.problem.as_deref().unwrap_or("if it only needs longer, raise --timeout");
            findings.push(finding(FindingKind::Error, why));
        }
    }
    Ok(findings)
}

/// The rows of the players of `join`, once they are in a session of the run.
fn players_of<'a>(
    join: &'a JoinStatus,
    status: &'a Status,
    cast: &'a Cast,
) -> impl Iterator<Item = &'a EditorStatus> {
    status.editors.iter().filter(|row| {
        row.node == Some(join.node)
            && row.inviter == Some(status.node.id)
            && join.players.contains(&row.name)
            && cast.sessions.contains(&row.session)
    })
}
