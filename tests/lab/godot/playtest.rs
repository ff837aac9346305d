//! The tutorial: `playsync init` and one press of Run, with a further player on another host.

use std::fs;

use EditorState::{Editing, Paused, Playing, Stopped};
use playsync_protocol::errors::{ErrorKind, PlayError, Verdict};

use super::project::{PLAY, Project, STOP, godot};
use crate::harness::*;

const PLAYERS: [&str; 4] = ["guest-1", "guest-2", "guest-3", "visitor"];
const VISITOR: &str = "[[editor]]\nname = 'visitor'\ngodot = '.'\nplayer = true\nrole = 'client'\n";
/// An autoload's `_init` is the first line of a game.
const EARLY: &str = r#"extends Node
var _ticks: int = 0
func _init() -> void:
	print("first line: %s %d of %d" % [Playsync.role, Playsync.index, Playsync.count])
func _ready() -> void:
	print("%d meet at %s:%d" % [Playsync.players, Playsync.server_address, Playsync.server_port])
func _physics_process(_delta: float) -> void:
	_ticks += 1
	Playsync.watch("ticks", _ticks)
	FileAccess.open("user://ticks", FileAccess.WRITE).store_string(str(_ticks))
func _process(_delta: float) -> void:
	if Playsync.editor_name == "nobody" and _ticks > 20 and _ticks < 9999:
		_ticks = 9999
		Sprite2D.new()
		assert(false, "no brakes")
"#;

struct Playtest {
    host: Host,
    far: Host,
    project: Project,
    editor: Process,
}

#[test]
#[ignore = "needs Godot 4"]
fn one_press_of_run_gathers_a_godot_host_and_its_players_from_two_machines() {
    lab(2, |lab| {
        let test = Playtest::set_up(lab);
        test.all_meet_with_no_address_typed();
        test.players_pause_and_step_each_with_its_own_saves();
        test.an_edit_needs_no_restart_and_its_error_is_one_click_away();
    });
}

impl Playtest {
    fn set_up(lab: &Lab) -> Self {
        let host = lab.host(1);
        let far = lab.host(2);
        let [project, copy] = [&host, &far].map(|host| Project::of_the_tutorial(host, "dots"));
        for project in [&project, &copy] {
            project.write("early.gd", EARLY);
            project.write(".playsyncignore", "/order\n/answer\n");
            let settings = project.read("project.godot") + "\n[autoload]\n";
            project.write("project.godot", &(settings + "Early=\"*res://early.gd\"\n"));
        }
        project.declare_addon_names_as_autoloads();
        // No editor ever opens the copy, and only an import makes these classes known.
        copy.declare_addon_names_as_classes();
        copy.write("early.gd", &format!("{EARLY}var _known: Game\n"));
        copy.write("playsync.toml", VISITOR);
        let mut up = far.command(binary());
        up.args(["up", "--file", "dots"]).env("GODOT", godot());
        Process::run("up", up.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY")).expect_code(0);

        let editor = project.open();
        host.wait_editor("host", Editing);
        wait_linked(&[host.clone(), far.clone()]);
        accept_each_other(&[host.clone(), far.clone()]);
        host.wait_editor("visitor", Stopped);
        Self { host, far, project, editor }
    }

    fn all_meet_with_no_address_typed(&self) {
        // Saved a moment before the press.
        let file =
            self.project.read("playsync.toml").replace("\"server\"", "\"server\"\nport = 7800")
                + "network = {}\n";
        self.project.write("playsync.toml", &file);
        self.project.user(PLAY);
        self.host.wait_imported("visitor");
        let met = Some(Verdict::new(true, "5 dots"));
        for name in PLAYERS.into_iter().chain(["host"]) {
            let row = self.wait_row(name, |row| row.state == Playing && row.verdict == met);
            assert_eq!(row.errors, [], "{name}");
        }
        self.wait_log(&self.host, "host", "5 meet at 127.0.0.1:7800");
        self.wait_log(&self.host, "guest-2", "first line: client 2 of 3");
        self.wait_log(&self.far, "visitor", "5 meet at 10.52.0.1:7800");
        self.editor.wait_line("playsync: not the same game: early.gd, namesake.gd");
        self.project.wait_dock(&[
            "Files differ: early.gd, namesake.gd",
            "Network: clear",
            "checks compared",
            "dots 5 5 5 5 5",
        ]);
    }

    fn players_pause_and_step_each_with_its_own_saves(&self) {
        self.project.user("choose:Pause");
        let before = PLAYERS.map(|name| self.host.wait_editor(name, Paused).frame.unwrap());
        self.host.wait_editor("host", Paused);
        self.host.ok(&["step", "3", "--wait"]);
        for (name, frame) in PLAYERS.into_iter().zip(before) {
            self.wait_row(name, |row| row.state == Paused && row.frame == Some(frame + 3));
            self.wait_row(name, |row| row.values.get("ticks") == Some(&json!(frame + 3)));
        }
        self.project.user(STOP);
        for (name, frame) in PLAYERS.into_iter().zip(before) {
            let row = self.host.wait_editor(name, Stopped);
            assert_eq!((row.report.leaks, row.errors), (Some(vec![]), vec![]), "{name}");
            let home = if name == "visitor" { &self.far } else { &self.host }.folder();
            let saves = home.join(".local/share/godot/app_userdata/Dots-playsync").join(name);
            assert_eq!(fs::read_to_string(saves.join("ticks")).unwrap(), (frame + 3).to_string());
            assert!(saves.join("dot.cfg").exists(), "{name} had its `_exit_tree`");
        }
        self.host.wait_editor("host", Editing);
    }

    fn an_edit_needs_no_restart_and_its_error_is_one_click_away(&self) {
        let script = EARLY.replace("nobody", "guest-2");
        self.project.write("early.gd", &script);
        let line = script.lines().count() as u32;
        let error = PlayError::new(ErrorKind::Script, "Assertion failed: no brakes");
        let mut error = error.at("res://early.gd", line);
        error.stack = vec![format!("res://early.gd:{line} in _process")];

        self.host.ok(&["play", "--together"]);
        let row = self.wait_row("guest-2", |row| row.state == Paused && !row.errors.is_empty());
        assert_eq!(row.errors, std::slice::from_ref(&error));
        self.project.wait_dock(&[
            "Dots: paused",
            &format!("Paused by guest-2: {error}"),
            "host (you) server paused",
            &format!("guest-2: early.gd:{line}: Assertion failed: no brakes"),
            "guest-2 client paused",
            "visitor@host2 client paused",
        ]);
        assert_eq!(self.project.ask("click_in_dock:no brakes"), format!("res://early.gd:{line}"));

        self.host.run(&["stop", "--wait"]).expect_code(1).expect_text("no brakes");
        assert_eq!(self.host.wait_editor("guest-2", Stopped).report.leaked(), Some(1));
    }

    #[track_caller]
    fn wait_row(&self, name: &str, condition: impl Fn(&EditorStatus) -> bool) -> EditorStatus {
        let status =
            self.host.wait_status(name, |status| status.named(name).is_some_and(&condition));
        status.named(name).unwrap().clone()
    }

    #[track_caller]
    fn wait_log(&self, host: &Host, name: &str, text: &str) {
        wait(text, || match host.ok(&["logs", name]).stdout {
            logs if logs.contains(text) => Ok(()),
            logs => Err(logs),
        });
    }
}
