//! Players' windows, on a display of the lab's own.

use std::fs;

use EditorState::{Playing, Stopped};

use super::project::{Project, godot};
use crate::harness::*;

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://menu.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
/// It listens once H is pressed. Like many games, it heeds its focus and tiles its own window.
const MENU: &str = r#"extends Node
var _door: TCPServer = TCPServer.new()
func _ready() -> void:
	await get_tree().create_timer(0.3).timeout
	get_window().size = Vector2i(1400, 900)
	get_window().position = Vector2i.ZERO
	await get_tree().process_frame
	get_window().title = "Tiled"
func _notification(what: int) -> void:
	if what in [NOTIFICATION_WM_WINDOW_FOCUS_IN, NOTIFICATION_APPLICATION_FOCUS_IN]:
		assert(is_node_ready())
func _input(event: InputEvent) -> void:
	if event is InputEventKey and event.keycode == KEY_H and event.pressed:
		_door.listen(Playsync.server_port)
"#;
const SETTINGS: &str = "[application]\nrun/max_fps=10\n[editor]\nrun/main_run_args=\"--headless\"\n\
                        [audio]\ndriver/driver=\"Dummy\"\n\
                        [rendering]\nrenderer/rendering_method=\"gl_compatibility\"\n";
const ENTRIES: &str = "[[editor]]
name = 'host'
godot = 'kites'
player = true
role = 'server'
port = 7777
[[editor]]
name = 'guest'
godot = 'kites'
player = true
role = 'client'
";

#[test]
#[ignore = "needs Godot 4"]
fn a_waiting_godot_player_has_its_tile_and_f8_in_its_window_stops_the_play() {
    lab(1, |lab| {
        let host = lab.host(1);
        if !host.sh("command -v Xvfb && command -v xdotool || true").stdout.contains("xdotool") {
            return skip("a player's window", "Xvfb and xdotool are not installed");
        }
        // With no socket file, it is reached only from this host's network.
        let mut screen = host.command("Xvfb");
        screen.args([":1", "-screen", "0", "1400x900x24", "-nolock", "-nolisten", "unix"]);
        let _screen = Process::start("Xvfb", screen.arg("-noreset"));
        let xdotool = |words: &str| host.sh(&format!("DISPLAY=:1 xdotool {words} || true")).stdout;
        let wait_for = |words: &str| {
            wait(words, || {
                Some(xdotool(words)).filter(|text| !text.is_empty()).ok_or("nothing".to_owned())
            })
        };
        wait_for("getdisplaygeometry");
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("menu.gd", MENU);
        project.write("project.godot", &(project.read("project.godot") + SETTINGS));
        fs::remove_dir_all(project.path("addons/user")).unwrap();
        host.write("playsync.toml", ENTRIES);
        // The guest is to wait for its host however long the test takes.
        host.write(".playsync/config.toml", "start_timeout = '10min'");
        let mut up = host.command(binary());
        up.arg("up").env("GODOT", godot()).env("DISPLAY", ":1").env_remove("WAYLAND_DISPLAY");
        Process::run("up", &mut up).expect_code(0);
        let waiting = "search --name '^guest .client. waits for the server to listen on port 7777'";
        let running = |name: &str| format!("search --name '^{name} .* - Tiled'");
        let expect_tile = |search: &str| {
            let place = wait_for(&format!("{search} getwindowgeometry --shell"));
            assert!(place.contains("X=0\nY=450\nWIDTH=800\n"), "{place}");
        };
        let press = |search: &str, key: &str| {
            xdotool(&format!("windowfocus --sync {} key {key}", wait_for(search).trim()));
        };
        let stop_with_f8 = |search: &str| {
            press(search, "F8");
            for name in ["host", "guest"] {
                assert_eq!(host.wait_editor(name, Stopped).errors, []);
            }
        };

        host.ok(&["play"]);
        host.wait_imported("host");
        expect_tile(waiting);
        stop_with_f8(waiting);

        host.ok(&["play"]);
        // A key that is not F8 does nothing there.
        press(waiting, "h");
        press(&running("host"), "h");
        host.wait_editor("guest", Playing);
        expect_tile(&running("guest"));
        assert_eq!(xdotool(waiting), "");
        stop_with_f8(&running("guest"));
    });
}
