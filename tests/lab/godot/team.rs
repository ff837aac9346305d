//! Two editors on two hosts, set up by `playsync install` and started by `playsync launch`.
//!
//! Their games have taken every name that the addon declares.

use std::time::Duration;

use EditorState::{Editing, Paused, Playing};

use super::project::{PAUSE, PLAY, Project, STOP, godot};
use crate::harness::*;

const NAMES: [&str; 2] = ["left", "right"];

struct Team {
    hosts: [Host; 2],
    projects: [Project; 2],
}

#[test]
#[ignore = "needs Godot 4 and Mono"]
fn two_godot_editors_and_unity_play_pause_step_stop_and_quit_as_one() {
    lab(2, |lab| {
        lab.colleagues(&[]);
        let team = Team::launch(lab);
        team.follows_godots_own_buttons();
        team.reports_a_planted_leak();
        team.fails_a_run_by_a_crash_and_by_an_assert();
        team.starts_together_and_keeps_to_one_frame();
        team.plays_with_unity();
        team.quits_while_playing();
    });
}

impl Team {
    fn launch(lab: &Lab) -> Self {
        let hosts = [lab.host(1), lab.host(2)];
        let projects = [0, 1].map(|index| Project::installed(&hosts[index], NAMES[index]));
        projects[0].declare_addon_names_as_classes();
        projects[1].declare_addon_names_as_autoloads();
        let launches = [0, 1].map(|index| {
            let file = format!(
                "[[editor]]\nname = '{0}'\ngodot = '{0}'\nargs = ['--headless']\n\
                 role = 'client'\ntags = ['red', 'fast']\n",
                NAMES[index]
            );
            hosts[index].write("playsync.toml", file);
            let mut launch = hosts[index].command(binary());
            Process::start("launch", launch.args(["launch", NAMES[index]]).env("GODOT", godot()))
        });
        for mut launch in launches {
            launch.finish_within(Duration::from_secs(120)).expect_code(0);
        }
        let team = Self { hosts, projects };
        for editor in team.wait_all(Editing) {
            assert_eq!(editor.session, "Lab Racer");
            assert_eq!(editor.engine.as_deref(), Some("godot"));
        }
        team
    }

    fn follows_godots_own_buttons(&self) {
        let [left, right] = &self.projects;
        left.user(PLAY);
        self.wait_all(Playing);
        right.user(PAUSE);
        self.wait_all(Paused);

        let before = self.wait_frames(|_| true);
        left.user("choose:Step One Frame");
        self.wait_frames(|now| now == before.map(|frame| frame + 1));
        self.hosts[1].ok(&["step", "5", "--wait"]);
        self.wait_frames(|now| now == before.map(|frame| frame + 6));

        left.user(PAUSE);
        self.wait_all(Playing);
        right.user(STOP);
        for editor in self.wait_all(Editing) {
            assert_eq!(editor.report.leaks, Some(vec![]), "{} is clean", editor.name);
            assert_eq!(editor.errors, []);
        }
        let logs = self.hosts[0].ok(&["logs", "left"]);
        let printed = logs.stdout.matches("I am left, a client, 1 of 1, tagged red,fast");
        assert_eq!(printed.count(), 1, "a print is logged once: {logs}");
    }

    fn reports_a_planted_leak(&self) {
        let [left, right] = &self.projects;
        right.set_mode("leak");
        right.user(PLAY);
        self.wait_all(Playing);
        left.user(STOP);
        let [clean, leaky] = self.wait_all(Editing);
        assert_eq!(clean.report.leaks, Some(vec![]));
        let planted = json!([
            {"category": "orphan nodes", "count": 3, "detail": "3 Sprite2D"},
            {"category": "objects", "count": 7, "detail": "5 Object, 2 res://lap.gd"},
        ]);
        assert_eq!(json!(leaky.report.leaks), planted);
        right.set_mode("");
    }

