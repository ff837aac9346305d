//! Players in their editor's debugger, and those for which it has no room.

use std::fs;

use EditorState::{Editing, Paused, Playing, Stopped};

use super::project::{PLAY, Project};
use crate::harness::*;

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://teller.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
/// Each game does once what a file with its name says.
const TELLER: &str = r#"extends Node
func _physics_process(_delta: float) -> void:
	Playsync.watch("word", "one")
	Playsync.watch("debugged", EngineDebugger.is_active())
	var file: String = "res://." + Playsync.editor_name
	var order: String = FileAccess.get_file_as_string(file) if FileAccess.file_exists(file) else ""
	if order:
		DirAccess.remove_absolute(file)
	match order:
		"break":
			breakpoint
		"err":
			assert(false, "a flat tyre")
		"quit":
			get_tree().quit()
"#;
const ENTRIES: &str = "[[editor]]
name = 'host'
godot = '.'
role = 'server'
[[editor]]
name = 'guest'
godot = '.'
player = true
count = 5
";
const GAMES: [&str; 6] = ["host", "guest-1", "guest-2", "guest-3", "guest-4", "guest-5"];

#[test]
#[ignore = "needs Godot 4"]
fn godot_players_stop_at_breakpoints_and_get_saved_scripts() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("teller.gd", TELLER);
        project.write("playsync.toml", ENTRIES);
        let _editor = project.open();
        host.wait_editor("host", Editing);
        let wait_all = |what: &str, holds: &dyn Fn(&EditorStatus) -> bool| {
            host.wait_status(what, |status| {
                GAMES.iter().all(|name| status.named(name).is_some_and(holds))
            })
        };
        let say = |word: &str| wait_all(word, &|row| row.values.get("word") == Some(&json!(word)));
        let are = |state: EditorState| wait_all("the state", &|row| row.state == state);

        project.user(PLAY);
        let status = say("one");
        let is_debugged = |name: &&str| status.named(name).unwrap().values["debugged"] == true;
        let debugged: Vec<_> = GAMES.into_iter().filter(is_debugged).collect();
        assert_eq!((debugged.len(), debugged[0]), (5, "host"));
        let guest = debugged[1];
        let order = |name: &str, order: &str| project.write(&format!(".{name}"), order);

        project.user("save_script:one:two");
        say("two");

        order(guest, "break");
        let status = are(Paused);
        let reason = status.named(guest).unwrap().reason.as_deref();
        assert_eq!(reason, Some("res://teller.gd:11: Breakpoint Statement"));
        project.user("press:Continue");
        are(Playing);
        order(guest, "break");
        let frame = are(Paused).named(guest).unwrap().frame.unwrap();
        host.ok(&["step", "2", "--wait"]);
        assert_eq!(host.wait_editor(guest, Paused).frame, Some(frame + 2));
        host.ok(&["resume", "--wait"]);

        let counts = |status: &Status| {
            let errors = status.editors.iter().flat_map(|row| &row.errors);
            Vec::from_iter(errors.map(|error| error.count))
        };
        order(guest, "err");
        assert_eq!(counts(&are(Paused)), [1]);
        host.ok(&["resume", "--wait"]);
        order(guest, "err");
        host.wait_status("the same error, with no pause", |status| counts(status) == [2]);
        are(Playing);

        // The editor's run ends with its own game, though players are in its debugger.
        order("host", "quit");
        host.wait_editor("host", Editing);
        host.wait_status("the end", |status| {
            GAMES[1..].iter().all(|name| status.named(name).unwrap().state == Stopped)
        });

        // They attach when the editor follows a play too, and Stop ends one at a breakpoint.
        project.write("playsync.toml", &ENTRIES.replace("count = 5", ""));
        fs::write(project.path(".guest"), "break").unwrap();
        host.wait_editor("guest", Stopped);
        host.ok(&["play"]);
        host.wait_editor("guest", Paused);
        host.wait_editor("host", Paused);
        host.ok(&["stop", "--wait"]);
    });
}
