//! Which play an editor's game belongs to, and what the node itself sees go wrong in it.

use playsync_protocol::EditorState;
use playsync_protocol::api::Ended;
use playsync_protocol::errors::{ErrorKind, PlayError, Verdict};
use playsync_protocol::report::Report;

use super::Editor;
use super::following::ReadyCheck;
use crate::model::{CommandId, Ignores, Incident, IncidentKind, Intent, Stage};
use crate::session::process::Lifecycle;
use crate::session::start::BINDING;
use crate::timer::{Timer, Timers};

impl Editor {
    /// Notices that a game has begun. Call it after whatever may have changed its state.
    pub(super) fn watch_for_game(&mut self) {
        let is_playing = self.is_entering_or_in_play();
        if is_playing && !self.seen.was_playing {
            self.seen.awaits_server = true;
            if !self.games.is_numbered() || self.program().is_some() {
                self.games.begin_game();
            }
        }
        self.seen.was_playing = is_playing;
    }

    /// Finds the play that its game belongs to, given the intent that it goes by. Returns its own
    /// number for a play that has just begun.
    pub(crate) fn watch_for_play(&mut self, intent: Option<&Intent>) -> Option<u32> {
        let round = intent.filter(|intent| intent.is_in_play()).map(|intent| intent.round);
        let play = round.map(|round| if round.binding { round.id } else { CommandId::default() });
        self.seen.is_session_playing = play.is_some();
        let is_new_game = self.games.take_new_game();
        if is_new_game {
            self.note_saves(self.is_member_of(intent));
        }
        let is_running = self.is_entering_or_in_play() && !self.is_gone();
        let follow = self.follow();

        // What a game does on its way out belongs to the play that it is leaving.
        let is_leaving = self.play_state() == Some(EditorState::Exiting) && !self.is_gone();
        // A node that has restarted may hear of the play while a game of it is out of reach.
        let is_awaited = self.condition().0 == EditorState::Unreachable
            && self.is_entering_or_in_play()
            && self.games.play == Some(CommandId::default());
        let is_called = play.is_some() && play != self.seen.round && !is_leaving && !is_awaited;
        // A game that was out of reach when the play began, and has come back still running.
        let is_back = is_running && play.is_some() && self.games.play.is_none();
        if is_called {
            self.seen.round = play;
            // A program that runs all day begins no game, and is judged by its `connect` in each play.
            self.seen.awaits_server |= self.play_state().is_none() && self.connects_to().is_some();
        }
        let is_invited = follow.enter && !self.is_gone() && self.is_member_of(intent);
        let next = if follow.is_solo() {
            is_new_game.then_some(None)?
        } else if is_called && (is_invited || is_running) || is_back {
            play
        } else if is_new_game && play.is_some() && (is_running || self.games.play == play) {
            (self.games.play != play).then_some(play)?
        } else if is_new_game {
            Some(CommandId::default())
        } else {
            // An old error is never shown under a new play.
            if is_called && follow.enter {
                self.games.begin_play(None, false);
            }
            return None;
        };
        self.games.begin_play(next, is_running || is_new_game);
        let is_taken_over = is_running && !is_new_game;
        self.games.play_number = self.games.play_number.wrapping_add((!is_taken_over).into());
        (!is_taken_over).then_some(self.games.play_number)
    }

    /// Whether it has a game that runs, or is a program that runs all day in a session that plays.
    pub(crate) fn runs_a_game(&self) -> bool {
        self.absent_since.is_none() && self.is_in_a_game()
    }

    /// Whether what goes wrong now belongs to a play.
    pub(crate) fn is_during_play(&self) -> bool {
        self.program().is_some() || self.is_in_a_game()
    }

    /// Whether its game has just started to run, with whatever server it was told.
    pub(crate) fn has_just_been_told_its_server(&mut self) -> bool {
        let runs = self.is_in_play() || self.play_state().is_none() && self.runs_a_game();
        runs && std::mem::take(&mut self.seen.awaits_server) && self.needs_a_server()
    }

