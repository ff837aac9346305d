//! Commands: from editors, from clients, and for one editor alone.

use playsync_protocol::api::{Capability, Lead, Led, RpcError, StateReport};
use playsync_protocol::event::EventKind;
use playsync_protocol::status::{EditorStatus, PeerStatus, Status};
use playsync_protocol::{Action, EditorState, SessionState, limits, text};

use super::Sessions;
use super::find::find_editor;
use super::io::Connection;
use super::local::check_state;
use super::state::Session;
use crate::Time;
use crate::build::build;
use crate::model::{Command, CommandId, CommandOptions, EditorId, Intent, NotPlaying};
use crate::wire::{Envelope, Only};

impl Sessions {
    /// Takes a `lead` request, from an editor or a client, or with no `connection` from a scenario.
    ///
    /// `peers` is called if `only` has to be looked up, which may name one of them.
    pub(crate) fn handle_lead(
        &mut self,
        now: Time,
        connection: Option<Connection>,
        lead: Lead,
        peers: impl FnOnce() -> Vec<PeerStatus>,
    ) -> Result<Led, RpcError> {
        let frames = lead.frames.filter(|_| lead.action == Action::Step).unwrap_or(1);
        if !(1..=limits::STEP_FRAMES).contains(&frames) {
            let most = limits::STEP_FRAMES;
            return Err(RpcError::invalid(format!("frames must be from 1 to {most}")));
        }
        if let Some(Err(why)) = lead.session.as_deref().map(text::check_name) {
            return Err(RpcError::invalid(format!("session {why}")));
        }
        if lead.fresh && (lead.action != Action::Play || lead.only.is_some()) {
            return Err(RpcError::invalid("`fresh` goes only with a `play` of the whole session"));
        }
        let editor =
            connection.and_then(|from| self.local.on(from)).map(|editor| editor.id.clone());
        if let Some(why) = editor.as_ref().and_then(|id| self.why_it_cannot_lead(id)) {
            return Err(RpcError::failed(format!("this editor does not lead: {why}")));
        }
        let together = lead.together.unwrap_or(self.config.together);
        let options = CommandOptions { frames, together, fresh: lead.fresh, ..self.options() };
        let command = self.command(now, lead.action, editor.as_ref());
        let id = command.id.to_string();
        if let Some(name) = &lead.only {
            let status = build!(Status { peers: peers(), ..self.status(now) });
            let row = find_editor(&status, name)?;
            self.lead_one(row, command, frames)?;
            let session = row.session.clone();
            let editor = Some(row.id.clone());
            return Ok(build!(Led { ok: true, session, command: id, editor }));
        }

        let own = editor.as_ref().map(|id| self.local[id].session.clone());
        let session = lead.session.or(own.clone()).unwrap_or_else(|| self.current_session());
        let editor = editor.filter(|_| own.as_ref() == Some(&session));
        let led = build!(Led { ok: true, session: session.clone(), command: id, editor: None });
        let not_playing = |NotPlaying| {
            RpcError::failed(format!("session {session} is not playing; run `playsync play` first"))
        };
        if lead.fresh && self.is_playing(&session) {
            return Err(RpcError::failed(format!(
                "session {session} is playing, so its games cannot begin with fresh saves; \
                 run `playsync stop` first"
            )));
        }
        // A step in a play of its own must not start everybody.
        let is_step = lead.action == Action::Step;
        if let Some(id) = editor.as_ref().filter(|id| is_step && self.plays_alone(id)) {
            if !lead.stepped {
                self.move_alone(id, command, frames).map_err(not_playing)?;
            }
            return Ok(build!(Led { editor: Some(id.to_string()), ..led }));
        }
        if editor.as_ref().is_some_and(|id| self.overrules(now, id, &command)) {
            let why = "the node was asleep, and this is out of date; repeat it";
            return Err(RpcError::failed(why));
        }
        if let Some(id) = editor.as_ref().filter(|_| lead.action == Action::Play) {
            self.arm_project(command.issued, id);
        }
        let intent = self.lead(now, &session, command, options).map_err(not_playing)?;
        if let Some(editor) = editor.and_then(|id| self.local.get_mut(&id)) {
            editor.note_led(&intent, lead.stepped && is_step, frames);
        }
        Ok(led)
    }

