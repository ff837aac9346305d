use std::io::{self, IsTerminal, Write};
use std::panic;

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

/// The terminal, in raw mode until this is dropped or a signal ends the process.
pub(super) struct Terminal(());

impl Terminal {
    /// `None` unless a user is at both ends.
    pub(super) fn open() -> io::Result<Option<Self>> {
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() || is_in_background() {
            return Ok(None);
        }
        #[cfg(unix)]
        restore_on_signals()?;
        enable_raw_mode()?;
        leave_raw_mode_for_panics();
        Ok(Some(Self(())))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

pub(super) fn restore() {
    // Both fail only when the terminal is gone.
    let _ = disable_raw_mode();
    let _ = writeln!(io::stderr());
}

/// In raw mode the lines of a panic's message would not begin at the left edge.
fn leave_raw_mode_for_panics() {
    let print_message = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let _ = disable_raw_mode();
        print_message(info);
        let _ = enable_raw_mode();
    }));
}

/// Whether the shell ran this with `&`, so that touching the terminal would suspend it.
pub(super) fn is_in_background() -> bool {
    #[cfg(unix)]
    return rustix::termios::tcgetpgrp(io::stdin())
        .is_ok_and(|foreground| foreground != rustix::process::getpgrp());
    #[cfg(not(unix))]
    false
}

#[cfg(unix)]
fn restore_on_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let watch = move || {
        for signal in &mut signals {
            restore();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().name("signals".to_owned()).spawn(watch).map(drop)
}
