//! Legacy editors in the current session: which of their datagrams are commands, and when they
//! are told of ours.

use std::net::IpAddr;
use std::time::Duration;

use playsync_protocol::event::EventKind;
use playsync_protocol::status::Mode;
use playsync_protocol::{Action, EditorState};

use super::Sessions;
use super::io::Output;
use super::sleep::RELINKING;
use super::state::{LEGACY, Session};
use crate::Time;
use crate::legacy::{Change, Datagram, DeferredBroadcast, ECHO_TIMEOUT, LegacyRefusal, Move};
use crate::legacy::{NEW_NAME_ECHO, Rebroadcast, Signature, direction, id_of};
use crate::model::{Command, CommandId, CommandOptions, Record, Round, Stage, digest};
use crate::timer::{Timer, Timers};

impl Sessions {
    /// Takes a datagram from the legacy port, and says whether the sessions must advance for it.
    pub(crate) fn handle_legacy(
        &mut self,
        now: Time,
        from: IpAddr,
        bytes: &[u8],
    ) -> Result<bool, LegacyRefusal> {
        if self.config.mode == Mode::Secure {
            return Err(LegacyRefusal::SecureMode);
        }
        let datagram = Datagram::parse(bytes)?;
        let session = self.current_session();
        let is_stale = self.notice_sleep(now).is_some();
        let command = match (datagram.signature(), datagram.change.to_move()) {
            (Some(sender), Some(direction)) => {
                let is_command =
                    self.handle_node_broadcast(now, &session, &sender, direction) && !is_stale;
                let is_known = self.replication.last_linked(now, sender.node).is_some();
                if is_command && is_known {
                    let node = sender.node.to_owned();
                    let name = datagram.name.clone();
                    let instead_of = self.command_of(&session);
                    let deferred =
                        DeferredBroadcast { at: now, node, name, session, direction, instead_of };
                    self.legacy.deferred.get_or_insert(deferred);
                    return Ok(true);
                }
                is_command.then_some(direction)
            }
            (Some(_), None) => None,
            (None, _) => self.handle_editor_broadcast(now, &session, from, &datagram)?,
        };
        match command {
            Some(_) if is_stale => return Err(LegacyRefusal::Stale),
            Some(direction) => self.obey(now, &session, &datagram.name, direction),
            None => {}
        }
        // In each transition, every node hears the leader's broadcast. Only legacy editors need it.
        Ok(command.is_some() || is_stale || !self.legacy.editors.is_empty())
    }

    fn obey_deferred(&mut self, timers: &mut Timers) {
        let is_due = |deferred: &mut DeferredBroadcast| {
            timers.is_due(Timer::LegacyBroadcast, deferred.at + RELINKING)
        };
        let Some(deferred) = self.legacy.deferred.take_if(is_due) else { return };
        let DeferredBroadcast { at, node, name, session, direction, instead_of } = deferred;
        if self.command_of(&session) == instead_of
            && self.replication.last_linked(timers.now, &node) <= Some(at)
        {
            self.obey(timers.now, &session, &name, direction);
        }
    }

    /// Takes another node's broadcast, and says whether it calls for a move here.
    fn handle_node_broadcast(
        &mut self,
        now: Time,
        session: &str,
        sender: &Signature<'_>,
        direction: Move,
    ) -> bool {
        if sender.node == self.config.id.short() {
            return false;
        }
        let is_ours = sender.is_for(session);
        self.legacy.note_broadcast(now, direction, is_ours);
        // Two sessions must not fight over the legacy editors.
        self.legacy.rebroadcast.take_if(|pending| !is_ours && pending.direction != direction);
        self.legacy.deferred.take_if(|earlier| is_ours && earlier.direction != direction);
        // After a start or a lost link, a link is about to say the same or something later.
        let is_linked = now < self.started + RELINKING
            || self.replication.last_linked(now, sender.node) > Some(now - RELINKING);
        is_ours && !is_linked && !self.has_just_made(now, session, direction, ECHO_TIMEOUT)
    }

    fn command_of(&self, session: &str) -> Option<CommandId> {
        Some(self.table.intent(session)?.command.id)
    }