    /// Takes an editor's `state`, which leads if its user caused it.
    pub(crate) fn handle_state(
        &mut self,
        now: Time,
        connection: Connection,
        report: StateReport,
    ) -> Result<(), RpcError> {
        check_state(&report)?;
        let pressed = self.local.with_bridge(connection, |editor, ignores| {
            (editor.id.clone(), editor.handle_state(now, report, ignores))
        });
        let Some((id, actions)) = pressed else { return Ok(()) };
        for &action in actions {
            self.lead_by_state(now, &id, action);
        }
        Ok(())
    }

    /// Leads the session of an editor whose user has done `action` there.
    fn lead_by_state(&mut self, now: Time, id: &EditorId, action: Action) {
        let editor = &self.local[id];
        let present = self.table.shown_intent(&editor.session);
        if self.why_it_cannot_lead(id).is_some() || editor.has_anticipated(action, present) {
            return;
        }
        let session = editor.session.clone();
        let command = self.command(now, action, Some(id));
        if self.overrules(now, id, &command) {
            return;
        }
        if action == Action::Play {
            self.arm_project(command.issued, id);
        }
        // A pause in a stopped session affects only that editor.
        if let Ok(intent) = self.lead(now, &session, command, self.options())
            && let Some(editor) = self.local.get_mut(id)
        {
            editor.note_led(&intent, true, 0);
        }
    }

    /// Arms the project of the editor `id`. The start goes by records, so those say it at once, or
    /// it would find no server to wait for.
    fn arm_project(&mut self, now: Time, id: &EditorId) {
        for program in self.local.arm_project(now, id) {
            if let Some(mut record) = self.replication.local_record(&program).cloned() {
                record.about.during_play = true;
                self.replication.publish(now, record, &self.local[&program].reports.report);
            }
        }
    }

    /// Pauses `session`, if the project here asks for that and has an editor in it.
    pub(crate) fn pause_for_desync(&mut self, now: Time, session: &str) {
        let is_ours = self.local.in_session(session).any(|editor| editor.entry().is_some());
        let intent = self.table.shown_intent(session);
        let is_playing = intent.is_some_and(|intent| intent.state == SessionState::Playing);
        if self.local.pauses_on_desync && is_ours && is_playing {
            let source = format!("a desync, on {}", self.config.name);
            let command = Command { source, ..self.command(now, Action::Pause, None) };
            // The editor is playing, so the pause cannot be refused.
            let _ = self.lead(now, session, command, self.options());
        }
    }

    /// Gives `session` a command, and starts telling the peers.
    pub(super) fn lead(
        &mut self,
        now: Time,
        session: &str,
        command: Command,
        options: CommandOptions,
    ) -> Result<Intent, NotPlaying> {
        let found_playing = self.is_found_playing(session);
        let course = self.table.get(session).and_then(|known| match command.action {
            Action::Play => known.own_course(),
            _ => known.shown_course(),
        });
        let previous = course.map(|course| course.intent);
        let intent = Intent::after(previous, found_playing, command, options)?;
        let intent = self.session(session).lead(intent);
        tracing::debug!(session, counter = intent.counter, "leading {}", intent.command);
        // A key pressed during a sleep moves no editor here until peers have had time to send a
        // later command.
        if let Some(sleep) = self.sleep.last.filter(|sleep| intent.command.issued < sleep.ended) {
            self.session(session).hold_still(sleep.caught_up());
        }
        self.replication.set_intent(now, session, &intent, true);
        self.announce_command(session, &intent);
        Ok(intent)
    }

    pub(super) fn announce_command(&mut self, session: &str, intent: &Intent) {
        let Command { action, by, source, .. } = intent.command.clone();
        let session = session.to_owned();
        self.announce([EventKind::new_session(session, action, intent.state, by, source)]);
    }

    pub(super) fn options(&self) -> CommandOptions {
        let super::Config { together, start_timeout: timeout, .. } = self.config;
        CommandOptions { frames: 1, together, fresh: false, timeout }
    }

    pub(super) fn move_alone(
        &mut self,
        id: &EditorId,
        command: Command,
        frames: u64,
    ) -> Result<(), NotPlaying> {
        let options = CommandOptions { frames, together: false, ..self.options() };
        let editor = self.local.get(id).ok_or(NotPlaying)?;
        let asks = editor.needs_consent(self.local.project_asks());
        let course = self.table.get(&editor.session).and_then(|session| session.course_for(asks));
        let present = course.map(|course| course.intent.command.id);
        self.local.get_mut(id).ok_or(NotPlaying)?.move_alone(command, options, present)
    }

