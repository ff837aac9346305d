//! Editors that have only the legacy script, which broadcasts and obeys plain text.

mod datagram;
mod editor;
mod rebroadcast;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use playsync_protocol::limits;
use playsync_protocol::status::{EditorStatus, Outcome, Progress, Transport};

pub use self::datagram::LegacyRefusal;
pub(crate) use self::datagram::{Change, Datagram, Move, Signature};
pub(crate) use self::editor::ECHO_TIMEOUT;
use self::editor::{ExpectedEcho, LegacyEditor};
pub(crate) use self::rebroadcast::Rebroadcast;
use crate::Time;
use crate::build::build;
use crate::model::{CommandId, Intent, digest};
use crate::timer::{Timer, Timers};

/// When the table is full, a name that has been silent for this long gives up its place.
const SPARE_AFTER: Duration = Duration::from_secs(10 * 60);

/// How long after a broadcast an announcement from a new name is taken for its echo.
pub(crate) const NEW_NAME_ECHO: Duration = Duration::from_secs(10);
/// The script says no goodbye, so one that has been silent for a day is taken to be closed.
const SILENCE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Default)]
pub(crate) struct Legacy {
    pub editors: BTreeMap<(String, IpAddr), LegacyEditor>,
    /// The latest broadcast of each move by any node.
    broadcasts: [Option<ExpectedEcho>; 2],
    pub rebroadcast: Option<Rebroadcast>,
    /// When the last long sleep ended. No round from before then is broadcast.
    pub woke: Option<Time>,
    pub deferred: Option<DeferredBroadcast>,
    /// The latest round that a legacy datagram led here.
    pub led: Option<CommandId>,
    /// When the wait for an echo next ends. Until then the editors need not be looked at.
    pub expire_at: Option<Time>,
}

/// The broadcast of a node whose link was lost. It may have slept, and be repeating an old move,
/// so the broadcast is obeyed only if that node fails to link again and say what holds now.
#[derive(Debug)]
pub(crate) struct DeferredBroadcast {
    pub at: Time,
    pub node: String,
    pub name: String,
    pub session: String,
    pub direction: Move,
    /// The session's command at the time. Any later one settles the matter.
    pub instead_of: Option<CommandId>,
}

impl Legacy {
    /// The editor `key`. A new one may echo the broadcasts of the last few seconds.
    pub(crate) fn editor(
        &mut self,
        now: Time,
        key: (String, IpAddr),
    ) -> Result<&mut LegacyEditor, LegacyRefusal> {
        if !self.editors.contains_key(&key) {
            if self.editors.len() >= limits::LEGACY_NAMES {
                let spare =
                    self.editors.iter().find(|(_, editor)| now > editor.heard + SPARE_AFTER);
                let spare = spare.ok_or(LegacyRefusal::TooManyNames)?.0.clone();
                self.editors.remove(&spare);
            }
            self.expire_at = Some(now);
        }
        Ok(self.editors.entry(key).or_insert_with(|| {
            let mut editor = LegacyEditor::default();
            for direction in [Move::Enter, Move::Exit] {
                let recent = self.broadcasts[direction as usize]
                    .filter(|broadcast| now < broadcast.since + NEW_NAME_ECHO);
                if let Some(echo) = recent {
                    editor.expect_echo(direction, echo);
                }
            }
            editor
        }))
    }

    pub(crate) fn is_command(
        &mut self,
        now: Time,
        key: &(String, IpAddr),
        made: Move,
        is_following: bool,
    ) -> bool {
        let Some(editor) = self.editors.get_mut(key) else { return false };
        let Some(is_ours) = editor.take_echo(made, is_following) else { return true };
        if let Some(rebroadcast) = &mut self.rebroadcast
            && rebroadcast.direction != made
            && is_ours
        {
            // The editor followed a move that the session has since reversed.
            editor.renew(now, rebroadcast.direction);
            rebroadcast.restart(now);
            self.expire_at = Some(now);
        }
        false
    }

    /// The rows of the editors, given the intent of the session `name`, and whether they were told.
    pub(crate) fn rows<'a>(
        &'a self,
        now: Time,
        name: &'a str,
        intent: Option<(&'a Intent, bool)>,
    ) -> impl Iterator<Item = EditorStatus> + 'a {
        self.editors.iter().map(move |((label, address), editor)| {
            let progress = intent.map(|(intent, is_told)| progress(editor, intent, is_told));
            let has_failed =
                progress.as_ref().is_some_and(|progress| progress.outcome == Outcome::Failed);
            let why = "it did not follow within a minute; it may be closed, or set not to";
            build!(EditorStatus {
                id: id_of(label, *address),
                name: label.clone(),
                session: name.to_owned(),
                transport: Transport::Legacy,
                state: editor.state,
                reason: has_failed.then(|| why.to_owned()),
                age_ms: now.millis_since(editor.heard),
                member: true,
                progress,
                address: Some(address.to_string())
            })
        })
    }

    pub(crate) fn note_broadcast(&mut self, now: Time, direction: Move, is_ours: bool) {
        let echo = ExpectedEcho { since: now, is_ours };
        self.broadcasts[direction as usize] = Some(echo);
        for editor in self.editors.values_mut() {
            editor.expect_echo(direction, echo);
        }
        self.expire_at = Some(now);
    }

    /// Gives up on late echoes and forgets the long silent, and says whether either happened.
    pub(crate) fn expire(&mut self, timers: &mut Timers) -> bool {
        if !timers.is_due(Timer::LegacyEcho, self.expire_at) {
            return false;
        }
        let mut own_timer = Timers::new(timers.now);
        let mut has_changed = false;
        self.editors.retain(|_, editor| {
            let is_closed = own_timer.is_due(Timer::Linger, editor.heard + SILENCE);
            has_changed |= editor.advance(&mut own_timer) || is_closed;
            !is_closed
        });
        self.expire_at = own_timer.next();
        timers.set(Timer::LegacyEcho, self.expire_at);
        has_changed
    }
}

fn progress(editor: &LegacyEditor, intent: &Intent, is_told: bool) -> Progress {
    let direction = direction(intent);
    let outcome = match editor.missed_at(direction) {
        _ if intent.command.id != intent.round.id => Outcome::Exempt,
        _ if editor.has_made(direction) => Outcome::Reached,
        None if editor.is_awaited(direction) || !is_told => Outcome::Pending,
        Some(at) if at > intent.round.began => Outcome::Failed,
        _ => Outcome::Exempt,
    };
    build!(Progress { command: intent.command.id.to_string(), outcome })
}

pub(crate) fn direction(intent: &Intent) -> Move {
    if intent.is_in_play() { Move::Enter } else { Move::Exit }
}

pub(crate) fn id_of(name: &str, address: IpAddr) -> String {
    format!("legacy-{:012x}", digest(&format!("{name}@{address}")) >> 16)
}
