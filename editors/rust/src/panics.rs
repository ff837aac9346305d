//! Where panics happened. A caught panic has only its payload; the place is given to the hook.

use std::any::Any;
use std::backtrace::Backtrace;
use std::collections::VecDeque;
use std::panic::{self, PanicHookInfo};
use std::sync::{Mutex, Once};
use std::thread::{self, ThreadId};

use playsync_protocol::errors::{ErrorKind, PlayError};

use crate::lock;

/// Panics that nobody has asked about. The oldest is forgotten.
const PANICS_KEPT: usize = 32;

static RECENT: Mutex<VecDeque<Panic>> = Mutex::new(VecDeque::new());

struct Panic {
    thread: ThreadId,
    text: Option<String>,
    file: String,
    line: u32,
    backtrace: Backtrace,
}

/// Adds a hook that records panics, once. The hook that was there still runs.
pub(crate) fn install_hook() {
    static INSTALLED: Once = Once::new();
    // The hook cannot be changed by a thread that is panicking.
    if thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            record(info);
            previous(info);
        }));
    });
}

/// The message of a panic, unless its payload is of a custom type.
pub(crate) fn text(payload: &(dyn Any + Send)) -> Option<&str> {
    let literal = payload.downcast_ref::<&str>().copied();
    literal.or(payload.downcast_ref::<String>().map(String::as_str))
}

/// What a panic with this `text` is reported as.
pub(crate) fn message(text: Option<&str>) -> String {
    text.map_or("panicked".to_owned(), |text| format!("panicked: {text}"))
}

/// The file and line of the panic that was just caught with `payload`, and its callers.
///
/// It may have begun on another thread: thread pools pass panics on without calling the hook.
pub(crate) fn take_origin(payload: &(dyn Any + Send)) -> Option<((String, u32), Vec<String>)> {
    let mut recent = lock(&RECENT);
    let this_thread = thread::current().id();
    let alike =
        recent.iter().enumerate().filter(|(_, panic)| panic.text.as_deref() == text(payload));
    let (index, _) = alike.max_by_key(|(index, panic)| (panic.thread == this_thread, *index))?;
    let Panic { file, line, backtrace, .. } = recent.remove(index)?;
    drop(recent);
    Some(((file, line), callers(&backtrace)))
}

/// The panic that is unwinding this thread, if one is.
pub(crate) fn unwinding() -> Option<PlayError> {
    if !thread::panicking() {
        return None;
    }
    let recent = lock(&RECENT);
    let this_thread = thread::current().id();
    // A thread pool passes a panic on without calling the hook again.
    let panic = recent.iter().rfind(|panic| panic.thread == this_thread).or(recent.back());
    let Panic { text, file, line, backtrace, .. } = panic?;
    let mut error = PlayError::new(ErrorKind::Script, message(text.as_deref())).at(file, *line);
    error.stack = callers(backtrace);
    Some(error)
}

/// The frames below the panic that have a place, but for the standard library's and other crates'.
///
/// A backtrace has no stable form but its text: `N: FUNCTION`, and under it `at FILE:LINE:COLUMN`.
fn callers(backtrace: &Backtrace) -> Vec<String> {
    let text = backtrace.to_string();
    let lines = Vec::from_iter(text.lines().map(str::trim));
    let frames = lines.windows(2).filter_map(|pair| {
        let function = pair[0].split_once(": ").map_or(pair[0], |(_, function)| function);
        let place = pair[1].strip_prefix("at ")?.replace('\\', "/");
        let (rest, last) = place.rsplit_once(':')?;
        // Windows gives no column.
        let has_column = rest.ends_with(|letter: char| letter.is_ascii_digit());
        let place = if has_column { rest.to_owned() } else { format!("{rest}:{last}") };
        let is_foreign =
            ["/rustc/", "/rustlib/", "/registry/src/"].iter().any(|part| place.contains(part));
        let is_own = function.trim_start_matches('<').starts_with("playsync_editor::");
        (!is_foreign && !is_own)
            .then(|| format!("{} in {function}", place.trim_start_matches("./")))
    });
    frames.skip_while(|frame| frame.contains("src/panics.rs:")).collect()
}

fn record(info: &PanicHookInfo) {
    let Some(location) = info.location() else { return };
    let mut recent = lock(&RECENT);
    if recent.len() == PANICS_KEPT {
        recent.pop_front();
    }
    recent.push_back(Panic {
        thread: thread::current().id(),
        text: text(info.payload()).map(str::to_owned),
        file: location.file().to_owned(),
        line: location.line(),
        // Names are looked up only if somebody asks about this panic.
        backtrace: Backtrace::force_capture(),
    });
}
