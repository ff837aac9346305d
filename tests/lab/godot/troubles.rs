//! One real editor whose game misbehaves, and a scripted one that shows what it leads.

use std::time::Duration;

use EditorState::{Editing, Held, Paused, Playing};
use playsync_protocol::errors::{ErrorKind, Verdict};

use super::project::{PLAY, Project, STOP};
use crate::harness::*;

pub(super) const NAME: &str = "racer";
pub(super) const MOMENT: Duration = Duration::from_millis(500);

pub(super) struct Desk {
    pub host: Host,
    pub project: Project,
    pub godot: Process,
    pub other: Editor,
}

#[test]
#[ignore = "needs Godot 4"]
fn a_godot_editor_leads_only_what_its_user_did_and_says_what_went_wrong() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::installed(&host, NAME);
        let godot = project.open();
        let other = host.editor_with("other", json!({"session": "Lab Racer"}));
        host.wait_editor(NAME, Editing);
        let mut desk = Desk { host, project, godot, other };

        desk.a_game_that_fails_to_start_is_a_refusal();
        desk.a_crash_is_shown_and_stops_nobody();
        desk.an_assert_pauses_everyone_and_says_where();
        desk.an_overflow_an_exception_and_a_crash_on_exit_fail_the_play();
        desk.an_error_every_frame_is_counted();
        desk.another_editors_halt_is_printed();
        desk.stop_sends_a_close_request_and_hears_the_shutdown();
        desk.a_client_that_leads_is_ready_after_the_server();
        desk.a_restart_stops_nobody();
        desk.the_first_of_several_run_instances_is_the_server();
        desk.every_way_of_ending_a_game_leads_a_stop();
        desk.a_breakpoint_pauses_everyone();
        desk.every_type_is_shown_and_compared_as_plain_json();
        desk.a_leak_gets_one_notice();
        desk.a_changed_preference_is_not_counted_as_a_play();
        desk.an_update_restarts_the_addon();
        desk.solo_neither_leads_nor_follows();
        desk.the_scene_and_the_revision_are_reported();
        desk.a_quit_waits_for_unsaved_work();
    });
}

impl Desk {
    fn stop_sends_a_close_request_and_hears_the_shutdown(&self) {
        self.project.set_mode("loader");
        self.host.ok(&["play", "--wait"]);
        self.project.user("show_remote_tree");
        self.host.ok(&["stop", "--wait"]);
        let row = self.host.wait_editor(NAME, Editing);
        assert_eq!(row.reason, None, "it was not killed");
        let errors: Vec<_> = row.errors.iter().map(|error| (error.kind, &*error.text)).collect();
        assert_eq!(errors, [(ErrorKind::Logged, "the server has gone")]);
    }

    fn a_client_that_leads_is_ready_after_the_server(&self) {
        let hello = json!({"session": "Lab Racer", "role": "server"});
        let server = self.host.editor_with("server", hello);
        server.set_load_time(10 * DEADLINE);
        self.project.set_mode("");
        self.project.write("ticks", "");
        self.project.user(PLAY);
        self.host.wait_editor(NAME, Held);
        stays(MOMENT, "`_ready` has not run", || self.project.ticks().is_none());

        server.set_state(Playing);
        wait_until("the game to run", || self.project.ticks() > Some(0));
        self.host.ok(&["stop", "--wait"]);
        server.quit();
    }

    fn a_restart_stops_nobody(&self) {
        self.host.ok(&["play", "--wait"]);
        let heard = self.other.methods();
        self.project.user("restart_game");
        self.project.write("ticks", "");
        wait_until("the new game to run", || self.project.ticks() > Some(0));
        assert_eq!(self.host.wait_editor(NAME, Playing).errors, []);
        assert_eq!(self.other.methods(), heard);
        self.host.ok(&["stop", "--wait"]);
    }

    fn the_first_of_several_run_instances_is_the_server(&self) {
        self.project.user("run_instances:2");
        self.project.user("prefer:role:server");
        self.wait_row("the role", |row| row.role.is_some());
        self.host.ok(&["play", "--wait"]);
        self.project.wait_dock(&["index 1 2"]);
        self.host.ok(&["stop", "--wait"]);
        let logs = self.host.ok(&["logs", NAME]).stdout;
        let server = logs.find("racer [info] | I am racer, a server, 1 of 2");
        let client = logs.find("racer#2 [info] | I am racer#2, a client, 2 of 2");
        assert!(server.is_some() && server < client, "{logs}");
        self.project.user("run_instances:1");
        self.project.user("prefer:role:");
        self.wait_row("no role", |row| row.role.is_none());
    }

    fn every_way_of_ending_a_game_leads_a_stop(&self) {
        for mode in ["quit", "shortcut"] {
            self.project.set_mode(mode);
            self.other.press(Action::Play);
            self.other.wait_for(Editing);
            let row = self.host.wait_editor(NAME, Editing);
            assert_eq!((row.report.leaks, row.errors), (Some(vec![]), vec![]), "{mode}");
            assert_eq!(row.reason.as_deref(), (mode == "quit").then_some("the game quit"));
            assert_eq!(row.verdict, (mode == "quit").then(|| Verdict::new(true, "first place")));
        }
        self.project.set_mode("");
        self.host.ok(&["play", "--wait"]);
        self.project.user("kill_game");
        self.other.wait_for(Editing);
        // With no teardown to go by, the pool's spare nodes count.
        assert_eq!(self.host.wait_editor(NAME, Editing).report.leaked(), Some(2));
    }

