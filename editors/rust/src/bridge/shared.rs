use std::collections::{BTreeMap, VecDeque};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use playsync_protocol::EditorState;
use playsync_protocol::api::{Hello, Message, Notice, Playtest, Server, Welcome};
use playsync_protocol::errors::{PlayError, Verdict};
use playsync_protocol::report::Report;

use super::BridgeEvent;
use super::checks::PendingChecks;
use super::outbox::Outbox;
use super::play_record::PlayRecord;
use super::watches::Watches;

/// Events that the editor has not polled. At the bound the bridge stops reading.
pub(super) const INBOX_EVENTS: usize = 256;
/// How long checks are kept for a node that has gone, in case it comes back.
const RECONNECT: Duration = Duration::from_secs(5);
const HANDOVER: Duration = Duration::from_millis(250);

/// What the editor's thread and the bridge's threads share. Nobody does I/O under the lock.
#[derive(Default)]
pub(super) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    /// Who the editor is and where it is now, for the next connection.
    pub(super) hello: Hello,
    pub(super) report: Report,
    pub(super) play: PlayRecord,
    pub(super) watches: Watches,
    pub(super) checks: PendingChecks,
    /// `index` and `count`, from its launch.
    pub(super) number: (Option<u32>, Option<u32>),
    /// That of the latest play, and that of the next one if its user starts it.
    pub(super) playtest: Playtest,
    pub(super) next_playtest: Playtest,
    pub(super) servers: BTreeMap<String, Server>,
    pub(super) inbox: VecDeque<BridgeEvent>,
    pub(super) outbox: Outbox,
    pub(super) socket: Option<Arc<TcpStream>>,
    writer: Writer,
    /// When the last node was lost.
    lost_at: Option<Instant>,
    /// Counts connections, so that no answer goes to a node that didn't ask.
    pub(super) connection: u64,
    pub(super) welcome: Option<Welcome>,
    pub(super) wake: Option<Arc<dyn Fn() + Send + Sync>>,
    /// Set when the bridge is dropped.
    pub(super) closing: Option<Closing>,
}

/// What the thread that writes to the socket is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Writer {
    #[default]
    Idle,
    Writing,
    /// It has been waited for in vain.
    Stuck,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Closing {
    Goodbye,
    /// The editor is panicking, and should be shown as crashed.
    Silently,
}

