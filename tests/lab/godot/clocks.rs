//! A game that takes its ticks from the wall clock.

use std::time::Duration;

use EditorState::{Editing, Paused, Playing};

use super::project::{PLAY, Project};
use crate::harness::*;

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://clock.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
const GAME_API: &str = include_str!("../../../docs/reference/game-api.md");
/// What the manual's recipe leaves to the game. `lost` is the real time that gave no ticks.
const REST: &str = r#"
var ticks: int = 0
var heard: String = ""
var began: float = next_tick_at
func _init() -> void:
	Playsync.paused.connect(hear.bind("p"))
	Playsync.stepped.connect(hear.bind("s"))
	Playsync.resumed.connect(hear.bind("r").unbind(1))
func hear(letter: String) -> void:
	heard += letter
	Playsync.watch("heard", heard)
	Playsync.watch("ticks", ticks)
func run_tick() -> void:
	ticks += 1
	Playsync.watch("ticks", ticks)
	if not is_paused:
		Playsync.watch("lost", next_tick_at - began - (ticks - heard.count("s")) * TICK)
	if FileAccess.file_exists("res://." + Playsync.editor_name):
		DirAccess.remove_absolute("res://." + Playsync.editor_name)
		breakpoint
"#;
const ENTRIES: &str = "[[editor]]
name = 'host'
godot = '.'
[[editor]]
name = 'guest'
godot = '.'
player = true
";
const GAMES: [&str; 2] = ["host", "guest"];
const REST_TIME: Duration = Duration::from_secs(1);

#[test]
#[ignore = "needs Godot 4"]
fn a_godot_games_own_clock_stands_in_a_pause_and_ticks_once_a_step() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::installed(&host, "kites");
        let (_, recipe) = GAME_API.split_once("```gdscript\nconst TICK").unwrap();
        let (recipe, _) = recipe.split_once("```").unwrap();
        project.write("main.tscn", SCENE);
        project.write("clock.gd", &format!("extends Node\nconst TICK{recipe}{REST}"));
        project.write("playsync.toml", ENTRIES);
        let _editor = project.open();
        host.wait_editor("host", Editing);
        let number = |row: &EditorStatus, key: &str| row.values.get(key).and_then(Value::as_f64);
        let wait_all = |what: &str, holds: &dyn Fn(&EditorStatus) -> bool| {
            let status = host.wait_status(what, |status| {
                GAMES.iter().all(|name| status.named(name).is_some_and(holds))
            });
            GAMES.map(|name| status.named(name).unwrap().clone())
        };
        let have_heard = |signals: &str, state: EditorState| {
            wait_all(signals, &|row| {
                row.state == state && row.values.get("heard") == Some(&json!(signals))
            })
        };
        let ticks = |rows: [EditorStatus; 2]| rows.map(|row| number(&row, "ticks").unwrap());
        let have_lost = |time: Duration| {
            wait_all("no ticks for the pause", &|row| {
                number(row, "lost") >= Some(time.as_secs_f64())
            })
        };

        project.user(PLAY);
        wait_all("ticks", &|row| number(row, "ticks") > Some(2.0));
        host.ok(&["pause", "--wait"]);
        let before = ticks(have_heard("p", Paused));
        stays(REST_TIME, "the pause", || ticks(have_heard("p", Paused)) == before);
        host.ok(&["step", "1", "--wait"]);
        assert_eq!(ticks(have_heard("ps", Paused)), before.map(|tick| tick + 1.0));
        host.ok(&["step", "3", "--wait"]);
        assert_eq!(ticks(have_heard("pssss", Paused)), before.map(|tick| tick + 4.0));
        host.ok(&["resume", "--wait"]);
        have_heard("pssssr", Playing);
        have_lost(REST_TIME);

        project.write(".host", "");
        let are_paused = || wait_all("the breakpoint", &|row| row.state == Paused);
        are_paused();
        stays(REST_TIME, "the breakpoint", || are_paused()[0].reason.is_some());
        host.ok(&["resume", "--wait"]);
        have_heard("pssssrpr", Playing);
        have_lost(2 * REST_TIME);
    });
}
