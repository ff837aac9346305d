//! One scenario that each of our bridges must pass with a real node, as an editor and as a player.
//!
//! The game that they play is described in `tests/conformance/README.md`.

use std::fs;
use std::path::PathBuf;

use playsync_protocol::findings::{Finding, FindingKind};

use crate::godot::project::godot;
use crate::harness::*;

const NAMES: [&str; 2] = ["editor", "player"];

#[test]
#[ignore = "needs Godot 4"]
fn the_godot_addon_conforms() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.sh(&format!("cp -r '{}/tests/conformance/godot' game", env!("CARGO_MANIFEST_DIR")));
        host.ok(&["install", "game"]);
        let entry =
            format!("godot = 'game'\nargs = ['--headless']\nexecutable = {}", json!(godot()));
        Stage::open(host, [entry.clone(), entry]).conform(&NAMES);
    });
}

#[test]
#[ignore = "needs Mono"]
fn the_unity_package_conforms() {
    lab(1, |lab| {
        let editor =
            format!("command = {}\nready = {{ bridge = true }}", Unity::command(&["--packages"]));
        let build = format!("command = {}", Unity::command(&["--build", "--packages"]));
        Stage::open(lab.host(1), [editor, build]).conform(&["player"]);
    });
}

#[test]
fn the_rust_controller_and_the_bevy_plugin_conform() {
    let game = PathBuf::from(env!("CARGO_BIN_EXE_playsync")).with_file_name("examples/conformance");
    if !game.exists() {
        return skip("the Rust bridges", "their game is built by `cargo test --workspace`");
    }
    lab(1, |lab| {
        let player = format!("command = {}", json!([game]));
        let editor = format!("{player}\nready = {{ bridge = true }}");
        Stage::open(lab.host(1), [editor, player]).conform(&["player"]);
    });
}

/// An editor and a player of one engine.
struct Stage {
    host: Host,
    node: Node,
}

impl Stage {
    /// `programs` are the keys that start each of the two.
    fn open(host: Host, programs: [String; 2]) -> Self {
        let stage = json!(host.folder());
        let entries = (1..).zip(NAMES).zip(programs).map(|((side, name), program)| {
            let env = format!("env = {{ STAGE = {stage}, SIDE = '{side}' }}");
            format!("[[editor]]\nname = '{name}'\nplayer = {}\n{env}\n{program}\n", side == 2)
        });
        host.write("playsync.toml", entries.collect::<String>());
        let node = host.node(&[]);
        host.spawn(&["up"]).finish_within(6 * DEADLINE).expect_code(0);
        Self { host, node }
    }

    /// `processes` are those whose game is a process of its own, and so can exit.
    fn conform(mut self, processes: &[&str]) {
        self.errors_and_verdicts_outlast_a_dropped_connection_and_a_restart();
        self.a_step_is_one_frame();
        self.a_press_lasts_its_ticks_and_ends_with_the_play();
        self.no_game_sees_the_other_leave_and_its_shutdown_counts();
        self.tolerances_hold_and_large_states_are_compared();
        for name in processes {
            self.a_game_that_exits_keeps_its_verdict(name, 0, FindingKind::Quit);
            self.a_game_that_exits_keeps_its_verdict(name, 3, FindingKind::Crash);
        }
        assert_eq!(self.host.status().rejected, []);
        self.host.ok(&["down"]);
    }

    fn errors_and_verdicts_outlast_a_dropped_connection_and_a_restart(&mut self) {
        self.play();
        self.order(&NAMES, "error\nfail\n");
        self.wait_errors(3);

        let node: Value =
            serde_json::from_slice(&fs::read(self.host.home().join("node.json")).unwrap()).unwrap();
        self.host.sh(&format!("ss --kill dport = {}", node["port"]));
        self.order(&NAMES, "error\nfail\nerror\n");
        self.wait_errors(6);

        self.node.restart();
        self.wait_errors(6);
        let findings = self.stop();
        for name in NAMES {
            assert!(has(&findings, FindingKind::Verdict, name, "off the track"), "{findings:#?}");
        }
        self.wait_errors(6);
    }

    fn a_step_is_one_frame(&self) {
        self.play();
        self.host.ok(&["pause", "--wait"]);
        let frames =
            || NAMES.map(|name| self.host.wait_editor(name, EditorState::Paused).frame.unwrap());
        let stepped = frames().map(|frame| frame + 3);
        self.host.ok(&["step", "3", "--wait"]);
        assert_eq!(frames(), stepped);
        assert!(self.stop().iter().all(|finding| !finding.fails));
    }

