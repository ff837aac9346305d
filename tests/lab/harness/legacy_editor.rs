//! The C# stand-in for an editor that runs the legacy script.

use std::process::Command;
use std::sync::LazyLock;

use super::{Action, EditorState, Host, Process, wait};

/// `tests/legacy/LegacyEditor.cs`, running. Tests that use it are `#[ignore = "needs Mono"]`.
pub(crate) struct LegacyEditor {
    name: String,
    process: Process,
}

static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/legacy/LegacyEditor.cs");
    let program = std::env::temp_dir().join("LegacyEditor.exe").display().to_string();
    let args = ["-warnaserror", &format!("-out:{program}"), source];
    Process::run("mcs", Command::new("mcs").args(args)).expect_code(0);
    program
});

impl Host {
    /// Opens a legacy editor. The flags are `--no-enter`, `--no-exit`, `--load MS` and `--port N`.
    #[track_caller]
    pub(crate) fn legacy_editor(&self, name: &str, flags: &[&str]) -> LegacyEditor {
        let mut mono = self.command("mono");
        mono.args([&PROGRAM, name]).args(flags);
        let process = Process::start(&self.label(&["legacy", name]), &mut mono);
        process.wait_line("listening");
        LegacyEditor { name: name.to_owned(), process }
    }
}

impl LegacyEditor {
    /// Presses Play or Stop.
    #[track_caller]
    pub(crate) fn press(&self, action: Action) {
        self.process.send(&action.to_string());
    }

    pub(crate) fn state(&self) -> EditorState {
        match self.lines("state ").last().map(String::as_str) {
            Some("playing") => EditorState::Playing,
            _ => EditorState::Editing,
        }
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, state: EditorState) {
        wait(&format!("the legacy editor {} to be {state}", self.name), || {
            if self.state() == state { Ok(()) } else { Err(self.process.stdout()) }
        });
    }

    /// The datagrams that it has sent, one for each change of state.
    pub(crate) fn sent(&self) -> Vec<String> {
        self.lines("sent ")
    }

    /// The datagrams that it has heard from other names.
    pub(crate) fn heard(&self) -> Vec<String> {
        self.lines("heard ")
    }

    fn lines(&self, prefix: &str) -> Vec<String> {
        let output = self.process.stdout();
        output.lines().filter_map(|line| line.strip_prefix(prefix)).map(str::to_owned).collect()
    }
}
