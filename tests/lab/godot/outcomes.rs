//! What passes and what fails, with a real host and guests that are connected to it.

use EditorState::{Editing, Playing};

use super::project::{PLAY, Project, STOP, godot};
use crate::harness::*;

const HOST: &str = "[[editor]]\nname = 'host'\ngodot = '.'\nrole = 'server'\nport = 7777\n";

fn guest(name: &str) -> String {
    format!("[[editor]]\nname = '{name}'\ngodot = '.'\nrole = 'client'\nplayer = true\n")
}

/// Runs `playsync ARGS` on the project's file, with no display.
fn playsync(host: &Host, args: &[&str]) -> Finished {
    let mut command = host.command(binary());
    command.args(args).args(["--file", "match"]).env("GODOT", godot());
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    Process::start(args[0], &mut command).finish_within(6 * DEADLINE)
}

/// Two players under `playsync run`, in a project that turns printing off.
struct Runs {
    host: Host,
    project: Project,
}

#[test]
#[ignore = "needs Godot 4"]
fn a_run_of_godot_players_fails_on_each_fault_and_on_what_was_not_done() {
    lab(1, |lab| {
        let host = lab.host(1);
        let project = Project::of_a_match(&host);
        let file = format!("{HOST}player = true\n{}", guest("guest"));
        project.write("playsync.toml", &file);
        playsync(&host, &["up"]).expect_code(0);
        let runs = Runs { host, project };

        runs.corrections_tolerances_and_large_states_are_no_desync();
        runs.an_error_keeps_its_callers_though_stderr_is_disabled();
        runs.a_stack_overflow_a_flood_and_an_exception_hide_no_script_error();
        runs.a_script_that_does_not_load_is_a_script_error();
        runs.a_crash_on_exit_counts();
        runs.a_guest_that_quits_has_neither_played_nor_judged();
        runs.each_slip_is_a_desync_on_its_tick();
        runs.checks_that_were_never_compared_are_no_pass();
    });
}

impl Runs {
    fn corrections_tolerances_and_large_states_are_no_desync(&self) {
        self.project.set_mode("sound");
        let result = self.run(&["--frames", "60"]).expect_code(0).json();
        let checks = &result["plays"][0]["checks"];
        assert!(checks["compared"].as_u64() >= Some(3 * 60), "{result}");
        assert_eq!((&checks["dropped"], &result["findings"]), (&json!(0), &json!([])), "{result}");
        self.host.ok(&["logs", "guest"]).expect_text("a line of the game's own");
    }

    fn an_error_keeps_its_callers_though_stderr_is_disabled(&self) {
        let error = self.failure("error", &["--frames", "600"], "script-error");
        let frame =
            |code, function| format!("res://main.gd:{} in {function}", self.project.line_of(code));
        let stack = [
            frame("_nothing.queue_free", "_take"),
            frame("\t_take()", "_open_chest"),
            frame("\t_open_chest()", "_physics_process"),
        ];
        assert_eq!(error["stack"], json!(stack), "{error}");
    }

    fn a_stack_overflow_a_flood_and_an_exception_hide_no_script_error(&self) {
        for (mode, text) in [
            ("overflow", "Stack overflow"),
            ("flood", "Cannot call method 'queue_free'"),
            ("exception", "res://Kite.cs:12: System.InvalidOperationException: no rope"),
        ] {
            let error = self.failure(mode, &["--frames", "600"], "script-error");
            assert!(error["message"].as_str().unwrap().contains(text), "{error}");
        }
    }

    fn a_script_that_does_not_load_is_a_script_error(&self) {
        self.project.write("sprite.gd", "extends Sprite2D\n");
        for (mode, text) in [("no script", "res://gone.gd"), ("wrong base", "'Sprite2D'")] {
            let error = self.failure(mode, &["--frames", "600"], "script-error");
            assert!(error["message"].as_str().unwrap().contains(text), "{error}");
        }
    }

    fn a_crash_on_exit_counts(&self) {
        let crash = self.failure("crash on exit", &["--frames", "5"], "crash");
        assert!(crash["message"].as_str().unwrap().contains("no way out"), "{crash}");
    }

