//! A real terminal, by way of tmux.

use std::process::Command;

use super::{Host, Process, wait};

/// A shell in a tmux window on one host. Tests that use it are `#[ignore = "needs tmux"]`.
pub(crate) struct Terminal {
    server: String,
}

impl Host {
    /// Opens a terminal, and types `line` at the prompt of its shell, where `playsync` is on the path.
    #[track_caller]
    pub(crate) fn terminal(&self, columns: u16, rows: u16, line: &str) -> Terminal {
        let terminal = Terminal { server: format!("lab{:x}", fastrand::u64(..)) };
        let mut tmux = self.command("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-L", &terminal.server, "new-session", "-d"]);
        tmux.args(["-x", &columns.to_string(), "-y", &rows.to_string()]);
        tmux.args(["env", "PS1=$ ", "sh"]).env("LC_ALL", "C.UTF-8").env_remove("NO_COLOR");
        Process::run("tmux", &mut tmux).expect_code(0);
        terminal.wait_text("$");
        terminal.type_text(line);
        terminal.press(&["Enter"]);
        terminal
    }
}

impl Terminal {
    /// The text on the screen.
    #[track_caller]
    pub(crate) fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    /// Presses keys, by tmux's names for them: `q`, `Enter`, `Down`, `C-c`.
    #[track_caller]
    pub(crate) fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys", "--"], keys].concat());
    }

    #[track_caller]
    pub(crate) fn type_text(&self, text: &str) {
        self.tmux(&["send-keys", "-l", "--", text]);
    }

    #[track_caller]
    pub(crate) fn resize(&self, columns: u16, rows: u16) {
        self.tmux(&["resize-window", "-x", &columns.to_string(), "-y", &rows.to_string()]);
    }

    /// Waits for a screen of which `condition` holds, and returns it.
    #[track_caller]
    pub(crate) fn wait_screen(
        &self,
        what: &str,
        mut condition: impl FnMut(&str) -> bool,
    ) -> String {
        wait(what, || {
            let screen = self.screen();
            if condition(&screen) { Ok(screen) } else { Err(screen) }
        })
    }

    #[track_caller]
    pub(crate) fn wait_text(&self, text: &str) -> String {
        self.wait_row(&[text])
    }

    /// Waits until one row of the screen holds all of `words`, and returns the screen.
    #[track_caller]
    pub(crate) fn wait_row(&self, words: &[&str]) -> String {
        self.wait_screen(&format!("a row with {words:?}"), |screen| {
            screen.lines().any(|row| words.iter().all(|word| row.contains(word)))
        })
    }

    /// Runs any tmux command on this terminal, and returns its output.
    #[track_caller]
    pub(crate) fn tmux(&self, args: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        Process::run("tmux", tmux.args(["-u", "-L", &self.server]).args(args)).expect_code(0).stdout
    }
}