    /// Takes a `report`. Its leaks replace those of the latest game.
    pub(crate) fn handle_report(&mut self, mut report: Report, ignores: &Ignores) {
        for leak in report.leaks.iter_mut().chain(&mut report.suspects).flatten() {
            leak.ignored = false;
        }
        ignores.mark_leaks(&mut report);
        if let Some(leaks) = &report.leaks {
            self.games.latest.withdraw(IncidentKind::Leaked);
            for leak in leaks.iter().filter(|leak| leak.count > 0 && !leak.ignored) {
                self.games.latest.add_incident(Incident {
                    kind: IncidentKind::Leaked,
                    text: format!("leaked {} {}", leak.count, leak.category),
                    detail: leak.detail.as_ref().map(|at| format!(" ({at})")).unwrap_or_default(),
                });
            }
        }
        self.reports.merge(report);
    }

    /// Notes how its game has ended, if not by an ordinary stop.
    pub(crate) fn note_end(&mut self, ended: Ended, reason: Option<&str>, ignores: &Ignores) {
        let is_judge = self.settings().is_some_and(|entry| entry.judge);
        let has_bridge = self.bridge.is_some() || self.is_player();
        let has_verdict = self.games.ledger().verdict.is_some();
        let ledger = &mut self.games.latest;
        match ended {
            Ended::Crashed if ledger.errors.iter().any(|error| error.kind == ErrorKind::Crash) => {}
            Ended::Crashed => {
                let crash = PlayError::new(ErrorKind::Crash, reason.unwrap_or("the game crashed"));
                self.games.add_error(crash, ignores);
            }
            // A game that is still loading cannot answer.
            Ended::Killed if ledger.is_broken() || ledger.has(IncidentKind::StoppedEarly) => {}
            Ended::Killed => {
                let killed = Incident::new(IncidentKind::Killed, "had to be killed");
                ledger.add_incident(killed.because(reason));
            }
            _ => {
                let quit = Incident::new(IncidentKind::Quit, "the game quit");
                ledger.add_incident(quit.because(reason));
                if is_judge && !has_verdict && has_bridge {
                    let text = "quit without a verdict; a judge must call `succeed` or `fail`";
                    ledger.add_incident(Incident::new(IncidentKind::NoVerdict, text));
                } else if is_judge && !has_verdict {
                    // A program without a bridge succeeds by exiting with status 0.
                    ledger.judge(Verdict::new(true, ""));
                }
            }
        }
    }

    /// Notes what it has failed to do of what `intent` asks, and withdraws what it has made up for.
    pub(super) fn watch_for_shortfalls(&mut self, timers: &mut Timers, intent: Option<&Intent>) {
        let (shown, _) = self.condition();
        let is_lost = shown == EditorState::Unreachable && self.is_in_a_game();
        let loss = is_lost.then_some("its connection ended during the play");
        self.set_incident(IncidentKind::Lost, loss);
        self.watch_server(timers, intent);

        let Some(intent) = intent.filter(|_| self.games.play.is_some()) else { return };
        let has_failed = self.stage(shown, intent) == Stage::Failed && !is_lost;
        if intent.is_in_play() && self.games.play == Some(intent.round.id) {
            let is_unexplained =
                has_failed && !self.games.latest.is_broken() && !self.seen.is_overdue;
            self.set_incident(IncidentKind::DidNotPlay, is_unexplained.then_some("did not play"));
            self.watch_saves(intent);
            if let Some(reason) = self.old_files.as_deref() {
                let incident = Incident::new(IncidentKind::OldFiles, "runs old files");
                self.games.latest.add_incident(incident.because(Some(reason)));
            }
        } else if !intent.is_in_play() {
            let plays_on = has_failed && self.runs_a_game();
            self.set_incident(IncidentKind::DidNotStop, plays_on.then_some("did not stop"));
            if self.is_player() && self.play_state() == Some(EditorState::Entering) {
                let text = "was stopped before it had begun to play";
                self.games.latest.add_incident(Incident::new(IncidentKind::StoppedEarly, text));
            }
        }
    }

