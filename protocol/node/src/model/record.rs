//! What nodes know of an editor. Its row in the status document is made from this.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::api::{Capability, Follow};
use playsync_protocol::report::Report;
use playsync_protocol::status::{EditorStatus, Offer, Outcome, Progress, StopMethod};
use playsync_protocol::{EditorState, NodeId, limits, text};
use serde::{Deserialize, Serialize};

use super::{CommandId, EditorId, Intent, Ledger, Round};
use crate::Time;
use crate::build::{build, move_fields};

/// How long an editor that has ended or vanished is still shown.
pub(crate) const LINGER: Duration = Duration::from_secs(10 * 60);

/// An editor without its report, which is large and seldom changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub id: EditorId,
    #[serde(skip)]
    pub node: NodeId,
    pub about: Description,
    pub activity: Activity,
    /// When its state was last confirmed, if it has stopped confirming it.
    pub stale_since: Option<Time>,
    pub kill_at: Option<Time>,
    /// When its node was found to be gone.
    #[serde(skip)]
    pub lost_at: Option<Time>,
}

/// What an ordinary play leaves as it is. The fields mean what they do in [`EditorStatus`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Description {
    pub name: String,
    pub session: String,
    pub role: Option<String>,
    pub reason: Option<String>,
    /// Whether that is in the node's own words, which anybody may read.
    pub is_reason_public: bool,
    /// Whether its node has left out its game's text and data.
    pub is_withheld: bool,
    /// Whether its node gives the reader its log and its recording.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_log_shared: bool,
    /// What has gone wrong in [`Activity::play`].
    pub ledger: Ledger,
    pub dropped: BTreeMap<String, u64>,
    pub stop_method: Option<StopMethod>,
    pub stop_reason: Option<String>,
    /// How often its process has been stopped.
    pub stops: u32,
    pub follow: Follow,
    pub can: Vec<Capability>,
    pub unsaved: bool,
    pub managed: bool,
    pub during_play: bool,
    pub engine: Option<String>,
    pub pid: Option<u32>,
    pub project: Option<String>,
    pub scene: Option<String>,
    pub revision: Option<String>,
    pub tags: Vec<String>,
    pub player: bool,
    pub inviter: Option<NodeId>,
    pub port: Option<u16>,
    /// Its entry's `connect`.
    pub connect: Option<String>,
    /// Whether a server comes `after` it.
    pub precedes_a_server: bool,
    /// The scene that its user chose to run in place of the main one.
    pub chosen_scene: Option<String>,
    pub games: Option<u8>,
    pub offer: Option<Offer>,
    /// The other nodes whose plays it follows, unless it follows everyone's.
    pub accepts: Option<Vec<NodeId>>,
}

/// What changes in every play. It travels in digests.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Activity {
    pub state: EditorState,
    pub frame: Option<u64>,
    pub is_member: bool,
    /// The latest command that reached it, and what came of that.
    pub command: Option<(CommandId, Outcome)>,
    /// The latest round that its node has heard of, and where the editor is in it.
    pub round: Option<(CommandId, Stage)>,
    /// How long after that round's release it ran, in microseconds.
    pub lateness: Option<u32>,
    /// The frame on which this pause first found it.
    pub paused_at: Option<(CommandId, u64)>,
    pub enter_ms: Option<u64>,
    /// The round and the command of its session that it is left out of, for want of its user's consent.
    pub declined: Option<(CommandId, CommandId)>,
    /// The play that its game is part of, or was last.
    pub play: Option<CommandId>,
    /// How many plays it has begun.
    pub play_number: u32,
    /// Whether it waits for its inviter's files, so that nobody is to wait for it.
    pub awaits_files: bool,
    /// How many reports it has made.
    pub reports: u32,
    pub leak_history: Vec<u64>,
}

/// Where an editor is in a round.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// On its way, or a server that is not ready yet.
    Coming,
    /// Waiting for the others.
    Held,
    There,
    /// It was there, and was moved away alone.
    Left,
    Failed,
    #[serde(other)]
    Exempt,
}

