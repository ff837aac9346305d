//! Unity's imitation, Godot and Bevy in one session, playing the game of Bevy's `lobby` example.

use std::path::PathBuf;

use super::project::godot;
use crate::harness::*;

const PROJECT: &str = r#"config_version=5
[application]
config/name="Game"
run/main_scene="res://main.tscn"
"#;
const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
/// Its 0.1 is a double and the others' a float. Its number of players is a float and theirs is not.
const GUEST: &str = r#"extends Node
var _host: PacketPeerUDP = PacketPeerUDP.new()
func _ready() -> void:
	_host.connect_to_host(Playsync.server_address, Playsync.server_port)
	Playsync.check("rules", 0, [float(Playsync.players), "café", 0.1, Vector3(1, 0.3, -2)])
func _physics_process(_delta: float) -> void:
	_host.put_packet([0])
	while _host.get_available_packet_count() > 0:
		if _host.get_packet()[3] == Playsync.players:
			Playsync.succeed("GDScript sees %d" % Playsync.players)
"#;

#[test]
#[ignore = "needs Godot 4 and Mono"]
fn three_engines_meet_pass_and_agree_until_one_differs_in_the_last_bit() {
    let lobby = PathBuf::from(env!("CARGO_BIN_EXE_playsync")).with_file_name("examples/lobby");
    if !lobby.exists() {
        return skip("three engines", "Bevy's example is built by `cargo test --workspace`");
    }
    lab(1, |lab| {
        let host = lab.host(1);
        for (file, text) in [("project.godot", PROJECT), ("main.tscn", SCENE), ("main.gd", GUEST)] {
            host.write(format!("guest/{file}"), text);
        }
        host.ok(&["install", "guest"]);
        let run = |slip: &str| {
            let plant = format!("join,greet each frame{slip}");
            let entries = [
                ("bevy", format!("command = {}\nrole = 'server'\nport = 7777", json!([lobby]))),
                ("godot", "godot = 'guest'\nargs = ['--headless']".to_owned()),
                ("build", format!("command = {}", Unity::command(&["--build", "--plant", &plant]))),
            ];
            let players = entries.map(|(name, rest)| {
                format!("[[editor]]\nname = '{name}'\nplayer = true\njudge = true\n{rest}\n")
            });
            let editor = Unity::command(&["--plant", "join,greet each frame"]);
            let editor = format!(
                "[[editor]]\nname = 'editor'\ncommand = {editor}\njudge = true\n\
                 ready = {{ bridge = true }}\n"
            );
            host.write("playsync.toml", editor + &players.concat());
            let mut run = host.command(binary());
            run.args(["run", "--verdict", "--json"]).env("GODOT", godot());
            Process::start("run", &mut run).finish_within(6 * DEADLINE)
        };

        let agreed = run("").expect_code(0).expect_text("4 players are in");
        let agreed = agreed.expect_text("GDScript sees 4").expect_text("C# sees 4").json();
        // The first to arrive is what the other three are compared with.
        let play = &agreed["plays"][0];
        assert_eq!(
            play["checks"],
            json!({"compared": 3, "alone": 0, "dropped": 0, "unconfirmed": 0}),
            "{agreed}"
        );

        let slipped = run(",slip").expect_code(1).expect_text("rules/2 differs on tick 0").json();
        let sides = slipped["plays"][0]["desync"]["values"].as_array().unwrap();
        let build = sides.iter().find(|side| side["name"] == "build").unwrap();
        assert_eq!(build["value"][2].as_f64().unwrap() as f32, 0.1_f32.next_up(), "{slipped}");
    });
}