    fn handle_editor_broadcast(
        &mut self,
        now: Time,
        session: &str,
        from: IpAddr,
        Datagram { name, change }: &Datagram,
    ) -> Result<Option<Move>, LegacyRefusal> {
        let key = (name.clone(), from);
        let was = self.legacy.editors.get(&key).map(|editor| editor.state);
        let patience = if was.is_some() { ECHO_TIMEOUT } else { NEW_NAME_ECHO };
        let is_following =
            change.to_move().is_some_and(|made| self.has_just_made(now, session, made, patience));
        let editor = self.legacy.editor(now, key.clone())?;
        let is_fresh = editor.hear(now, *change);
        let state = editor.state;
        if was != Some(state) {
            let id = id_of(name, from);
            self.announce([EventKind::new_editor(id, name.clone(), state, None, None, None)]);
        }
        if was == Some(EditorState::Playing) && *change == Change::EnteredEditMode {
            self.legacy.rebroadcast.take_if(|rebroadcast| rebroadcast.direction == Move::Enter);
        }
        let direction = change.to_move().filter(|_| is_fresh);
        Ok(direction
            .filter(|&direction| self.legacy.is_command(now, &key, direction, is_following)))
    }

    /// Whether `session` made this move no longer than `patience` ago.
    fn has_just_made(&self, now: Time, session: &str, made: Move, patience: Duration) -> bool {
        let intent = self.table.intent(session).filter(|intent| direction(intent) == made);
        intent.is_some_and(|intent| now < intent.round.began + patience)
    }

    fn obey(&mut self, now: Time, session: &str, name: &str, direction: Move) {
        let action = if direction == Move::Enter { Action::Play } else { Action::Stop };
        // Every node that hears the datagram leads. With one id, it is one command.
        let known = self.session(session);
        let previous =
            known.intent().map(|intent| intent.command.id.0).or(known.counter()).unwrap_or(0);
        let id = CommandId(digest(&format!("{name}:{action}:{previous}")));
        let source = format!("{name}{LEGACY}");
        let command = Command { id, action, by: self.config.id, source, issued: now };
        self.legacy.led = Some(id);
        let led =
            self.lead(now, session, command, CommandOptions { together: false, ..self.options() });
        debug_assert!(led.is_ok(), "play and stop are never refused");
    }

    pub(super) fn advance_legacy(&mut self, timers: &mut Timers) {
        if !self.config.legacy {
            return;
        }
        self.obey_deferred(timers);
        self.begin_rebroadcast(timers.now);
        if self.legacy.rebroadcast.is_some() {
            self.rebroadcast(timers);
        }
        self.changed |= self.legacy.expire(timers);
    }

    /// Expects the legacy editors to follow a new round of the current session, once clients may follow.
    fn begin_rebroadcast(&mut self, now: Time) {
        let is_due = |session: &Session| session.start.is_open && !session.start.is_told;
        if !self.table.iter().any(|(_, session)| is_due(session)) {
            return;
        }
        let current = self.current_session();
        for (name, session) in self.table.iter_mut().filter(|(_, session)| is_due(session)) {
            session.start.is_told = true;
            let Some(intent) = session.intent().filter(|_| *name == current) else { continue };
            let round = intent.round;
            let direction = direction(intent);
            // A legacy editor would play on its usual saves.
            if round.binding && intent.fresh.is_none() && now < round.deadline() + NEW_NAME_ECHO {
                for editor in self.legacy.editors.values_mut() {
                    editor.renew(now, direction);
                }
                let is_news = self.legacy.led != Some(round.id);
                self.legacy.rebroadcast = Some(Rebroadcast::new(now, round, direction, is_news));
                self.legacy.expire_at = Some(now);
            }
        }
    }

    fn rebroadcast(&mut self, timers: &mut Timers) {
        let Some(mut rebroadcast) = self.legacy.rebroadcast.take() else { return };
        let Rebroadcast { round: Round { id: round, began, .. }, direction, .. } = rebroadcast;
        // A broadcast has no timestamp, so a round that may have ended during a sleep is not
        // broadcast.
        if self.legacy.woke.is_some_and(|woke| began < woke) {
            return;
        }
        let sleep = self.sleep.last.filter(|sleep| began < sleep.ended);
        let has_caught_up =
            sleep.is_none_or(|sleep| timers.is_due(Timer::LegacyBroadcast, sleep.caught_up()));
        let is_awaited = || self.legacy.editors.values().any(|editor| editor.is_awaited(direction));
        if has_caught_up && rebroadcast.is_due(timers, is_awaited) {
            let session = self.current_session();
            let intent = self.table.intent(&session);
            let has_left = |record: &Record| record.stage(round) == Stage::Left;
            let Some(intent) = intent.filter(|intent| intent.round.id == round) else { return };
            if self.replication.records(&session).any(has_left) {
                return;
            }
            if intent.round.by == self.config.id {
                let text =
                    Datagram::compose(&session, &self.config.name, self.config.id, direction);
                self.outputs.push_back(Output::Broadcast(text));
                self.legacy.note_broadcast(timers.now, direction, true);
            }
        }
        self.legacy.rebroadcast = Some(rebroadcast);
    }
}