impl Record {
    pub(crate) fn stage(&self, round: CommandId) -> Stage {
        let state = self.activity.state;
        match self.activity.round.filter(|&(id, _)| id == round) {
            Some((_, Stage::Coming | Stage::Held)) if state == EditorState::Unreachable => {
                Stage::Failed
            }
            Some((_, stage)) => stage,
            None if self.activity.declined.is_some_and(|(id, _)| id == round) => Stage::Exempt,
            // The editor's node has not reported on this play yet.
            None if state == EditorState::Frozen => Stage::Exempt,
            None if self.is_expected() && self.about.follow.enter => Stage::Coming,
            None => Stage::Exempt,
        }
    }

    pub(crate) fn lateness(&self, round: CommandId) -> Option<u32> {
        self.activity.lateness.filter(|_| self.activity.round.is_some_and(|(id, _)| id == round))
    }

    /// Whether it can be expected to follow a command: it is there, or a play starts it.
    pub(crate) fn is_expected(&self) -> bool {
        let state = self.activity.state;
        !state.is_absent() || self.about.during_play && state != EditorState::Unreachable
    }

    /// Whether this is a player of the leader whose record is out of date: a play reaches peers
    /// before the news that the leader has armed its players.
    pub(crate) fn is_being_armed(&self, round: &Round) -> bool {
        let is_unheard = self.activity.round.is_none_or(|(id, _)| id != round.id);
        self.about.player && self.node == round.by && is_unheard
    }

    pub(crate) fn is_server(&self) -> bool {
        is_server(self.about.role.as_deref())
    }

    /// The server that it must be told, if it needs one: that of this name, or else the only one.
    pub(crate) fn wanted_server(&self) -> Option<Option<&str>> {
        let about = &self.about;
        let is_game =
            about.during_play || about.player || about.engine.is_some() || !about.can.is_empty();
        let is_client =
            is_game && about.follow.enter && !self.is_server() && !about.precedes_a_server;
        (is_client || about.connect.is_some()).then_some(about.connect.as_deref())
    }

    /// Whether it has a game, or is the server, in a play that `leader` leads.
    pub(crate) fn takes_part(&self, leader: NodeId) -> bool {
        let about = &self.about;
        let state = self.activity.state;
        let is_tool = matches!(state, EditorState::Running | EditorState::Starting)
            && !about.during_play
            && !self.is_server();
        let has_entered = state != EditorState::Editing && !about.follow.is_solo();
        let accepts = about.accepts.as_ref().is_none_or(|nodes| nodes.contains(&leader));
        self.is_expected()
            && !is_tool
            && (about.follow.enter || has_entered)
            && (accepts || self.node == leader)
    }

    /// Whether it is in a play of its own, having declined that of `intent`.
    pub(crate) fn is_elsewhere(&self, intent: Option<&Intent>) -> bool {
        let is_in = |round: Option<CommandId>| round == intent.map(|intent| intent.round.id);
        let declined = self.activity.declined.map(|(round, _)| round);
        is_in(declined) && declined.is_some() && !is_in(self.activity.round.map(|(round, _)| round))
    }

    /// Whether its game has been started, and has yet to end.
    pub(crate) fn has_a_game(&self) -> bool {
        let state = self.activity.state;
        state.is_in_play() || matches!(state, EditorState::Entering | EditorState::Exiting)
    }

    pub(crate) fn can_be_held(&self) -> bool {
        !self.is_server()
            && self.about.can.contains(&Capability::Hold)
            && !self.activity.awaits_files
    }

    /// Whether it paused for a reason of its own, and not for a refusal to carry on.
    pub(crate) fn is_paused_by_error(&self) -> bool {
        let has_refused = matches!(self.activity.command, Some((_, Outcome::Failed)));
        self.activity.state == EditorState::Paused && self.about.reason.is_some() && !has_refused
    }

    pub(crate) fn was_left_behind(&self, round: &Round) -> bool {
        match self.stage(round.id) {
            // The editor's node was lost before it reported on this round.
            Stage::Exempt if self.lost_at.is_some_and(|at| at > round.began) => {
                self.about.follow.enter && self.activity.round.is_none_or(|(id, _)| id != round.id)
            }
            Stage::Coming => self.is_server() || self.can_be_held(),
            stage => stage == Stage::Failed,
        }
    }