    fn fails_a_run_by_a_crash_and_by_an_assert(&self) {
        let left = &self.projects[0];
        for (mode, kind, code) in
            [("fatal", "crash", "out of fuel"), ("assert", "script-error", "no brakes")]
        {
            left.set_mode(mode);
            let run = self.hosts[0].run(&["run", "--seconds", "600", "--json"]).expect_code(1);
            let summary = run.json();
            let findings = summary["findings"].as_array().unwrap().iter();
            let failures: Vec<_> = findings.filter(|finding| finding["fails"] == true).collect();
            let [failure] = failures[..] else { panic!("{run}") };
            assert_eq!((&failure["kind"], &failure["editor"]), (&json!(kind), &json!("left")));
            let message = failure["message"].as_str().unwrap();
            let place = format!("res://main.gd:{}", left.line_of(code));
            assert!(message.contains(&place) && message.contains(code), "{message}");
            self.wait_all(Editing);
        }
        left.set_mode("");
    }

    fn starts_together_and_keeps_to_one_frame(&self) {
        self.hosts[0].ok(&["play", "--together", "--wait"]);
        self.wait_all(Playing);
        self.hosts[1].ok(&["pause", "--wait"]);
        let [frame, _] = self.wait_frames(|[left, right]| left == right);
        self.hosts[0].ok(&["step", "3", "--wait"]);
        self.wait_frames(|now| now == [frame + 3; 2]);
        self.hosts[0].ok(&["stop", "--wait"]);
    }

    /// Unity sets the pace, so the Godot editors are told to stop at every point of a start.
    fn plays_with_unity(&self) {
        const PLAYS: usize = 50;
        let unity = Unity::open(&self.hosts[0], "kart", "Lab Racer", &["--update-period", "3"]);
        self.hosts[1].wait_editor("kart", Editing);
        for play in 1..PLAYS {
            self.hosts[1].ok(&["play"]);
            unity.wait_count("playing", play);
            self.hosts[1].ok(&["stop"]);
            unity.wait_count("editing", play);
        }
        self.hosts[1].ok(&["stop", "--wait"]);

        unity.act("play");
        self.wait_all(Playing);
        self.projects[1].user(STOP);
        unity.wait_count("editing", PLAYS);
        self.wait_all(Editing);
        assert_eq!(["playing", "reloaded", "editing"].map(|line| unity.count(line)), [PLAYS; 3]);
    }

    fn quits_while_playing(&self) {
        self.hosts[0].ok(&["play", "--wait"]);
        for (k, name) in NAMES.into_iter().enumerate() {
            // For the second editor, this shows that the first one's exit stopped nobody.
            assert_eq!(self.projects[k].processes().len(), 2, "an editor and its game");
            let answer = self.hosts[k].ok(&["quit", name, "--json"]).json();
            assert_eq!(answer["stop_method"], "Quit", "{answer}");
            assert_eq!(self.projects[k].processes(), [""; 0]);
            assert!(self.projects[k].path(".godot/editor/editor_layout.cfg").exists());
            let logs = self.hosts[k].ok(&["logs", name]).stdout;
            // The engine's own copy of the planted assert is logged if the bridge's comes late.
            let is_unplanned =
                |line: &str| line.contains("SCRIPT ERROR") && !line.contains("no brakes");
            assert!(!logs.lines().any(is_unplanned), "{logs}");
        }
    }

    /// Waits until both hosts show both editors in `state`, and returns the first host's rows.
    #[track_caller]
    fn wait_all(&self, state: EditorState) -> [EditorStatus; 2] {
        let [_, status] = [1, 0].map(|index| {
            self.hosts[index].wait_status(&format!("both to be {state}"), |status| {
                NAMES
                    .iter()
                    .all(|name| status.named(name).is_some_and(|editor| editor.state == state))
            })
        });
        NAMES.map(|name| status.named(name).unwrap().clone())
    }

    /// Waits for two paused editors whose frames are `wanted`, and are what the games counted
    /// and watched.
    #[track_caller]
    fn wait_frames(&self, wanted: impl Fn([u64; 2]) -> bool) -> [u64; 2] {
        wait("the frames", || {
            let rows = self.wait_all(Paused);
            let shown = rows.each_ref().map(|row| row.frame);
            let watched = rows.map(|row| row.values.get("ticks").and_then(Value::as_u64));
            let counted = self.projects.each_ref().map(Project::ticks);
            match shown {
                [Some(left), Some(right)]
                    if [counted, watched] == [shown; 2] && wanted([left, right]) =>
                {
                    Ok([left, right])
                }
                _ => {
                    Err(format!("{shown:?} are shown, {counted:?} counted and {watched:?} watched"))
                }
            }
        })
    }
}
