//! Progress on standard error: a spinner in a terminal, and plain lines in a log.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use playsync_node::supervisor::api::{CallProgress, Waiting};
use playsync_protocol::joins::JoinStatus;
use playsync_protocol::text::printable;

use crate::cli::Context;

/// Dropping it clears its line.
pub(crate) struct Spinner {
    bar: Option<ProgressBar>,
    is_silent: bool,
    /// What was last written, without a terminal.
    written: Vec<String>,
}

impl Spinner {
    pub(crate) fn new(context: &Context) -> Self {
        let bar = io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
            let style = style.expect("the template is valid").tick_chars(r"-\|/ ");
            let bar = ProgressBar::new_spinner().with_style(style);
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        Self { bar, is_silent: context.json, written: Vec::new() }
    }

    pub(crate) fn show(&mut self, progress: &CallProgress) {
        let line: Vec<_> = progress.editors.iter().map(Waiting::to_string).collect();
        // A countdown would fill a log.
        let steady = |editor: &Waiting| Waiting { kill_in_s: None, ..editor.clone() }.to_string();
        self.update(line.join(", "), progress.editors.iter().map(steady).collect());
    }

    /// Shows a `stage`, and in a terminal its changing `detail`.
    pub(crate) fn say(&mut self, stage: &str, detail: &str) {
        self.update(printable(&format!("{stage} {detail}")).into_owned(), vec![stage.to_owned()]);
    }

    /// Shows a transfer. A log gets a line for each quarter of it.
    pub(crate) fn show_join(&mut self, join: &JoinStatus) {
        let line = match join.percent {
            Some(percent) => {
                join.message.replace(&format!(" {percent}%"), &format!(" {}%", percent / 25 * 25))
            }
            None => join.message.clone(),
        };
        self.update(printable(&join.message).into_owned(), vec![line]);
    }

    /// Writes a line that stays.
    pub(crate) fn announce(&self, line: &str) {
        let write = || drop(writeln!(io::stderr(), "{}", printable(line)));
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn update(&mut self, live: String, lines: Vec<String>) {
        if let Some(bar) = &self.bar {
            bar.set_message(live);
        } else if !self.is_silent {
            for line in lines.iter().filter(|line| !self.written.contains(line)) {
                let _ = writeln!(io::stderr(), "{}", printable(line));
            }
            self.written = lines;
        }
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
