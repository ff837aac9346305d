//! What the user does by hand: it goes in the journal, and to the games that mirror it.

use std::time::Duration;

use playsync_protocol::api::{Capability, RpcError};
use playsync_protocol::drive::{Act, Hand};
use playsync_protocol::status::MirrorStatus;
use playsync_protocol::{limits, text};

use super::games::{Game, Reach, Roster, Standing};
use super::io::{Output, Source, Trace};
use super::job::Job;
use super::work::{Follow, Work};
use super::{Assignment, Drive, Owner};
use crate::Time;
use crate::build::build;
use crate::session::Connection;

pub(super) struct Mirror {
    from: Game,
    /// The labels of the games that follow it.
    to: Vec<String>,
    /// Acts that found no room in a follower's queue.
    dropped: u64,
    /// Whether the followers have been told to hold anything.
    has_held: bool,
    /// That of the mirrored game's bridge, when last seen.
    connection: Option<Connection>,
}

impl Mirror {
    pub(super) fn status(&self) -> MirrorStatus {
        build!(MirrorStatus {
            from: self.from.label.clone(),
            to: self.to.clone(),
            dropped: self.dropped
        })
    }

    fn repeat(&mut self, act: &Act, assignments: &mut [Assignment]) {
        for assignment in assignments {
            if let Work::Follow(follow) = &mut assignment.job.work {
                self.dropped += u64::from(!follow.push(act.clone()));
            }
        }
    }
}

impl Drive {
    /// Takes a `hand` from a game of this machine.
    pub(crate) fn handle_hand(&mut self, now: Time, game: &Game, mut hand: Hand) {
        match &mut hand.act {
            Act::Click { target } => text::fit_line(target, limits::TEXT_BYTES),
            Act::Type { text: typed, into } => {
                text::shorten(typed, limits::TEXT_BYTES);
                text::fit_line(into.get_or_insert_default(), limits::TEXT_BYTES);
                into.take_if(|field| field.is_empty());
            }
            Act::Hold { input } | Act::Release { input: Some(input) } => {
                text::fit_line(&mut input.name, limits::NAME_BYTES);
            }
            Act::Point { .. } => {}
            _ => return,
        }
        hand.when.retain(|what, value| what.len() + value.to_string().len() <= limits::NAME_BYTES);
        let mut who = vec![game.label.clone()];
        if let Some(mirror) = self.mirror.as_mut().filter(|mirror| mirror.from == *game) {
            who.extend(mirror.to.clone());
            mirror.has_held |= matches!(hand.act, Act::Hold { .. });
            mirror.repeat(&hand.act, &mut self.assignments);
        }
        self.outbox.trace(Trace::input(
            now,
            game,
            hand.frame,
            &hand.act,
            hand.secret,
            Source::Hand,
        ));
        self.journal.add_hand(now, &game.label, &who.join(","), hand);
    }

    /// Mirrors the game of `job`, which has agreed to it, in those that `to` means. Without a game,
    /// it ends mirroring.
    pub(super) fn set_mirror(
        &mut self,
        now: Time,
        job: &Job,
        to: Option<&str>,
        roster: Roster,
    ) -> Result<(), RpcError> {
        let leaders: Vec<_> = job.seats.iter().map(|seat| &seat.game).collect();
        let chosen = match leaders[..] {
            [] => Ok(None),
            [from] if from.node == roster.here => {
                followers(from, to, roster).map(|to| Some((from, to)))
            }
            _ => Err(RpcError::invalid("mirror one game, on this machine: the one that you play")),
        };
        if chosen.is_ok() {
            self.end_mirror(now);
        }
        for game in &leaders {
            let is_mirrored = |mirror: &Mirror| mirror.from == **game;
            let on = chosen.is_ok() || self.mirror.as_ref().is_some_and(is_mirrored);
            self.outbox.order(game, Act::Mirror { on });
        }
        let Some((from, to)) = chosen? else { return Ok(()) };
        for label in &to {
            let who = Some((label.clone(), Reach::Everywhere));
            let job = Job::new(now, who, Work::Follow(Follow::default()), Duration::ZERO);
            self.assignments.push(Assignment::new(job, Owner::Mirror, None));
        }
        self.mirror =
            Some(Mirror { from: from.clone(), to, dropped: 0, has_held: false, connection: None });
        self.has_changed = true;
        Ok(())
    }

    /// Has the followers let go when the mirrored game is away, since it will report no release.
    pub(super) fn watch_mirrored_game(&mut self, roster: Roster) {
        let Some(mirror) = &mut self.mirror else { return };
        let connection = roster.plays.local.connection_for(&mirror.from.editor, Capability::Drive);
        let is_away = std::mem::replace(&mut mirror.connection, connection) != connection
            || roster.standing(&mirror.from) != Standing::Ready;
        if is_away && std::mem::take(&mut mirror.has_held) {
            mirror.repeat(&Act::Release { input: None }, &mut self.assignments);
        }
    }

    pub(super) fn end_mirror(&mut self, now: Time) {
        if let Some(mirror) = self.mirror.take() {
            self.cancel(now, |owner| matches!(owner, Owner::Mirror));
            self.outbox.order(&mirror.from, Act::Mirror { on: false });
            self.has_changed = true;
        }
    }

    pub(super) fn lose_follower(&mut self, job: &Job, result: Result<(), RpcError>) {
        if let Some(mirror) = &mut self.mirror {
            mirror.to.retain(|label| job.seats.iter().all(|seat| seat.game.label != *label));
            self.has_changed = true;
        }
        if let Some((error, (session, _))) = result.err().zip(self.play.clone()) {
            let text = format!("a game no longer mirrors: {}", error.message);
            self.outbox.outputs.push_back(Output::Announce(session, text));
        }
    }
}

/// By default, the other games of this machine and of those that it may drive.
fn followers(from: &Game, to: Option<&str>, roster: Roster) -> Result<Vec<String>, RpcError> {
    let mut games = roster.find(to.unwrap_or("all"), Reach::Everywhere)?;
    games.retain(|game| game != from && (to.is_some() || roster.may_drive(game)));
    match games.is_empty() {
        true => {
            Err(RpcError::failed(format!("no other game is playing, to mirror {}", from.label)))
        }
        false => Ok(games.into_iter().map(|game| game.label).collect()),
    }
}
