//! An editor's connection to its node.

mod checks;
mod connection;
mod json;
mod options;
mod orders;
mod outbox;
mod play_record;
mod reporter;
mod shared;
mod watches;

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use playsync_protocol::api::{
    Capability, Lead, Message, Notice, Request, RpcError, StateReport, Welcome,
};
use playsync_protocol::errors::{ErrorKind, PlayError};
use playsync_protocol::report::Report;
use playsync_protocol::{EditorState, limits, text};
use serde_json::{Value, json};

pub use self::options::{Options, StartError};
pub(crate) use self::orders::Asker;
pub use self::orders::DriveCall;
pub use self::reporter::Reporter;
use self::shared::{Closing, INBOX_EVENTS, Shared};
use crate::panics;

const FRAME_INTERVAL: Duration = Duration::from_millis(100);
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(500);

/// Connects an editor to the node on its machine.
///
/// Only [`wait`](Self::wait) waits for the node: files and sockets belong to the bridge's own
/// threads, which attach whenever a node is there. Call [`poll`](Self::poll) from
/// the frame loop. Dropping the bridge says goodbye, which takes half a second at most.
pub struct Bridge {
    shared: Arc<Shared>,
    /// The last state that was queued, and when.
    sent: (StateReport, Instant),
    /// Whether the editor takes `drive` requests.
    pub(crate) has_driver: bool,
}

/// Something that the editor should know or do.
#[derive(Debug)]
#[non_exhaustive]
pub enum BridgeEvent {
    /// The node asks for something. [`Bridge::answer`] it, then report the state.
    Call(Call),
    /// The node wants to give the game input, or to look at it. It comes only if the profile's
    /// `can` has `Capability::Drive`.
    Drive(DriveCall),
    /// A node accepted the editor.
    Attached(Welcome),
    /// There is no node, for this reason. It comes again only if the reason changes.
    Detached(String),
    /// The node refused a [`Bridge::lead`] or a notification, for this reason.
    Refused(String),
    /// A line for the editor's own console, such as who paused the session and why. It comes
    /// only if the profile's `can` has `Capability::Notice`. Do not send it back as a log.
    Notice(String),
}

/// A request that awaits its answer.
#[derive(Debug)]
#[must_use = "the node takes an editor that does not answer for frozen"]
pub struct Call {
    /// What is asked.
    pub request: Request,
    id: Value,
    connection: u64,
}

impl Bridge {
    /// Starts looking for a node, on behalf of an editor that is in `state`.
    pub fn start(mut options: Options, mut state: StateReport) -> Result<Self, StartError> {
        options.check()?;
        panics::install_hook();
        let shared = Arc::<Shared>::default();
        state.by = None;
        let can = &mut options.profile.can;
        let has_driver = can.contains(&Capability::Drive);
        can.push(Capability::Setup);
        can.extend((!has_driver).then_some(Capability::Drive));
        shared.update(|shared| {
            if state.state != EditorState::Editing {
                shared.play.begin_next();
            }
            state.play = shared.play.number;
            shared.hello.profile = options.profile;
            shared.hello.state = state.clone();
            shared.number = (options.index, options.count);
            shared.playtest = options.playtest;
            shared.next_playtest = options.playtest;
        });
        if let Some(home) = options.home {
            let shared = Arc::clone(&shared);
            let thread = thread::Builder::new().name("playsync bridge".to_owned());
            thread.spawn(move || connection::keep_attached(&shared, &home))?;
        } else {
            let reason = "there is no home folder to find a node in; set PLAYSYNC_HOME";
            shared.deliver(BridgeEvent::Detached(reason.to_owned()));
        }
        Ok(Self { shared, sent: (state, Instant::now()), has_driver })
    }

    /// Has `wake` called, on another thread, whenever there is something to poll.
    ///
    /// An editor that sleeps between frames uses this to act at once.
    pub fn on_wake(&mut self, wake: impl Fn() + Send + Sync + 'static) {
        self.shared.lock().wake = Some(Arc::new(wake));
    }

    /// The next event, if there is one. Answers `ping`, which proves that this thread runs, and
    /// gives the node the watched values that it asks for.
    pub fn poll(&mut self) -> Option<BridgeEvent> {
        if self.shared.lock().play.has_repeats_due(Instant::now()) {
            self.shared.update(|state| state.send_repeats());
        }
        loop {
            let mut state = self.shared.lock();
            if state.inbox.len() >= INBOX_EVENTS {
                self.shared.notify();
            }
            let event = state.inbox.pop_front()?;
            drop(state);
            match event {
                BridgeEvent::Call(call @ Call { request: Request::Ping { .. }, .. }) => {
                    self.answer(call, Ok(()));
                }
                BridgeEvent::Drive(call) => {
                    if let Some(call) = call.screen(&self.shared, self.has_driver) {
                        return Some(BridgeEvent::Drive(call));
                    }
                }
                event => return Some(event),
            }
        }
    }