    fn a_guest_that_quits_has_neither_played_nor_judged(&self) {
        let short = self.failure("quit", &["--frames", "3000"], "error");
        assert!(short["message"].as_str().unwrap().contains("20"), "{short}");
        let file = self.project.read("playsync.toml");
        self.project.write("playsync.toml", &format!("{file}judge = true\n"));
        self.failure("quit", &["--verdict"], "verdict");
        self.project.write("playsync.toml", &file);
    }

    fn each_slip_is_a_desync_on_its_tick(&self) {
        self.project.set_mode("slips");
        let mut run = self.run(&["--frames", "60"]).expect_code(1);
        for key in ["map", "units", "near"] {
            run = run.expect_text(&format!("{key} differs on tick 20"));
        }
        run.expect_text("65536 bytes, md5 fcd6bcb56c1689fcef28b57c22475bad");
    }

    fn checks_that_were_never_compared_are_no_pass(&self) {
        self.project.set_mode("apart");
        let result = self.run(&["--frames", "10"]).expect_code(1).json();
        assert_eq!(result["findings"][0]["kind"], "unchecked", "{result}");
    }

    fn run(&self, flags: &[&str]) -> Finished {
        playsync(&self.host, &[&["run", "--json"], flags].concat())
    }

    /// The guest's finding of this kind, which must fail a run in this mode.
    #[track_caller]
    fn failure(&self, mode: &str, flags: &[&str], kind: &str) -> Value {
        self.project.set_mode(mode);
        let result = self.run(flags).expect_code(1).json();
        let found = result["findings"].as_array().unwrap().iter().find(|finding| {
            finding["kind"] == kind && finding["editor"] == "guest" && finding["fails"] == true
        });
        found.unwrap_or_else(|| panic!("no {kind} in {result}")).clone()
    }
}

/// An editor that hosts, a guest, and another whose frames are slow.
struct Lobby {
    host: Host,
    project: Project,
    _editor: Process,
}

#[test]
#[ignore = "needs Godot 4"]
fn no_godot_game_sees_another_leave_at_stop_and_a_play_keeps_its_failures() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::of_a_match(&host);
        project.write("playsync.toml", &[HOST.to_owned(), guest("guest"), guest("slow")].concat());
        let editor = project.open();
        host.wait_editor("host", Editing);
        let lobby = Lobby { host, project, _editor: editor };

        lobby.stop_is_not_a_race();
        lobby.a_restart_keeps_the_plays_errors();
        lobby.a_host_that_fails_and_quits_has_failed();
    });
}

impl Lobby {
    fn stop_is_not_a_race(&self) {
        let ways: [&dyn Fn(); 4] = [
            &|| drop(self.host.ok(&["stop"])),
            &|| self.project.user(STOP),
            &|| self.project.write("close", ""),
            &|| {
                self.host.ok(&["pause", "--wait"]);
                self.project.user(STOP);
            },
        ];
        for stop in ways {
            self.project.user(PLAY);
            self.host.wait_status("all to be connected", |status| {
                status.editors.len() == 3
                    && status.editors.iter().all(|row| {
                        row.state == Playing && row.values.get("peers") == Some(&json!(2))
                    })
            });
            stop();
            let status = self.host.wait_status("all to have ended", |status| {
                status.editors.iter().all(|row| matches!(row.state, Editing | EditorState::Stopped))
            });
            assert_eq!(status.session.findings, []);
            assert!(status.editors.iter().all(|row| row.report.leaks.is_some()), "none was killed");
        }
    }

    fn a_restart_keeps_the_plays_errors(&self) {
        self.project.set_mode("error");
        self.host.ok(&["play"]);
        let failed =
            self.host.wait_status("an error", |status| !status.session.findings.is_empty());
        let name = failed.session.findings[0].name.clone().unwrap();
        self.project.set_mode("none");
        self.host.ok(&["restart", &name]);
        let stop = self.host.run(&["stop", "--wait"]).expect_code(1);
        stop.expect_text(&name).expect_text("Cannot call method 'queue_free'");
    }

    fn a_host_that_fails_and_quits_has_failed(&self) {
        self.project.set_mode("lose");
        self.host.ok(&["play"]);
        self.host.wait_status("the host to have quit", |status| {
            status.named("host").is_some_and(|row| row.state == Editing && row.verdict.is_some())
        });
        self.host.run(&["stop", "--wait"]).expect_code(1).expect_text("lost");
        self.project.wait_dock(&["host: ", "lost"]);
    }
}
