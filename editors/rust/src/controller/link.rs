//! A controller's dealings with its node.

use std::time::{Duration, Instant};

use playsync_protocol::api::{By, Capability, Lead, Request, RpcError, StateReport};
use playsync_protocol::{Action, EditorState};

use super::pace::Pace;
use super::{Engine, Fault, PlayController, PlayEvent};
use crate::{Bridge, BridgeEvent, Call, Driven, Driver, Options, Reporter, StartError};

/// Time for the answer to `quit` to reach the node.
const QUIT_DELAY: Duration = Duration::from_millis(500);
/// A user's play waits this long at frame 0, in case the node wants a start together.
const HOLD_WINDOW: Duration = Duration::from_millis(30);

pub(super) type QuitHandler<World> = Box<dyn FnMut(&mut World, bool) -> Result<(), String>>;

pub(super) struct Link {
    pub(super) bridge: Bridge,
    pub(super) solo: bool,
    /// The last state that was sent, and its frame.
    sent: (EditorState, u64),
    hold_window_ends: Option<Instant>,
    quit_at: Option<Instant>,
}

/// Joining the others.
impl<E: Engine> PlayController<E> {
    /// Joins the node on this machine, now or whenever there is one. From then on the
    /// controller leads and follows its session, and every dashboard shows it.
    pub fn attach(&mut self, mut options: Options) -> Result<(), StartError> {
        use Capability::{Fresh, Halt, Hold, Notice, Pause, Quit, Step};
        // Only the editor's author knows whether its games leave the user's saves alone.
        options.profile.can.retain(|capability| *capability == Fresh);
        options.profile.can.extend([Pause, Step, Hold, Halt, Notice]);
        options.profile.can.extend(self.on_quit.is_some().then_some(Quit));
        let solo = options.profile.follow.is_solo();
        let sent = (self.editor_state(), self.frame_number());
        let mut bridge = Bridge::start(options, self.state_report(sent.0))?;
        bridge.has_driver = self.driver.is_some();
        bridge.report(self.report.clone());
        bridge.connect(&self.reporter);
        self.link = Some(Link { bridge, solo, sent, hold_window_ends: None, quit_at: None });
        Ok(())
    }

    /// Lets the node ask the editor to quit, instead of killing it. Call this before
    /// [`attach`](Self::attach), and exit when [`should_quit`](Self::should_quit).
    ///
    /// `prepare` is told whether to save; if so, the play has been stopped. Its error
    /// is shown to the user, and the editor is not to exit.
    pub fn on_quit(
        &mut self,
        prepare: impl FnMut(&mut E::World, bool) -> Result<(), String> + 'static,
    ) {
        self.on_quit = Some(Box::new(prepare));
    }

    /// Lets playsync's commands give the game input. Without it they only read watched values.
    pub fn drive(&mut self, game: impl Driven<E::World> + 'static) {
        self.driver = Some(Driver::new(game));
        self.with_bridge(|bridge| bridge.has_driver = true);
    }

    /// Whether the editor has agreed to quit, and the time has come.
    pub fn should_quit(&self) -> bool {
        self.link.as_ref().and_then(|link| link.quit_at).is_some_and(|at| at <= Instant::now())
    }

    /// Says whether there is unsaved work, which keeps `playsync quit` from losing it.
    pub fn set_unsaved(&mut self, unsaved: bool) {
        if std::mem::replace(&mut self.unsaved, unsaved) != unsaved {
            self.publish(None);
        }
    }

    /// Says whether a system that fails pauses the whole session. Otherwise, and at first,
    /// it pauses this editor alone.
    pub fn set_error_pause(&mut self, pauses_session: bool) {
        self.error_pause = pauses_session;
    }

    /// For the game's errors, values and verdict. It does nothing until [`attach`](Self::attach).
    pub fn reporter(&self) -> &Reporter {
        &self.reporter
    }

    /// Sends a line to `playsync logs`; see [`Bridge::log`].
    pub fn log(&mut self, level: &str, line: &str) {
        self.with_bridge(|bridge| bridge.log(level, line));
    }

    /// Does what the node has asked, without running a frame.
    pub fn poll(&mut self) {
        while let Some(event) = self.link.as_mut().and_then(|link| link.bridge.poll()) {
            self.handle(event);
        }
        if let Some(driver) = &mut self.driver {
            driver.poll();
        }
        if self.halt_ends().is_some_and(|ends| ends <= Instant::now()) {
            self.leave(&[], None);
        }
        let window = self.link.as_ref().and_then(|link| link.hold_window_ends);
        if window.is_some_and(|ends| ends <= Instant::now()) {
            self.publish(None);
        }
    }

    /// For an editor that sleeps: has `wake` called, on another thread, when there is
    /// something to [`poll`](Self::poll). Call this after [`attach`](Self::attach).
    pub fn on_wake(&mut self, wake: impl Fn() + Send + Sync + 'static) {
        self.with_bridge(|bridge| bridge.on_wake(wake));
    }

    /// For an editor that sleeps: when to [`poll`](Self::poll) even if nothing wakes it.
    pub fn wake_at(&self) -> Option<Instant> {
        let link = self.link.as_ref()?;
        link.hold_window_ends.into_iter().chain(link.quit_at).chain(self.halt_ends()).min()
    }
}