    /// A server, or one that others come `after`, must be ready in its time, or before it is stopped.
    fn watch_server(&mut self, timers: &mut Timers, intent: Option<&Intent>) {
        let is_awaited = self.is_awaited();
        let runs_all_day = self.play_state().is_none() && !self.expects_a_bridge();
        let is_plain = self.program().is_some() && !self.is_player() || runs_all_day && is_awaited;
        let is = |lifecycle| self.lifecycle() == Some(lifecycle);
        let (is_unready, is_ready) = match self.following.readiness {
            _ if is_plain => (is(Lifecycle::Starting), is(Lifecycle::Running)),
            ReadyCheck::Ready => (false, true),
            _ if is_awaited && self.play_state() == Some(EditorState::Entering) => (true, false),
            ReadyCheck::Checking => (self.is_in_play(), false),
            ReadyCheck::Unchecked => (false, is_awaited && self.is_in_play()),
        };
        let is_watched = (self.is_server() || is_awaited) && !self.seen.awaits_turn;
        let round = intent.filter(|intent| intent.is_in_play()).map(|intent| intent.round);
        let round = round.filter(|_| is_unready && is_watched);
        let has_failed = match round {
            Some(round) => {
                let since = *self.seen.unready_since.get_or_insert(timers.now);
                // It may have spent all of the play's timeout waiting for a `prepare`, or for others.
                let prepares = self.process.as_ref().is_some_and(|process| process.prepares);
                let own =
                    self.settings().and_then(|entry| entry.ready.timeout).filter(|_| is_awaited);
                let began = if prepares || self.is_ordered() { since } else { round.began };
                let deadline = began + own.unwrap_or(round.timeout);
                timers.is_due(Timer::StartTimeout, deadline)
            }
            None => {
                self.seen.unready_since.take().is_some_and(|since| timers.now > since + BINDING)
            }
        };
        self.seen.is_overdue = is_awaited && has_failed && round.is_some();
        if is_ready {
            self.games.latest.withdraw(IncidentKind::NeverListened);
        } else if has_failed && !self.games.latest.is_broken() {
            let text = self.why_not_listening(is_plain);
            self.games.latest.add_incident(Incident::new(IncidentKind::NeverListened, text));
        }
    }

    fn why_not_listening(&self, is_plain: bool) -> String {
        let Some(port) = self.named_port() else {
            return "never passed its `ready` check".to_owned();
        };
        match self.taken_port {
            Some(taken) => {
                let holder =
                    taken.pid.map_or("another process".to_owned(), |pid| format!("pid {pid}"));
                format!(
                    "never listened on port {port}, which is taken by {holder}; \
                     end that process, or choose another `port`"
                )
            }
            None if is_plain => {
                format!("never listened on port {port}; correct its `port` or `ready`")
            }
            None => format!(
                "never listened on port {port}; have the game start hosting by itself when its \
                 role is \"server\" (`playsync init` prints the code), or correct its `port` or \
                 `ready`"
            ),
        }
    }

    /// Keeps one incident of this `kind`, with the editor's reason, for as long as there is a `text`.
    fn set_incident(&mut self, kind: IncidentKind, text: Option<&str>) {
        self.games.latest.withdraw(kind);
        if let Some(text) = text {
            let reason = self.own_reason().filter(|_| kind != IncidentKind::Lost);
            let incident = Incident::new(kind, text).because(reason);
            self.games.latest.add_incident(incident);
        }
    }

    fn is_in_a_game(&self) -> bool {
        match self.play_state() {
            Some(state) => state != EditorState::Editing,
            None => self.seen.is_session_playing,
        }
    }

    fn is_entering_or_in_play(&self) -> bool {
        self.play_state() == Some(EditorState::Entering) || self.is_in_play()
    }

    /// Whether it has ended, and no play starts it.
    fn is_gone(&self) -> bool {
        self.program().is_none() && self.condition().0.is_absent()
    }

    /// A program that runs all day follows nothing, and plays whenever its session does.
    fn is_member_of(&self, intent: Option<&Intent>) -> bool {
        self.following.is_member
            || self.play_state().is_none()
            || intent.is_some_and(|intent| intent.round.began >= self.following.joined)
    }
}