    /// A command of a client or an `editor`. What an editor reported while the node slept counts as
    /// reported when the sleep began, so that it loses to whatever others have done since.
    fn command(&mut self, now: Time, action: Action, editor: Option<&EditorId>) -> Command {
        let sleep = self.notice_sleep(now);
        let sleep =
            sleep.filter(|&sleep| editor.is_some_and(|id| self.local[id].has_backlog(sleep)));
        let node = &self.config.name;
        let source = editor.map_or(node.clone(), |id| format!("{}@{node}", self.local[id].name()));
        let id = CommandId(self.rng.u64(1..));
        let issued = sleep.map_or(now, |sleep| sleep.began);
        Command { id, action, by: self.config.id, source, issued }
    }

    /// Sets an editor's `command` aside if it is out of date, and says whether it was.
    fn overrules(&mut self, now: Time, id: &EditorId, command: &Command) -> bool {
        let session = self.local[id].session.clone();
        let is_outdated = self.session(&session).is_outdated(now, command);
        if let Some(editor) = self.local.get_mut(id).filter(|_| is_outdated) {
            // The press came too late to lead, so the editor is taken back to its session's command.
            editor.reconciler().reopen();
        }
        is_outdated
    }

    fn lead_one(
        &mut self,
        row: &EditorStatus,
        command: Command,
        frames: u64,
    ) -> Result<(), RpcError> {
        let refuse = |why: &str| RpcError::failed(format!("{} {why}", row.name));
        let node =
            row.node.ok_or_else(|| refuse("is a legacy editor, which hears only broadcasts"))?;
        if let Some(why) = obstacle(row, command.action) {
            return Err(refuse(&why));
        }
        let editor = EditorId::from(row.id.clone());
        if node == self.config.id {
            return self.move_alone(&editor, command, frames).map_err(|_| refuse("is not playing"));
        }
        let only = Only { editor, command: command.id, action: command.action, frames };
        self.replication.send(vec![node], Envelope::seal(&only));
        Ok(())
    }

    fn why_it_cannot_lead(&self, id: &EditorId) -> Option<&'static str> {
        let editor = &self.local[id];
        let is_solo = editor.profile().is_some_and(|profile| profile.follow.is_solo());
        let solo = is_solo.then_some("it is solo");
        solo.or(editor.is_quitting().then_some("it is being quit"))
            .or(self.local.never_leads(editor))
    }

    fn plays_alone(&self, id: &EditorId) -> bool {
        let editor = &self.local[id];
        let intent = self.table.shown_intent(&editor.session);
        let is_stopped = intent.is_some_and(|intent| !intent.is_in_play());
        editor.is_in_play() && is_stopped && !self.is_found_playing(&editor.session)
    }

    fn is_playing(&self, name: &str) -> bool {
        let course = self.table.get(name).and_then(Session::own_course);
        course.is_some_and(|course| course.intent.is_in_play()) || self.is_found_playing(name)
    }

    /// Whether editors are in a play that began before any command that this node goes by.
    fn is_found_playing(&self, name: &str) -> bool {
        let session = self.table.get(name).filter(|session| !session.is_stale());
        let mut records = self.replication.records(name);
        session.and_then(Session::intent).is_none()
            && records.any(|record| record.activity.state.is_in_play())
    }
}

/// Why `action` would leave this editor where it is.
fn obstacle(row: &EditorStatus, action: Action) -> Option<String> {
    let (follows, needs) = match action {
        Action::Play => (row.follow.enter, None),
        Action::Stop => (row.follow.exit, None),
        Action::Pause | Action::Resume => (row.follow.pause, Some(Capability::Pause)),
        Action::Step => (row.follow.pause, Some(Capability::Step)),
        _ => (false, None),
    };
    let needs_a_play = matches!(action, Action::Pause | Action::Resume);
    if !row.is_expected()
        || matches!(row.state, EditorState::Running | EditorState::Starting) && !row.during_play
    {
        Some(format!("is {}, and has no bridge to tell", row.state))
    } else if !follows || row.follow.is_solo() {
        Some(format!("is set not to follow {action}; change that in the editor"))
    } else if needs.is_some_and(|capability| !row.can.contains(&capability)) {
        Some(format!("has a bridge that cannot {action}"))
    } else if needs_a_play && row.state == EditorState::Editing {
        Some("is not playing".to_owned())
    } else {
        None
    }
}