    /// Blocks until there is something to poll, and says whether there is. It is for a game that
    /// must stand still, as after `halt`.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.shared.wait_for(timeout, |state| !state.inbox.is_empty())
    }

    /// Answers a request. An error's message is shown to users.
    pub fn answer(&mut self, call: Call, result: Result<(), RpcError>) {
        let response = Message::response(call.id, result.map(|()| json!({"ok": true})));
        self.shared.update(|state| {
            if state.connection == call.connection {
                state.send(&response);
            }
        });
    }

    /// Whether a node has accepted the editor, and is still there.
    pub fn is_attached(&self) -> bool {
        self.shared.lock().welcome.is_some()
    }

    /// Reports where the editor is. With `by` set to the user, the session follows.
    ///
    /// Without a node nobody follows, now or later. The bridge numbers the plays itself.
    pub fn set_state(&mut self, mut state: StateReport) {
        for text in [&mut state.reason, &mut state.scene, &mut state.revision].into_iter().flatten()
        {
            text::shorten(text, limits::TEXT_BYTES);
        }
        self.shared.update(|shared| {
            if state.state != shared.hello.state.state || state.state != EditorState::Playing {
                shared.send_repeats();
            }
            if begins_play(shared.hello.state.state, state.state) {
                shared.play.begin_next();
                (shared.watches, shared.checks) = Default::default();
                shared.playtest = shared.next_playtest;
            }
            if state.state != EditorState::Playing {
                shared.watches.stop_counting();
                // `editing` has no frame of the play that it ends.
                let frame = state.frame.filter(|_| state.state != EditorState::Editing);
                shared.send_values(frame.or(shared.hello.state.frame));
            }
            state.play = shared.play.number;
            shared.send(&Notice::State(state.clone()).to_message());
            let known = &mut shared.hello.state;
            state.by = None;
            state.ended = state.ended.or(known.ended.filter(|_| known.state == state.state));
            state.frame = state.frame.or(known.frame);
            state.unsaved = state.unsaved.or(known.unsaved);
            state.scene = state.scene.take().or(known.scene.take());
            state.revision = state.revision.take().or(known.revision.take());
            known.clone_from(&state);
        });
        self.sent = (state, Instant::now());
    }

    /// Reports the frame. At most ten a second are sent.
    ///
    /// Call it once for every frame that is drawn: the frame rate is the rate of these calls.
    pub fn set_frame(&mut self, frame: u64) {
        let (sent, at) = &self.sent;
        if sent.state == EditorState::Playing && self.shared.lock().count_frame() {
            self.shared.notify();
        }
        if sent.frame == Some(frame) || at.elapsed() < FRAME_INTERVAL {
            self.shared.lock().hello.state.frame = Some(frame);
            return;
        }
        let mut state = StateReport::new(sent.state);
        (state.frame, state.reason) = (Some(frame), sent.reason.clone());
        self.set_state(state);
    }

    /// Reports findings, which later nodes get too. Send leaks before the `editing` that ends a play.
    pub fn report(&mut self, mut report: Report) {
        for (key, count) in report.trim().into_iter().filter(|(_, count)| *count > 0) {
            self.log("warning", &format!("{count} entries of `{key}` did not fit in the report"));
        }
        let message = Notice::Report(report.clone()).to_message();
        self.shared.update(|state| {
            state.report.merge(report);
            state.send(&message);
        });
    }

    /// A handle with which the game reports errors, values and its verdict, from any thread.
    ///
    /// Report the state that begins a play first: the node forgets the last play's errors then.
    pub fn reporter(&self) -> Reporter {
        let reporter = Reporter::default();
        self.connect(&reporter);
        reporter
    }

    /// Gives the session a command. A user's step is led this way.
    pub fn lead(&mut self, lead: &Lead) {
        self.shared.update(|state| state.send(&Message::request("lead", "lead", lead)));
    }

    /// Sends a line of the console, at the level `debug`, `info`, `warning` or `error`.
    ///
    /// A mebibyte of lines can wait for the node. Older ones are dropped, and counted.
    /// An `error` during a play is [reported](Reporter::report) instead, and never dropped.
    pub fn log(&mut self, level: &str, line: &str) {
        if level == "error" && self.shared.lock().is_in_play() {
            let error = PlayError::new(ErrorKind::Logged, line);
            self.shared.update(|state| state.report_error(error));
            return;
        }
        let mut text = line.to_owned();
        text::shorten(&mut text, limits::TEXT_BYTES);
        let line = Notice::Log { level: format!("{level:.16}"), text }.to_message().to_line();
        self.shared.update(|state| state.outbox.push_log(line));
    }

    /// Whether its user's actions can move a session.
    pub(crate) fn can_lead(&self) -> bool {
        self.shared.lock().welcome.as_ref().is_some_and(|welcome| welcome.never_leads.is_none())
    }

    /// Makes `call` the next event again.
    pub(crate) fn put_back(&mut self, call: Call) {
        self.shared.lock().inbox.push_front(BridgeEvent::Call(call));
    }

    pub(crate) fn connect(&self, reporter: &Reporter) {
        reporter.connect(&self.shared);
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let closing = if thread::panicking() { Closing::Silently } else { Closing::Goodbye };
        self.shared.update(|state| {
            if let Some(panic) = panics::unwinding().filter(|_| state.is_in_play()) {
                state.report_error(panic);
            }
            state.send_repeats();
            state.send_values(state.hello.state.frame);
            (state.closing, state.wake) = (Some(closing), None);
        });
        self.shared.wait_for(GOODBYE_TIMEOUT, |state| state.socket.is_none());
        self.shared.update(|state| state.hang_up());
    }
}

impl fmt::Debug for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bridge").field("attached", &self.is_attached()).finish_non_exhaustive()
    }
}

fn begins_play(from: EditorState, to: EditorState) -> bool {
    let is_out = |state| matches!(state, EditorState::Editing | EditorState::Exiting);
    is_out(from) && !is_out(to)
}