    /// Whether only its frame and its counts of errors differ from `old`, which can wait.
    pub(crate) fn has_only_ticked(&self, old: &Self) -> bool {
        let mut unticked = self.clone();
        unticked.activity.frame = old.activity.frame;
        unticked.about.dropped.clone_from(&old.about.dropped);
        unticked.about.ledger.dropped = old.about.ledger.dropped;
        for (error, old) in unticked.about.ledger.errors.iter_mut().zip(&old.about.ledger.errors) {
            error.count = old.count;
        }
        self.activity.state == EditorState::Playing && unticked == *old
    }

    /// Its row. `heard` is when its source last showed that it is alive.
    pub(crate) fn to_status(&self, now: Time, heard: Time, report: &Report) -> EditorStatus {
        let mut about = self.about.clone();
        if about.ledger.dropped > 0 {
            about.dropped.insert("errors".to_owned(), about.ledger.dropped);
        }
        let activity = &self.activity;
        let progress =
            |(id, outcome): (CommandId, _)| build!(Progress { command: id.to_string(), outcome });
        let mut row = build!(EditorStatus {
            id: self.id.to_string(),
            node: Some(self.node),
            state: activity.state,
            age_ms: now.millis_since(self.stale_since.unwrap_or(heard)),
            frame: activity.frame,
            report: report.clone(),
            errors: about.ledger.errors,
            verdict: about.ledger.verdict,
            leak_history: activity.leak_history.clone(),
            kill_in_ms: self.kill_at.map(|at| at.millis_since(now)),
            member: activity.is_member,
            progress: activity.command.map(progress),
            enter_ms: activity.enter_ms
        });
        move_fields!(about => row: name, session, role, tags, engine, pid, project, scene, revision);
        move_fields!(about => row: follow, can, managed, during_play, player, inviter, port, games);
        move_fields!(about => row: reason, stop_method, stop_reason, dropped, unsaved, offer);
        row
    }
}

impl Description {
    /// Cuts everything to the limits, whoever wrote it.
    pub(crate) fn trim(&mut self) {
        self.tags.truncate(limits::TAGS);
        self.tags.shrink_to_fit();
        self.ledger.trim();
        if let Some(accepts) = &mut self.accepts {
            accepts.truncate(limits::NODES);
            accepts.shrink_to_fit();
        }
        let offer = self.offer.iter_mut().flat_map(|offer| [&mut offer.node, &mut offer.name]);
        for name in offer {
            text::fit_line(name, 2 * limits::NAME_BYTES + 1);
        }
        self.can.sort();
        self.can.dedup();
        self.can.shrink_to_fit();
        let dropped = std::mem::take(&mut self.dropped).into_iter();
        self.dropped = dropped.filter(|(key, _)| key.len() <= 32).take(16).collect();
        let names = [&mut self.name, &mut self.session].into_iter().chain(&mut self.tags);
        let names = names.chain(&mut self.role).chain(&mut self.engine).chain(&mut self.revision);
        for name in names.chain(&mut self.connect) {
            text::fit_line(name, limits::NAME_BYTES);
        }
        let texts = [&mut self.reason, &mut self.stop_reason, &mut self.project, &mut self.scene];
        for line in texts.into_iter().flatten().chain(&mut self.chosen_scene) {
            text::fit_line(line, limits::TEXT_BYTES);
        }
    }
}

impl Activity {
    pub(crate) fn trim(&mut self) {
        self.leak_history.truncate(limits::LEAK_HISTORY);
        self.leak_history.shrink_to_fit();
    }
}

/// The order in which editors are listed: those `here` first, by machine, and `guest-9` before
/// `guest-10`.
pub(crate) fn listing_order(here: NodeId, node: Option<NodeId>, name: &str) -> impl Ord + use<> {
    let stem = name.trim_end_matches(char::is_numeric).to_owned();
    (node != Some(here), node.is_none(), node, stem, name.len(), name.to_owned())
}

/// Whether `role` makes an editor the one that the others wait for and connect to.
pub fn is_server(role: Option<&str>) -> bool {
    role.is_some_and(|role| role.eq_ignore_ascii_case("server"))
}