    fn a_press_lasts_its_ticks_and_ends_with_the_play(&self) {
        let drive = |line: &str| drop(self.host.ok(&Vec::from_iter(line.split(' '))));
        self.play();
        for line in [
            "press all key:Space --frames 30",
            "expect all space --is 30",
            "pause --wait",
            "press all key:Space --frames 2",
            "expect all space --is 30",
            "step 5 --wait",
            "expect all space --is 32",
            "hold all key:Space",
            "step 1 --wait",
        ] {
            drive(line);
        }
        self.stop();
        self.play();
        drive("wait --frames 3");
        drive("expect all space --is 0");
        self.stop();
    }

    fn no_game_sees_the_other_leave_and_its_shutdown_counts(&self) {
        self.play();
        self.order(&NAMES, "grumble\nerror\n");
        self.host.wait_status("the orders", |status| {
            status.editors.iter().all(|row| !row.errors.is_empty())
        });
        let findings = self.stop();
        assert!(findings.iter().all(|finding| !finding.fails), "{findings:#?}");
        for name in NAMES {
            assert!(has(&findings, FindingKind::LoggedError, name, "too late"), "{findings:#?}");
        }
    }

    fn tolerances_hold_and_large_states_are_compared(&self) {
        self.play();
        let checks: String = (0..30).map(|tick| format!("check {tick}\n")).collect();
        self.order(&NAMES, &(checks + "error\n"));
        self.host.wait_status("the orders", |status| {
            status.editors.iter().all(|row| !row.errors.is_empty())
        });
        let findings = self.stop();
        let failures = findings.iter().filter(|finding| finding.fails);
        let mut messages = Vec::from_iter(failures.map(|finding| finding.message.as_str()));
        messages.sort_unstable();
        let expected =
            ["bytes differs on tick 29", "far differs on tick 0", "numbers differs on tick 29"];
        assert_eq!(messages.len(), expected.len(), "{findings:#?}");
        for (message, start) in messages.iter().zip(expected) {
            assert!(message.starts_with(start), "{findings:#?}");
        }
        assert!(messages[0].contains("65536 bytes, md5 "), "{findings:#?}");
    }

    fn a_game_that_exits_keeps_its_verdict(&self, name: &str, status: u8, kind: FindingKind) {
        self.play();
        self.order(&[name], &format!("exit {status}\n"));
        self.host.wait_status("the exit", |status| has(&status.session.findings, kind, name, ""));
        let findings = self.stop();
        assert!(has(&findings, FindingKind::Verdict, name, "gave up"), "{findings:#?}");
        assert!(has(&findings, kind, name, ""), "{findings:#?}");
    }

    fn play(&self) {
        let _ = fs::remove_file(self.host.folder().join("gone"));
        self.order(&NAMES, "");
        self.host.spawn(&["play", "--wait"]).finish_within(3 * DEADLINE).expect_code(0);
    }

    /// Stops, and checks that the command agrees with the findings that it returns.
    fn stop(&self) -> Vec<Finding> {
        let stopped = self.host.run(&["stop", "--wait"]);
        let findings = self.host.status().session.findings;
        stopped.expect_code(findings.iter().any(|finding| finding.fails).into());
        findings
    }

    /// Replaces the orders of this play, in one step, since the games are reading.
    fn order(&self, names: &[&str], orders: &str) {
        for (side, _) in (1..).zip(NAMES).filter(|(_, name)| names.contains(name)) {
            let next = self.host.write("next", orders);
            fs::rename(&next, next.with_file_name(format!("orders{side}"))).unwrap();
        }
    }

    /// Waits until both have failed, and have had their one error exactly this often.
    #[track_caller]
    fn wait_errors(&self, count: u64) {
        self.host.wait_status(&format!("a verdict and {count} errors"), |status| {
            NAMES.iter().all(|name| {
                status.named(name).is_some_and(|row| {
                    let errors = row.errors.iter().map(|error| (error.text.as_str(), error.count));
                    errors.eq([("no path", count)])
                        && row.verdict.as_ref().is_some_and(|verdict| !verdict.passed)
                })
            })
        });
    }
}

fn has(findings: &[Finding], kind: FindingKind, name: &str, text: &str) -> bool {
    findings.iter().any(|finding| {
        finding.kind == kind
            && finding.name.as_deref() == Some(name)
            && finding.message.contains(text)
    })
}
