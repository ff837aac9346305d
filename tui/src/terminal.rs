//! Takes over the terminal, and gives it back whatever happens.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{panic, thread};

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event as Input, MouseEvent, MouseEventKind,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use signal_hook::consts::TERM_SIGNALS;

use crate::Feed;

pub(crate) struct Terminal {
    /// Its destructor prints, and so panics, when the terminal has been hung up.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    shown: Buffer,
    signalled: Arc<AtomicBool>,
    taken: Arc<AtomicBool>,
}

impl Terminal {
    /// Enters the alternate screen, and sends the user's input to `feed`.
    pub(crate) fn open(feed: Feed) -> io::Result<Self> {
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let terminal = Self {
            screen: ManuallyDrop::new(ratatui::Terminal::new(backend)?),
            shown: Buffer::default(),
            signalled: catch_signals()?,
            taken: Arc::new(AtomicBool::new(true)),
        };
        terminal.restore_on_panic(feed.clone());
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture)?;
        // Pasted text must not press keys. Old Windows consoles lack this mode.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        thread::Builder::new().name("input".to_owned()).spawn(move || read_input(&feed))?;
        Ok(terminal)
    }

    /// Shows what `draw` paints, and writes nothing if that is on the screen already.
    pub(crate) fn show(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        self.screen.autoresize()?;
        let mut picture = Buffer::empty(self.screen.get_frame().area());
        draw(&mut picture);
        if picture == self.shown || self.was_restored() {
            return Ok(());
        }
        self.screen.draw(|frame| {
            // The size may have changed again; that event is on its way.
            if frame.area() == picture.area {
                frame.buffer_mut().clone_from(&picture);
            }
            self.shown.clone_from(frame.buffer_mut());
        })?;
        Ok(())
    }

    pub(crate) fn was_signalled(&self) -> bool {
        self.signalled.load(Ordering::SeqCst)
    }

    /// Whether a panic on another thread has given the terminal back.
    pub(crate) fn was_restored(&self) -> bool {
        !self.taken.load(Ordering::SeqCst)
    }

    fn restore_on_panic(&self, feed: Feed) {
        let taken = self.taken.clone();
        let print_message = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            restore(&taken);
            print_message(info);
            feed.close();
        }));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore(&self.taken);
    }
}

/// Every step is tried, because a terminal that has gone away fails some of them.
fn restore(taken: &AtomicBool) {
    if taken.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), DisableMouseCapture);
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

fn catch_signals() -> io::Result<Arc<AtomicBool>> {
    let signalled = Arc::default();
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register(signal, Arc::clone(&signalled))?;
    }
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&signalled))?;
    Ok(signalled)
}

fn read_input(feed: &Feed) {
    let next = || event::poll(Duration::from_millis(250))?.then(event::read).transpose();
    while !feed.is_closed() {
        match next() {
            Ok(None | Some(Input::Mouse(MouseEvent { kind: MouseEventKind::Moved, .. }))) => {}
            Ok(Some(input)) => _ = feed.send_input(input),
            Err(_) => feed.close(),
        }
    }
}
