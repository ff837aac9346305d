use std::net::IpAddr;
use std::panic::Location;
use std::sync::{Arc, Mutex, Weak};

use playsync_protocol::api::Notice;
use playsync_protocol::errors::{ErrorKind, PlayError, Verdict};
use playsync_protocol::limits;
use serde::Serialize;
use serde_json::Value;

use super::shared::{Shared, State};
use super::watches::EXCUSE;
use super::{checks, json, watches};
use crate::lock;

/// How a game learns its part in a playtest, and reports its errors, values and verdict.
///
/// It comes from a [`Bridge`](crate::Bridge::reporter), a
/// [`PlayController`](crate::PlayController::reporter) or a [`Setup`](crate::Setup::reporter).
/// The default one does nothing, which suits a shipped game. It works from any thread, and no
/// method needs the node to answer. A new verdict or script error has left the process when its
/// call returns, so the game may exit at once.
#[derive(Debug, Clone, Default)]
pub struct Reporter(Arc<Mutex<Weak<Shared>>>);

impl Reporter {
    /// Its role, such as `server`.
    pub fn role(&self) -> Option<String> {
        self.read(|state| state.hello.profile.role.clone())
    }

    /// Which instance of its `playsync.toml` entry it is, from 1.
    pub fn index(&self) -> u32 {
        self.read(|state| state.number.0).unwrap_or(1)
    }

    /// How many instances that entry has.
    pub fn count(&self) -> u32 {
        self.read(|state| state.number.1).unwrap_or(1)
    }

    /// How many take part in this play, the server included.
    pub fn players(&self) -> u32 {
        self.read(|state| state.playtest.players).unwrap_or(1)
    }

    /// An address at which this machine reaches the session's server, if it has exactly one.
    pub fn server_address(&self) -> Option<IpAddr> {
        self.read(|state| Some(state.playtest.server?.address))
    }

    /// The port of that server, once it is known. That may be in the middle of a play.
    pub fn server_port(&self) -> Option<u16> {
        self.read(|state| state.playtest.server?.port)
    }

    /// An address at which this game reaches the server of this name.
    pub fn address_of(&self, server: &str) -> Option<IpAddr> {
        self.read(|state| Some(state.servers.get(server)?.address))
    }

    /// The port at which this game reaches the server of this name, once it is known.
    pub fn port_of(&self, server: &str) -> Option<u16> {
        self.read(|state| state.servers.get(server)?.port)
    }

    /// Reports an error that the game survives, at the caller's file and line.
    #[track_caller]
    pub fn error(&self, text: impl Into<String>) {
        let caller = Location::caller();
        let error = PlayError::new(ErrorKind::Logged, text.into());
        self.report(error.at(caller.file(), caller.line()));
    }

    /// Reports an error of any kind and place, such as one from a scripting language.
    ///
    /// The first occurrence is sent at once. Repeats are counted, and sent twice a second.
    pub fn report(&self, error: PlayError) {
        let fails = error.kind != ErrorKind::Logged;
        if let Some(shared) = self.bridge()
            && shared.update(|state| state.report_error(error))
            && fails
        {
            shared.hand_over();
        }
    }

    /// Says that this play has passed. `text` may be empty.
    pub fn succeed(&self, text: impl Into<String>) {
        self.give_verdict(true, text.into());
    }

    /// Says that this play has failed, and why. The first failure stands.
    pub fn fail(&self, text: impl Into<String>) {
        self.give_verdict(false, text.into());
    }

    /// Shows `value` beside that of the other games, until the next play. It is never judged.
    ///
    /// Without a node, and outside a play, `value` is not even serialized.
    pub fn watch(&self, key: &str, value: impl Serialize) {
        let Some(shared) = self.listener() else { return };
        let excuse = |error| Value::from(format!("{EXCUSE}{error}")).to_string().into_bytes();
        let json = json::to_vec(&value, watches::VALUE_BYTES).unwrap_or_else(excuse);
        queue(&shared, |state| state.watches.set(key, json));
    }

    /// Says that every game which checks `key` on `tick` must have `value`. The first tick on
    /// which two differ is a desync. `tick` is the game's own number for that moment, and
    /// checking it again corrects it.
    ///
    /// Without a node, and outside a play, `value` is not even serialized.
    pub fn check(&self, key: &str, tick: u64, value: impl Serialize) {
        self.check_within(key, tick, value, 0.0);
    }

    /// Like [`check`](Self::check), but numbers that lie up to `tolerance` apart count as equal.
    pub fn check_within(&self, key: &str, tick: u64, value: impl Serialize, tolerance: f64) {
        let Some(shared) = self.listener() else { return };
        let json = json::to_vec_or_hash(&value, checks::VALUE_BYTES);
        queue(&shared, |state| match json {
            _ if key.len() > limits::NAME_BYTES => {
                let why = format_args!("shorten the key to {} bytes", limits::NAME_BYTES);
                state.checks.refuse(key, &why)
            }
            _ if !(0.0..f64::INFINITY).contains(&tolerance) => {
                state.checks.refuse(key, &"a tolerance is a finite number from 0")
            }
            Err(error) => state.checks.refuse(key, &error),
            Ok(json) => {
                state.checks.push(key, tick, &json, tolerance);
                None
            }
        });
    }

    /// Makes this reporter and all its clones speak through that bridge.
    pub(super) fn connect(&self, shared: &Arc<Shared>) {
        *lock(&self.0) = Arc::downgrade(shared);
    }

    fn give_verdict(&self, passed: bool, text: String) {
        if let Some(shared) = self.bridge()
            && shared.update(|state| state.give_verdict(Verdict::new(passed, text)))
        {
            shared.hand_over();
        }
    }

    fn read<T>(&self, read: impl FnOnce(&State) -> Option<T>) -> Option<T> {
        read(&self.bridge()?.lock())
    }

    /// The bridge, if a value would reach a node.
    fn listener(&self) -> Option<Arc<Shared>> {
        self.bridge().filter(|shared| shared.lock().takes_values())
    }

    fn bridge(&self) -> Option<Arc<Shared>> {
        lock(&self.0).upgrade()
    }
}

/// Queues a value, logs the warning that `add` returns, and wakes the writer only if it must.
fn queue(shared: &Shared, add: impl FnOnce(&mut State) -> Option<String>) {
    let mut state = shared.lock();
    let due = state.values_due();
    if let Some(text) = add(&mut state) {
        let warning = Notice::Log { level: "warning".to_owned(), text };
        state.outbox.push_log(warning.to_message().to_line());
    } else if state.values_due() == due {
        return;
    }
    drop(state);
    shared.notify();
}