/// Following.
impl<E: Engine> PlayController<E> {
    pub(super) fn handle(&mut self, event: BridgeEvent) {
        match event {
            BridgeEvent::Call(call) => self.serve(call),
            BridgeEvent::Drive(call) => {
                if let Some(driver) = &mut self.driver {
                    driver.serve(&mut self.world, call);
                }
            }
            BridgeEvent::Attached(welcome) => {
                self.emit(PlayEvent::Attached);
                if let Some(why) = welcome.never_leads {
                    self.emit(PlayEvent::NotFollowed(why));
                }
            }
            BridgeEvent::Detached(reason) => self.emit(PlayEvent::Detached(reason)),
            BridgeEvent::Refused(reason) => self.emit(PlayEvent::NotFollowed(reason)),
            BridgeEvent::Notice(text) => self.emit(PlayEvent::Notice(text)),
        }
    }

    fn serve(&mut self, call: Call) {
        if self.halt_ends().is_some() && matches!(call.request, Request::Play { .. }) {
            self.leave(&[], None);
        }
        let live_pace =
            self.session().map(|session| session.pace).filter(|_| self.halt_ends().is_none());
        let now = self.frame_number();
        let pace = match (call.request, live_pace) {
            (Request::Quit { save, .. }, _) => {
                let agreed = self.prepare_to_quit(save);
                return self.answer(call, agreed);
            }
            (Request::Halt { .. }, _) => {
                self.answer(call, Ok(()));
                return self.halt(None);
            }
            (Request::Stop { .. }, _) => None,
            (Request::Play { .. }, None) if self.is_quitting() => {
                return self.answer(call, Err(RpcError::failed("the editor is quitting")));
            }
            (Request::Play { hold: true, .. }, _) => Some(Pace::Held),
            (Request::Play { .. }, _) | (Request::Resume { .. }, Some(_)) => Some(Pace::RUNNING),
            (Request::Pause { frame, .. }, Some(pace)) => Some(pace.pausing(now, frame)),
            (Request::Step { frames, to, .. }, Some(pace)) => Some(pace.stepping(now, frames, to)),
            (Request::Pause { .. } | Request::Resume { .. } | Request::Step { .. }, None) => {
                return self.answer(call, Err(RpcError::failed("it is not in Play")));
            }
            _ => {
                let unknown = RpcError::new(RpcError::NO_METHOD, "unknown request");
                return self.answer(call, Err(unknown));
            }
        };
        self.answer(call, Ok(()));
        match (pace, self.is_playing()) {
            (Some(pace), true) => self.set_pace(pace, None),
            (Some(pace), false) => self.enter(pace, None),
            (None, true) => drop(self.leave(&[], None)),
            (None, false) => self.publish(None),
        }
    }

    fn is_quitting(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.quit_at.is_some())
    }

    fn prepare_to_quit(&mut self, save: bool) -> Result<(), RpcError> {
        if self.is_quitting() {
            return Ok(());
        }
        if save && self.on_quit.is_some() {
            self.leave(&[], None);
        }
        let prepare = self.on_quit.as_mut().ok_or_else(|| RpcError::no_method("quit"))?;
        let prepared = Fault::catch("preparing to quit", || prepare(&mut self.world, save));
        prepared.map_err(RpcError::failed)?.map_err(RpcError::failed)?;
        self.set_unsaved(self.unsaved && !save);
        if let Some(link) = &mut self.link {
            link.quit_at = Some(Instant::now() + QUIT_DELAY);
        }
        Ok(())
    }

    pub(super) fn answer(&mut self, call: Call, result: Result<(), RpcError>) {
        self.with_bridge(|bridge| bridge.answer(call, result));
    }
}

/// Reporting and leading. Without a link these do nothing.
impl<E: Engine> PlayController<E> {
    /// Whether the user has just pressed Play, and the node may yet ask for a hold.
    pub(super) fn may_be_held(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.hold_window_ends.is_some())
    }

    pub(super) fn publish(&mut self, by: Option<By>) {
        let reason = self.session().and_then(|session| session.fault()).map(Fault::reason);
        self.announce(self.editor_state(), by, reason);
    }

    pub(super) fn announce(&mut self, state: EditorState, by: Option<By>, reason: Option<String>) {
        let mut report = self.state_report(state);
        let now = (state, self.frame_number());
        let Some(link) = &mut self.link else { return };
        (report.by, report.reason) = (by, reason);
        link.bridge.set_state(report);
        let leads = by.is_some() && !link.solo && link.bridge.is_attached();
        link.hold_window_ends =
            (leads && state == EditorState::Entering).then(|| Instant::now() + HOLD_WINDOW);
        let before = std::mem::replace(&mut link.sent, now);
        if before.0 != state || (state == EditorState::Paused && before != now) {
            self.emit(PlayEvent::Reported(now.0, now.1));
        }
    }

    pub(super) fn with_bridge(&mut self, call: impl FnOnce(&mut Bridge)) {
        if let Some(link) = &mut self.link {
            call(&mut link.bridge);
        }
    }

    pub(super) fn lead_step(&mut self, frames: u64) {
        if let Some(link) = self.link.as_mut().filter(|link| !link.solo) {
            let mut lead = Lead::new(Action::Step);
            (lead.frames, lead.stepped) = (Some(frames), true);
            link.bridge.lead(&lead);
        }
    }

    fn state_report(&self, state: EditorState) -> StateReport {
        let mut report = StateReport::new(state);
        (report.frame, report.unsaved) = (Some(self.frame_number()), Some(self.unsaved));
        report
    }

    fn editor_state(&self) -> EditorState {
        match self.session().map(|session| session.pace) {
            None => EditorState::Editing,
            Some(Pace::Running { .. }) => EditorState::Playing,
            Some(Pace::Paused { .. }) => EditorState::Paused,
            Some(Pace::Held) => EditorState::Held,
            Some(Pace::Halted { .. }) => EditorState::Exiting,
        }
    }

    fn frame_number(&self) -> u64 {
        self.session().map_or(0, |session| session.frame.number)
    }
}