    fn a_breakpoint_pauses_everyone(&self) {
        self.project.set_mode("breakpoint");
        self.other.press(Action::Play);
        self.other.wait_for(Paused);
        let row = self.host.wait_editor(NAME, Paused);
        let place = format!("res://main.gd:{}: ", self.project.line_of("\tbreakpoint"));
        assert_eq!(row.reason, Some(place + "Breakpoint Statement"));
        assert_eq!((row.frame, row.errors), (Some(20), vec![]));
        assert_eq!((row.values_frame, &row.values["ticks"]), (Some(20), &json!(20)));
        self.host.ok(&["resume", "--wait"]);
        wait_until("the game to run on", || self.project.ticks() > Some(20));

        self.project.user("press:Suspend/Resume Embedded Project");
        self.other.wait_for(Paused);
        self.host.ok(&["stop", "--wait"]);
    }

    fn a_leak_gets_one_notice(&self) {
        let notices = || self.godot.stderr().matches("playsync: this run leaked").count();
        let before = notices();
        self.project.set_mode("leak");
        self.host.ok(&["play", "--wait"]);
        self.host.run(&["stop", "--wait"]).expect_code(1).expect_text("leak");
        assert_eq!(notices(), before + 1);
        // Only the addon can bring the game's output to the node: nothing launched this editor.
        self.host.ok(&["logs", NAME]).expect_text("I am racer").expect_text("a warning with");
        self.project.set_mode("");
    }

    fn a_changed_preference_is_not_counted_as_a_play(&self) {
        let history = self.host.wait_editor(NAME, Editing).leak_history;
        self.project.user("prefer:sync_pause:off");
        self.wait_row("the preference", |row| !row.follow.pause);
        stays(MOMENT, "the leak history is the same", || {
            self.host.wait_editor(NAME, Editing).leak_history == history
        });
        self.project.user("prefer:sync_pause:on");
    }

    fn an_update_restarts_the_addon(&self) {
        let menu = self.project.ask("menu_id");
        self.project.user("update_addon");
        wait_until("a new menu", || self.project.ask("menu_id") != menu);
        self.project.wait_menu("connected");
    }

    fn solo_neither_leads_nor_follows(&self) {
        self.project.user("choose:Solo");
        self.project.user("prefer:role:referee");
        self.project.wait_menu("solo");
        self.wait_row("solo", |row| row.follow.is_solo() && row.role.is_some());
        let heard = self.other.methods();
        self.project.user(PLAY);
        self.host.wait_editor(NAME, Playing);
        self.godot.wait_line("I am racer, a referee");
        self.project.user(STOP);
        self.host.wait_editor(NAME, Editing);
        assert_eq!(self.other.methods(), heard);

        self.host.ok(&["play", "--wait"]);
        stays(MOMENT, "no game runs", || self.project.processes().len() == 1);
        self.host.ok(&["stop", "--wait"]);

        let id = self.host.wait_editor(NAME, Editing).id;
        self.project.user("switch_addon:off");
        assert_eq!(self.project.ask("has_autoload"), "false");
        self.project.user("switch_addon:on");
        assert_eq!(self.project.ask("has_autoload"), "true");
        self.project.wait_menu("solo");
        assert_eq!(self.host.wait_editor(NAME, Editing).id, id);
    }

    fn the_scene_and_the_revision_are_reported(&self) {
        let script = "git init -q; git -c user.name=a -c user.email=a@example.com \
                      commit -q --allow-empty -m first; git pack-refs --all; git rev-parse HEAD";
        let head = self.host.sh(script).stdout;
        // The node reads it when an editor attaches, which a changed preference makes it do.
        self.project.user("prefer:role:");
        self.wait_row("the revision", |row| row.revision.as_deref() == Some(head.trim()));
        self.project.user("edit_scene");
        self.wait_row("the scene", |row| row.scene.as_deref() == Some("res://car.tscn"));
    }

    fn a_quit_waits_for_unsaved_work(&mut self) {
        self.project.user("edit_script");
        self.project.user("edit_resource");
        self.wait_row("unsaved work", |row| row.unsaved);
        self.host.run(&["quit", NAME]).expect_code(1).expect_text("unsaved");

        let answer = self.host.ok(&["quit", NAME, "--unsaved", "save", "--json"]).json();
        assert_eq!(answer["stop_method"], "Quit", "{answer}");
        let output = self.godot.finish().expect_code(0).stderr;
        let mut places =
            output.split("SCRIPT ERROR").skip(1).filter_map(|error| error.lines().nth(1));
        assert!(!places.any(|place| place.contains("addons/playsync")), "{output}");
        for file in ["car.tscn", "garage.gd", "track.tres"] {
            assert!(self.project.read(file).contains("edited"), "{file} was saved");
        }
    }

    #[track_caller]
    pub(super) fn wait_row(
        &self,
        what: &str,
        condition: impl Fn(&EditorStatus) -> bool,
    ) -> EditorStatus {
        let status =
            self.host.wait_status(what, |status| status.named(NAME).is_some_and(&condition));
        status.named(NAME).unwrap().clone()
    }
}
