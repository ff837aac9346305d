//! The commands that drive games, on a game that counts all that it notices; see `godot/driven`.

use std::fs;

use serde_json::{Value, json};

use super::project::{PLAY, Project, godot};
use crate::harness::*;

const GUEST: &str = "[[editor]]\nname = 'guest'\ngodot = '.'\nplayer = true\n";
const DESK: &str = "[[editor]]\nname = 'desk'\ngodot = '.'\nargs = ['--headless']\n";
const PRESET: &str = r#"[preset.0]
name="Linux"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/architecture="x86_64"
"#;

/// The test game's folder, as the place where commands are given.
struct Games(Host);

impl Games {
    fn installed(host: &Host, entries: &str) -> Self {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/godot/driven");
        host.sh(&format!("cp -r '{source}' driven; playsync install driven"));
        host.write("driven/playsync.toml", entries);
        Self(host.clone())
    }

    fn up(&self, display: Option<&str>) {
        let mut up = self.0.command(binary());
        up.arg("up").current_dir(self.0.folder().join("driven")).env("GODOT", godot());
        up.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        up.envs(display.map(|display| ("DISPLAY", display)));
        Process::start("up", &mut up).finish_within(3 * DEADLINE).expect_code(0);
    }

    fn run(&self, line: &str) -> Finished {
        let mut command = self.0.command(binary());
        command.args(shell_words::split(line).unwrap()).current_dir(self.0.folder().join("driven"));
        Process::start(line, &mut command).finish_within(3 * DEADLINE)
    }

    /// Runs each line, which must succeed.
    #[track_caller]
    fn ok(&self, lines: &str) {
        for line in lines.lines() {
            self.run(line).expect_code(0);
        }
    }

    #[track_caller]
    fn refuses(&self, line: &str, why: &str) {
        self.run(&format!("{line} --within 50ms")).expect_code(1).expect_text(why);
    }

    /// Asserts the value that `line` gives in each of its games.
    #[track_caller]
    fn gives(&self, line: &str, expected: Value) {
        let document = self.run(&format!("{line} --json")).expect_code(0).json();
        let games = document["editors"].as_array().unwrap();
        assert!(!games.is_empty(), "{line}: {document}");
        for game in games {
            assert_eq!(game["value"], expected, "{line}, in {}", game["name"]);
        }
    }

    /// Asserts that `action` went down once and up once, and was down for so many ticks.
    #[track_caller]
    fn saw_one_press(&self, who: &str, action: &str, ticks: u64) {
        self.ok("wait --frames 2");
        let seen = json!({"ticks": [1, ticks, 1], "frames": [1, 1, 1], "events": [1, 1]});
        self.gives(&format!("get {who} Senses:seen:{action}"), seen);
        self.ok(&format!("call {who} Senses:forget"));
    }
}

#[test]
#[ignore = "needs Godot 4"]
fn a_godot_editors_games_and_its_players_are_driven_as_by_a_user() {
    lab(1, |lab| {
        let host = lab.host(1);
        let games = Games::installed(&host, &format!("{DESK}{GUEST}"));
        let project = Project::with_user(&host, "driven");
        games.up(None);
        project.user("run_instances:2");
        project.user(PLAY);
        games.ok("expect desk,guest Main --within 60s");
        let sizes = games.run("get all Main:size_at_start").expect_code(0).stdout;
        assert_eq!(sizes.matches("[800,600]").count(), 3, "{sizes}");

        presses_last_their_ticks(&games);
        paused_input_lands_on_the_next_tick(&games);
        clicks_reach_everything(&games);
        what_cannot_be_clicked_says_why(&games);
        text_is_typed(&games);
        values_are_read(&games);
        the_dock_mirrors_and_repeats_the_users_hands(&games, &project);

        games.ok("stop");
        host.wait_editor("desk", EditorState::Editing);
        assert_eq!(host.status().findings().count(), 0, "{}", host.status_json());
    });
}

