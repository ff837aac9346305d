//! The report of a real game's failure, as data and in a browser.

use super::project::{Project, godot};
use crate::harness::*;

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://lobby.gd" id="1"]
[node name="Main" type="VBoxContainer"]
script = ExtResource("1")
[node name="Password" type="LineEdit" parent="."]
secret = true
[node name="Join" type="Button" parent="."]
text = "<i>Join</i>"
"#;
const LOBBY: &str = r#"extends Control
const MARKUP: String = "</script><img src=x onerror=alert(1)>"
func _ready() -> void:
	print(MARKUP)
	Playsync.watch(MARKUP, MARKUP)
	$Join.pressed.connect(func() -> void: get_node_or_null("Nobody").queue_free())
"#;
const SCENARIO: &str = "call all Password:set_text hunter2b\ntype all hunter2 --into Password\nclick '<b>guest-2' Join\nwait 60s\n";

#[test]
#[ignore = "needs Godot 4, and `.ci/page install`"]
fn godot_a_failed_run_tells_who_broke_where_and_after_what() {
    lab(1, |lab| {
        let host = lab.host(1);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("lobby.gd", LOBBY);
        host.write("join.play", SCENARIO);
        let guests = "[[editor]]\nname = '<b>guest'\ngodot = 'kites'\nplayer = true\ncount = 2\n";
        host.write("playsync.toml", guests);
        let mut run = host.command(binary());
        run.args(["run", "join.play"]).env("GODOT", godot());
        run.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        Process::start("run", &mut run).finish_within(3 * DEADLINE).expect_code(1);

        let report = host.ok(&["report", "--json"]).json();
        let first = &report["findings"][0];
        assert_eq!(first["name"], "<b>guest-2", "{first}");
        assert!(first["source"]["lines"][3].as_str().unwrap().contains("Nobody"), "{first}");
        let events = report["events"].as_array().unwrap().iter();
        let mut inputs =
            events.filter(|event| event["event"] == "input" && event["game"] == first["game"]);
        let click = inputs.next_back().unwrap();
        assert_eq!((&click["act"]["target"], &click["by"]), (&json!("Join"), &json!("scenario")));
        assert!(click["t"].as_u64() <= first["t"].as_u64());
        assert_eq!(inputs.next_back().unwrap()["secret"], true);
        for game in report["games"].as_array().unwrap() {
            let mut pictures = game["pictures"].as_array().unwrap().iter();
            let end = pictures.find(|picture| picture["why"] == "end");
            assert!(end.is_some_and(|end| end["texts"].to_string().contains("<i>Join")), "{game}");
        }
        assert!(report["scenario"].as_str().unwrap().contains("Password"));
        host.sh("! grep -r hunter2 .playsync/plays playsync-report.html");

        let mut browser = host.command(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/page"));
        browser.args(["open", "playsync-report.html", "<b>guest-2", "lobby.gd:6"]);
        Process::start("browser", &mut browser).finish_within(3 * DEADLINE).expect_code(0);
    });
}