impl Shared {
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        crate::lock(&self.state)
    }

    /// Changes the state, and wakes the threads that wait for it.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.lock());
        self.notify();
        result
    }

    pub(super) fn notify(&self) {
        self.changed.notify_all();
    }

    /// Waits for lines to write, and returns them. `None` means that the connection is to end.
    pub(super) fn next_batch(&self) -> Option<String> {
        let mut state = self.lock();
        state.writer = Writer::Idle;
        self.notify();
        loop {
            let now = Instant::now();
            state.socket.as_ref()?;
            state.send_due_values(now);
            state.socket.as_ref()?;
            let batch = state.outbox.next_batch();
            if batch.is_some() || state.closing.is_some() {
                state.writer = Writer::Writing;
                return batch;
            }
            let timeout = state.values_due().map_or(Duration::MAX, |due| due.duration_since(now));
            let waited = self.changed.wait_timeout(state, timeout);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Returns whether the condition came true in time.
    pub(super) fn wait_for(&self, timeout: Duration, until: impl Fn(&State) -> bool) -> bool {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |state| !until(state));
        until(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    /// Gives the writer a moment to pass on what is queued, which then outlives the process.
    pub(super) fn hand_over(&self) {
        let is_settled = |state: &State| match state.writer {
            _ if state.socket.is_none() => true,
            Writer::Idle => !state.outbox.has_urgent(),
            Writer::Writing => false,
            Writer::Stuck => true,
        };
        if !self.wait_for(HANDOVER, is_settled) {
            self.lock().writer = Writer::Stuck;
        }
    }

    /// Hands an event to the editor, waiting for room.
    pub(super) fn deliver(&self, event: BridgeEvent) {
        let is_full =
            |state: &mut State| state.inbox.len() >= INBOX_EVENTS && state.closing.is_none();
        let waited = self.changed.wait_while(self.lock(), is_full);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        if state.closing.is_some() {
            return;
        }
        state.inbox.push_back(event);
        let wake = state.wake.clone();
        drop(state);
        self.notify();
        wake.inspect(|wake| wake());
    }
}

impl State {
    /// Queues a message for the present connection, if there is one.
    pub(super) fn send(&mut self, message: &Message) {
        if self.socket.is_some() {
            self.send_line(&message.to_line());
        }
    }

    fn send_line(&mut self, line: &str) {
        if self.socket.is_some() && self.outbox.push(line).is_err() {
            // The next connection starts from the present state, so nothing is missed.
            self.hang_up();
        }
    }

    pub(super) fn send_all(&mut self, notices: impl IntoIterator<Item = Notice>) {
        for notice in notices {
            self.send(&notice.to_message());
        }
    }

    /// Returns whether the error was news.
    pub(super) fn report_error(&mut self, error: PlayError) -> bool {
        let can_be_sent = self.socket.is_some() && self.outbox.has_room();
        let first = self.play.add_error(error, can_be_sent, Instant::now());
        first.inspect(|notice| self.send(&notice.to_message())).is_some()
    }

    /// Returns whether the verdict was news.
    pub(super) fn give_verdict(&mut self, verdict: Verdict) -> bool {
        let Some(changed) = self.play.add_verdict(verdict) else { return false };
        // Checks go first, so that a verdict cannot end a run ahead of its desync.
        self.send_checks();
        self.send(&changed.to_message());
        true
    }

    pub(super) fn send_repeats(&mut self) {
        let repeats = self.play.take_repeats();
        self.send_all(repeats);
    }

    /// Whether a watch or a check has anybody to go to, now or after a reconnect.
    pub(super) fn takes_values(&self) -> bool {
        let may_return = || self.lost_at.is_some_and(|at| at.elapsed() < RECONNECT);
        self.is_in_play() && (self.socket.is_some() || may_return())
    }

    /// Returns whether a frame rate has become due.
    pub(super) fn count_frame(&mut self) -> bool {
        self.socket.is_some() && self.is_in_play() && self.watches.count_frame(Instant::now())
    }

    /// When the next values or checks are to be sent.
    pub(super) fn values_due(&self) -> Option<Instant> {
        self.watches.due().into_iter().chain(self.checks.due()).min()
    }

    /// Sends all checks, and the watched values as those of `frame`.
    pub(super) fn send_values(&mut self, frame: Option<u64>) {
        self.send_checks();
        if self.socket.is_some()
            && self.is_in_play()
            && let Some(line) = self.watches.take_line(frame)
        {
            self.send_line(&line);
        }
    }

    fn send_checks(&mut self) {
        if self.socket.is_some()
            && let Some(line) = self.checks.take_line()
        {
            self.send_line(&line);
        }
    }

    fn send_due_values(&mut self, now: Instant) {
        let is_due = |due: Option<Instant>| due.is_some_and(|due| due <= now);
        let checks = is_due(self.checks.due()).then(|| self.checks.take_line());
        let frame = self.hello.state.frame.filter(|_| self.is_in_play());
        let values = is_due(self.watches.due()).then(|| self.watches.take_line(frame));
        for line in checks.into_iter().chain(values).flatten() {
            self.send_line(&line);
        }
    }

    /// Whether a play has begun, and has not ended yet.
    pub(super) fn is_in_play(&self) -> bool {
        self.hello.state.state != EditorState::Editing
    }

    pub(super) fn hang_up(&mut self) {
        if let Some(socket) = self.socket.take() {
            // It fails only if the other side has hung up first.
            let _ = socket.shutdown(Shutdown::Both);
        }
        if self.welcome.take().is_some() {
            self.lost_at = Some(Instant::now());
        }
        self.watches.stop_counting();
        self.outbox.clear_urgent();
        // The next node says what is wanted then; these may have been superseded.
        self.inbox.retain(|event| !matches!(event, BridgeEvent::Call(_) | BridgeEvent::Drive(_)));
    }
}
