//! What the addon reports of a game's errors and crashes.

use EditorState::{Editing, Paused, Playing};
use playsync_protocol::errors::{ErrorKind, PlayError, Verdict};
use playsync_protocol::findings::FindingKind;

use super::project::STOP;
use super::troubles::{Desk, MOMENT, NAME};
use crate::harness::*;

impl Desk {
    pub(super) fn a_game_that_fails_to_start_is_a_refusal(&self) {
        for (file, damage, kind, place, text) in [
            ("mode", "error", ErrorKind::Script, "main.gd", "Cannot call method 'queue_free'"),
            ("lap.gd", "func (", ErrorKind::Script, "main.gd", "Parse Error"),
            ("main.tscn", "[node", ErrorKind::Logged, "main.tscn", "Parse Error"),
        ] {
            let original = self.project.read(file);
            self.project.write(file, &format!("{original}{damage}"));
            let refusal = self.host.run(&["play", "--wait"]).expect_code(1);
            refusal.expect_text(&format!("the game failed to start: res://{place}:"));
            let errors = self.host.wait_editor(NAME, Editing).errors;
            assert_eq!((errors[0].kind, errors[0].count), (kind, 1), "{errors:?}");
            assert!(errors[0].text.starts_with(text) && errors[0].line.is_some(), "{errors:?}");
            assert_eq!(self.project.processes().len(), 1, "only the editor is left");
            self.other.wait_for(Playing);
            self.project.write(file, &original);
            self.stop();
        }
    }

    pub(super) fn a_crash_is_shown_and_stops_nobody(&self) {
        let crash = |text| PlayError::new(ErrorKind::Crash, text);
        let fatal = self.error_at("out of fuel", ErrorKind::Crash, "the game crashed: out of fuel");
        let status = "the game exited with status 3";
        for (mode, reason, error) in [
            ("crash", "the game crashed", crash("the game crashed (SIGKILL)")),
            ("status", status, crash(status)),
            ("fatal", "the game crashed", fatal),
        ] {
            self.project.set_mode(mode);
            self.other.press(Action::Play);
            let row = self.wait_row(mode, |row| row.reason.as_deref() == Some(reason));
            assert_eq!(row.errors, [error]);
            assert_eq!(row.verdict, (mode == "status").then(|| Verdict::new(false, "last place")));
            stays(MOMENT, "the other plays on", || self.other.state() == Playing);
            self.stop();
        }
    }

    pub(super) fn an_assert_pauses_everyone_and_says_where(&self) {
        let error = self.error_at("no brakes", ErrorKind::Script, "Assertion failed: no brakes");
        self.project.set_mode("assert");
        self.other.press(Action::Play);
        self.other.wait_for(Paused);
        assert_eq!(self.host.wait_editor(NAME, Paused).reason, Some(error.to_string()));

        self.project.user(STOP);
        self.other.wait_for(Editing);
        let row = self.host.wait_editor(NAME, Editing);
        assert_eq!(row.errors, [error]);
        assert_eq!(row.reason.unwrap(), "the game was killed: it was halted in the debugger");
    }

    pub(super) fn an_overflow_an_exception_and_a_crash_on_exit_fail_the_play(&self) {
        let overflow =
            format!("res://main.gd:{}: Stack overflow", self.project.line_of("for ever"));
        let exception = "res://Kart.cs:7: System.InvalidOperationException: no wheels";
        for (mode, kind, text) in [
            ("overflow", FindingKind::ScriptError, &*overflow),
            ("exception", FindingKind::ScriptError, exception),
            ("crash on exit", FindingKind::Crash, "the game crashed: no way out"),
        ] {
            self.project.set_mode(mode);
            self.project.write("ticks", "");
            self.other.press(Action::Play);
            self.wait_row("the play", |row| matches!(row.state, Playing | Paused));
            wait_until("the fault's tick", || self.project.ticks() >= Some(20));
            self.host.run(&["stop", "--wait"]).expect_code(1).expect_text(text);
            let status = self.host.status();
            let session = status.sessions.iter().find(|session| session.name == "Lab Racer");
            let kinds: Vec<_> = session.unwrap().findings.iter().map(|found| found.kind).collect();
            assert_eq!(kinds, [kind]);
        }
    }

    pub(super) fn an_error_every_frame_is_counted(&self) {
        self.project.set_mode("noisy");
        self.other.press(Action::Play);
        self.wait_row("repeats", |row| row.errors.first().is_some_and(|error| error.count > 20));
        self.other.press(Action::Pause);
        let frames = self.host.wait_editor(NAME, Paused).frame.unwrap();
        let row = self
            .wait_row("one a frame", |row| row.errors.iter().all(|error| error.count == frames));
        let missing = r#"Node not found: "Pit" (relative to "/root/Main")."#;
        let expected = [("a flat tyre", "a flat tyre"), ("Pit", missing)].map(|(code, text)| {
            let mut error = self.error_at(code, ErrorKind::Logged, text);
            error.count = frames;
            error
        });
        assert_eq!(row.errors, expected);
        self.stop();
    }

    pub(super) fn another_editors_halt_is_printed(&self) {
        let reason = "Kart.cs:7: [b]no wheels[/b]";
        self.project.set_mode("");
        self.host.ok(&["play", "--wait"]);
        self.other.notify("state", json!({"state": "paused", "by": "user", "reason": reason}));
        self.godot.wait_line(&format!("playsync: paused by other: {reason}"));
        self.stop();
    }

    /// An error on the line of `_physics_process` in `main.gd` that has `code`.
    fn error_at(&self, code: &str, kind: ErrorKind, text: &str) -> PlayError {
        let line = self.project.line_of(code);
        let mut error = PlayError::new(kind, text).at("res://main.gd", line);
        error.stack = vec![format!("res://main.gd:{line} in _physics_process")];
        error
    }

    fn stop(&self) {
        self.other.press(Action::Stop);
        self.host.wait_editor(NAME, Editing);
    }
}
