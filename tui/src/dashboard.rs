use std::io;
use std::thread;
use std::time::Duration;

use crate::app::App;
use crate::model::Clock;
use crate::terminal::Terminal;
use crate::{Command, Feed, Options, Update};

/// A dashboard that is ready to take over the terminal.
#[derive(Debug)]
pub struct Dashboard {
    options: Options,
    feed: Feed,
}

impl Dashboard {
    /// A dashboard that has heard nothing yet.
    pub fn new(options: Options) -> Self {
        Self { options, feed: Feed::new() }
    }

    /// Where to send what it should show.
    pub fn feed(&self) -> Feed {
        self.feed.clone()
    }

    /// Runs until the user closes it, the feed is closed, or a signal asks the process to end.
    ///
    /// `commands` is called on this thread, and must not block. The terminal is restored on
    /// every way out, and before the message of a panic on any thread is printed.
    pub fn run(self, mut commands: impl FnMut(Command)) -> io::Result<()> {
        let mut terminal = Terminal::open(self.feed())?;
        let mut app = App::new(self.options.clone(), Clock::now());
        let mut changed = true;
        loop {
            if changed {
                terminal.show(|buffer| app.draw(buffer))?;
                thread::sleep(FRAME);
            }
            let batch = self.feed.take(TICK);
            if terminal.was_restored() {
                return Err(io::Error::other("another thread panicked"));
            }
            if batch.closed || terminal.was_signalled() {
                return Ok(());
            }
            changed = app.tick(Clock::now()) | !batch.is_empty();
            app.model.logs.dropped += batch.logs_dropped;
            app.receive(batch.updates.into_iter().chain(batch.logs.into_iter().map(Update::Event)));
            app.handle_all(batch.inputs);
            for command in app.take_commands() {
                commands(command);
            }
            if app.closed {
                return Ok(());
            }
        }
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        self.feed.close();
    }
}

/// The least time between two pictures, however fast updates come.
const FRAME: Duration = Duration::from_millis(25);
/// How often the clock and signals are looked at while nothing arrives.
const TICK: Duration = Duration::from_millis(250);