fn presses_last_their_ticks(games: &Games) {
    // One of the games runs three ticks in each of its frames.
    games.ok("call guest Main:limit_frames 20");
    let presses = [
        ("jump", "jump", 1),
        ("jump", "jump", 30),
        ("key:space", "jump", 2),
        ("unbound", "unbound", 4),
        ("left", "left", 1),
    ];
    for (input, action, ticks) in presses {
        games.ok(&format!("press all {input} --frames {ticks}"));
        games.gives("get all space", json!(if action == "jump" { ticks } else { 0 }));
        games.saw_one_press("all", action, ticks);
    }
    games.ok("call guest Main:limit_frames 0
              hold all pad:left_x=-0.6
              expect all Senses:lean --is -0.6 --tolerance 0.001
              expect all Senses:strength --is 0.5 --tolerance 0.001
              release all
              expect all Senses:lean --is 0");
    games.refuses("press guest jmp", "the nearest are \"jump\"");
    games.refuses("press guest key:Spce", "no key named Spce");
}

fn paused_input_lands_on_the_next_tick(games: &Games) {
    games.ok("pause");
    games.0.wait_editor("guest", EditorState::Paused);
    games.0.wait_editor("desk", EditorState::Paused);
    games.ok("call all Senses:forget
              press all jump --frames 2
              click all Play");
    games.gives("get all Senses:seen:jump:events", json!([0, 0]));
    games.gives("get all Main:clicked", json!([]));
    games.ok("step 1
              expect all Senses:seen:jump:ticks --is [1,1,0]");
    games.gives("call all Main:take_clicks", json!(["Play"]));
    games.ok("resume");
    games.0.wait_editor("guest", EditorState::Playing);
    games.0.wait_editor("desk", EditorState::Playing);
    games.saw_one_press("all", "jump", 2);
}

fn clicks_reach_everything(games: &Games) {
    let named = ["Play", "Layered", "Inner", "Row 25", "Item 20", "Leaf 22", "Tab Two", "Coin"];
    for target in named.iter().chain(&["Crate", "Younger", "300,40"]) {
        games.ok(&format!("click all '{target}'"));
    }
    let noted = [&named[..], &["Crate", "Twin", "Play"]].concat();
    games.gives("call all Main:take_clicks", json!(noted));

    games.ok("click all Level
              click all 'Level Two'
              click all Level
              click all 'Level Two'
              click all 'Menu Two'
              click all 'Order Two'
              click all Ask
              expect all --text 'Are you there?'");
    games.refuses("click guest Play", "is covered by \"Notice\"");
    games.ok("click all OK
              call all Main:set_own_pause true
              click all Resume");
    games.refuses("click guest Play", "is disabled");
    games.ok("call all Main:set_own_pause false");
    let noted = ["Level Two", "Order Two", "Ask", "confirmed", "Resume"];
    games.gives("call all Main:take_clicks", json!(noted));
}

fn what_cannot_be_clicked_says_why(games: &Games) {
    games.refuses("click guest Locked", "is disabled");
    games.refuses("click guest 'Secret door'", "is hidden");
    games.refuses("click guest Twin", "say one of \"Elder\", \"Younger\"");
    games.refuses("click guest Under", "is covered by \"Lid\"");
    games.refuses("click guest Layerd", "the nearest are \"Layered\"");
    games.refuses("shot guest", "xvfb-run");
    games.gives("get guest Main:clicked", json!([]));
}

fn text_is_typed(games: &Games) {
    games.ok("type all 'Zoë 1!' --into Nickname
              type all ?
              press all key:Enter
              type all hunter2 --into 'Your password'
              press all key:Enter");
    games.gives("call all Main:take_clicks", json!(["Zoë 1!?", "hunter2"]));
    games.gives("get all Password:text", json!("(secret)"));
    let tree = games.run("tree guest").expect_code(0).expect_text("Nickname (LineEdit)").stdout;
    assert!(!tree.contains("hunter2") && !tree.contains("Playsync"), "{tree}");

    games.ok("call all Password:release_focus
              call all Senses:set typed ''
              type all aab
              press all key:Ctrl+S");
    games.gives("get all Senses:typed", json!("[A][A][B][Ctrl][Ctrl+S]"));
}

fn values_are_read(games: &Games) {
    games.gives("get all Coin:position:y", json!(560));
    games.gives("get all multiplayer:connected", json!(false));
    games.refuses("get guest Coin:positon", "the nearest are \"position\"");
    let described = json!("(1, 2) ff0000ff [3, 4] Coin 2.0");
    games.gives("call all Main:describe [1,2] '#ff0000' [3,4] Coin 2", described);
    games.refuses("call guest Main:describe 1", "cannot take 1 arguments");

    // The games' ticks differ too, and are never replicated.
    games.ok("expect all --same
              call guest Main:set score 5");
    games.refuses("expect all --same", "never agreed on Main:score");
}

fn the_dock_mirrors_and_repeats_the_users_hands(games: &Games, project: &Project) {
    let press = |button: &str| {
        wait(button, || match project.ask(&format!("press:{button}")) {
            answer if answer == "true" => Ok(()),
            _ => Err(project.ask("dock")),
        });
    };
    press("Mirror");
    wait("the mirror", || match games.0.status_json() {
        status if status["mirror"].is_object() => Ok(()),
        status => Err(status.to_string()),
    });
    games.ok("call desk Main:click_by_hand Elder
              expect guest Main:clicked --is '[\"Twin\"]'
              call desk Main:click_by_hand Password
              call desk Password:clear
              call desk Main:type_by_hand qxz
              expect guest Password:caret_column --is 3
              mirror --off");

    press("Do This at Every Run");
    project.wait_dock(&["lobby.play, which now runs at every Run"]);
    let scenario = project.read("lobby.play");
    let has_click =
        scenario.lines().any(|line| line.starts_with("click") && line.ends_with("Elder"));
    assert!(has_click && scenario.contains("--env"), "{scenario}");
    assert!(project.read("playsync.toml").contains("on_play = \"lobby.play\""));
}

#[test]
#[ignore = "needs Godot 4"]
fn a_release_export_of_a_godot_game_has_nothing_that_drives_it() {
    lab(1, |lab| {
        let host = lab.host(1);
        Games::installed(&host, "");
        host.write("driven/export_presets.cfg", PRESET);
        let mut export = host.command(godot());
        export.args(["--headless", "--path", "driven", "--export-pack", "Linux", "../game.zip"]);
        Process::start("export", &mut export).finish_within(3 * DEADLINE).expect_code(0);
        // A zip file has its files' names as plain text.
        let pack = fs::read(host.folder().join("game.zip")).unwrap();
        let pack = String::from_utf8_lossy(&pack);
        assert!(pack.contains("addons/playsync/playsync.gd"));
        assert!(!pack.contains("addons/playsync/drive/"));
    });
}

#[test]
#[ignore = "needs Godot 4"]
fn godot_windows_are_driven_without_the_focus_and_give_pictures_in_a_pause() {
    lab(1, |lab| {
        let host = lab.host(1);
        if !host.sh("command -v Xvfb && command -v xdotool || true").stdout.contains("xdotool") {
            return skip("driving windows", "Xvfb and xdotool are not installed");
        }
        // With no socket file, it is reached only from this host's network.
        let mut screen = host.command("Xvfb");
        screen.args([":1", "-screen", "0", "1000x300x24", "-nolock", "-nolisten", "unix"]);
        let _screen = Process::start("Xvfb", screen.arg("-noreset"));
        let xdotool = |words: &str| {
            wait(words, || {
                let mut command = host.command("xdotool");
                command.args(words.split(' ')).env("DISPLAY", ":1");
                let done = Process::run("xdotool", &mut command);
                if done.code == Some(0) { Ok(()) } else { Err(done.to_string()) }
            });
        };
        xdotool("getdisplaygeometry");
        let games = Games::installed(&host, &format!("{GUEST}count = 2\n"));
        games.up(Some(":1"));
        games.ok("play
                  call all Main:limit_frames 20 --within 60s");

        xdotool("search --name ^guest-1 windowfocus");
        games.ok("expect guest-1 Main:is_focused --is true --within 30s
                  hold guest-1 jump
                  wait --frames 2");
        xdotool("search --name ^guest-2 windowfocus");
        games.ok("expect guest-1 Main:is_focused --is false --within 30s
                  call guest-1 Senses:set space_ticks 0
                  expect guest-1 space --above 5 --within 30s
                  release guest-1
                  wait --frames 2
                  click guest-1 'Row 25'
                  type guest-1 Ann --into Nickname");
        games.gives("get guest-1 Senses:seen:jump:events", json!([1, 1]));
        games.gives("get guest-1 Main:clicked", json!(["Row 25"]));
        games.gives("get guest-1 Nickname:text", json!("Ann"));

        // The window is half the game's size, with a bar of 50 pixels at each side.
        xdotool("search --name ^guest-2 mousemove --window %1 200 20 click 1");
        games.ok("expect guest-2 Main:clicked --contains Play --within 30s");
        games.run("scenario").expect_code(0).expect_text("click guest-2 Play");

        games.ok("pause");
        host.wait_editor("guest-1", EditorState::Paused);
        games.ok("shot all");
        let picture = |name| fs::read(host.folder().join(format!("driven/{name}.png"))).unwrap();
        assert!(picture("guest-1").starts_with(b"\x89PNG"));
        assert!(picture("guest-1") != picture("guest-2"), "they show different names");
    });
}
