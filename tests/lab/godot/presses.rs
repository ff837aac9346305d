//! What a press of Run in an editor gives its game and its players.

use EditorState::{Editing, Playing};

use super::project::{PLAY, Project, godot};
use crate::harness::*;

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://teller.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
const TELLER: &str = r#"extends Node
func _ready() -> void:
	var tags: Array = ["gate", "red"].filter(func(tag: String) -> bool: return OS.has_feature(tag))
	var told: Array = [Playsync.editor_name, name, tags, OS.get_cmdline_user_args(), Engine.max_fps]
	print("%s runs %s with %s and %s at %d" % told)
	await Playsync.server_changed
	print("%s finds %d, %d" % [Playsync.editor_name, Playsync.server_port, Playsync.port_of("host")])
var _door: UDPServer = UDPServer.new()
func _process(_delta: float) -> void:
	if Playsync.role == "server" and FileAccess.file_exists(".host") and not _door.is_listening():
		_door.listen(7801)
"#;
const ENTRIES: &str = "[[editor]]
name = 'host'
godot = '.'
role = 'server'
tags = ['gate']
args = ['--lsp-port', '6100', '--max-fps', '30', '--', 'sand dunes', '${PLAYSYNC_COUNT}']
[[editor]]
name = 'guest'
godot = '.'
player = true
tags = ['red']
args = ['--max-fps', '20', '--', 'mine']
[[editor]]
name = 'usher'
godot = '.'
player = true
scene = 'res://main.tscn'
[[editor]]
name = 'cousin'
godot = '../copy/kites'
player = true
";

#[test]
#[ignore = "needs Godot 4"]
fn a_godot_press_gives_each_game_its_scene_arguments_feature_tags_and_later_the_hosts_port() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("arena.tscn", &SCENE.replace("Main", "Arena"));
        project.write("teller.gd", TELLER);
        project.write("playsync.toml", ENTRIES);
        let settings = project.read("project.godot") + "[editor]\nrun/main_run_args=\"-- all\"\n";
        project.write("project.godot", &settings);
        host.sh("mkdir copy && cp -r kites copy");
        let _editor = project.open();
        host.wait_editor("host", Editing);
        let wait_log = |text: &str| {
            wait(text, || match host.ok(&["logs"]).stdout {
                logs if logs.contains(text) => Ok(()),
                logs => Err(logs),
            });
        };

        project.user(PLAY);
        wait_log(r#"host runs Main with ["gate"] and ["all", "sand dunes", "1"] at 30"#);
        wait_log(r#"guest runs Main with ["red"] and ["all", "mine"] at 20"#);
        host.wait_imported("cousin");
        project.write(".host", "");
        wait_log("host finds 7801, 7801");
        wait_log("guest finds 7801, 7801");
        host.ok(&["stop", "--wait"]);

        project.user("run_instances:2");
        project.user("restart_game:arena.tscn");
        wait_log(r#"host#2 runs Arena with ["gate"] and ["all", "sand dunes", "1"] at 30"#);
        wait_log("guest runs Arena");
        wait_log("cousin runs Arena");
        host.wait_editor("usher", Playing);
        assert!(!host.ok(&["logs"]).stdout.contains("usher runs Arena"));
        host.ok(&["stop", "--wait"]);
        assert!(!project.read("project.godot").contains("dunes"));
        assert!(!project.read(".godot/editor/project_metadata.cfg").contains("gate"));
    });
}

/// Listens only after a while, and says whether it had when each other game got its `_ready`.
const SLOW_SERVER: &str = r#"extends Node
var _door: TCPServer = TCPServer.new()
func _ready() -> void:
	if Playsync.role == "server":
		await get_tree().create_timer(1.5).timeout
		DirAccess.make_dir_absolute("res://.listening")
		_door.listen(Playsync.server_port)
	elif DirAccess.dir_exists_absolute("res://.listening"):
		Playsync.succeed()
	else:
		Playsync.fail("too early")
"#;
const CLIENT_AND_PLAYERS: &str = "[[editor]]
name = 'me'
godot = '.'
role = 'client'
[[editor]]
name = 'world'
godot = '.'
player = true
role = 'server'
port = 7001
[[editor]]
name = 'guest'
godot = '.'
player = true
";
/// Presses Run between the addon's `hello` and its next frame, as a script does after `up`.
const HASTY_USER: &str = r#"@tool
extends EditorPlugin
func _ready() -> void:
	process_priority = 1
func _process(_delta: float) -> void:
	for plugin: Node in get_parent().get_children():
		var bridge: Variant = plugin.get("_bridge")
		if bridge and bridge.client.is_greeting():
			set_process(false)
			EditorInterface.play_main_scene()
"#;

#[test]
#[ignore = "needs Godot 4"]
fn the_first_press_in_a_godot_client_leads_at_once_and_waits_for_the_server() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("teller.gd", SLOW_SERVER);
        project.write("playsync.toml", CLIENT_AND_PLAYERS);
        project.write("addons/user/user.gd", HASTY_USER);
        let mut editor = host.command(godot());
        editor.args(["--headless", "--editor", "--path", "kites"]);
        let _editor = Process::start("godot", editor.env_remove("DISPLAY"));
        for name in ["me", "guest"] {
            let verdict = wait_within(3 * DEADLINE, name, || {
                let status = host.status();
                status.named(name).and_then(|row| row.verdict.clone()).ok_or(format!("{status:?}"))
            });
            assert!(verdict.passed, "{name}: {verdict:?}");
        }
    });
}

/// The second instance freezes. The first says so, and then its frame when it is asked.
const HALF_FROZEN: &str = r#"extends Node
var _tick: int = 0
func _physics_process(_delta: float) -> void:
	_tick += 1
	if Playsync.index == 2 and _tick == 30:
		DirAccess.make_dir_absolute("res://.frozen")
		while not FileAccess.file_exists("res://.thaw"):
			OS.delay_msec(50)
func _ready() -> void:
	if Playsync.index == 1:
		await _until(func() -> bool: return DirAccess.dir_exists_absolute("res://.frozen"))
		print("it is frozen")
		await _until(func() -> bool: return FileAccess.file_exists("res://.asked"))
		var asked: int = _tick
		await _until(func() -> bool: return _tick > asked + 120)
		print("was asked at ", asked)
func _until(condition: Callable) -> void:
	while not condition.call():
		await get_tree().physics_frame
"#;

#[test]
#[ignore = "needs Godot 4"]
fn an_editors_frame_stands_while_its_second_run_instance_is_frozen() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("teller.gd", HALF_FROZEN);
        let _editor = project.open();
        host.wait_status("the editor", |status| !status.editors.is_empty());
        project.user("run_instances:2");
        project.user(PLAY);
        let after = |text: &str| {
            wait_within(3 * DEADLINE, text, || {
                let logs = host.ok(&["logs"]).stdout;
                let rest = logs.split_once(text).and_then(|(_, rest)| rest.lines().next());
                rest.map(str::to_owned).ok_or(logs.clone())
            })
        };
        after("it is frozen");
        project.write(".asked", "");
        let asked: u64 = after("was asked at ").trim().parse().unwrap();
        assert!(host.status().editors[0].frame < Some(asked + 60));
        project.write(".thaw", "");
        host.wait_status("frames", |status| status.editors[0].frame > Some(asked + 120));
    });
}
