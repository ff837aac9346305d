//! Each game's own `user://`.

use std::fs;
use std::path::{Path, PathBuf};

use EditorState::Editing;

use super::project::{PLAY, Project, godot};
use crate::fresh::play_fresh;
use crate::harness::*;

/// A title that Godot's settings, and its Run Instances dialog, both trip over.
const TITLE: &str = "Ready... Set... Zoe's Kite";
const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://saver.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
/// Counts its plays in a file and in a setting, and saves its settings as an options menu does.
const SAVER: &str = r#"extends Node
func _ready() -> void:
	var me: String = Playsync.editor_name
	var slot: String = FileAccess.get_file_as_string("user://slots/one") + "+"
	DirAccess.make_dir_absolute("user://slots")
	FileAccess.open("user://slots/one", FileAccess.WRITE).store_string(slot)
	var option: String = ProjectSettings.get_setting("game/" + me, "") + "+"
	ProjectSettings.set_setting("game/" + me, option)
	ProjectSettings.save_custom("user://override.cfg")
	var tool: Array = []
	OS.execute("sh", ["-c", "cat ${XDG_DATA_HOME:-~/.local/share}/tool/file"], tool)
	printerr("SAW %s %s %s %s %s" % [me, slot, option, tool[0], " ".join(OS.get_cmdline_user_args())])
	FileAccess.open("res://.played/" + me, FileAccess.WRITE).store_string(OS.get_user_data_dir())
"#;
const ENTRIES: &str = "ignore_errors = ['SAW']
[[editor]]
name = 'ed'
godot = 'kites'
count = 2
args = ['--headless']
[[editor]]
name = 'guest'
godot = 'kites'
player = true
count = 2
args = ['--headless']
";
/// As release 0.1 left a game's saved settings.
const OLD_OPTIONS: &str = r#"[application]
config/use_custom_user_dir=true
config/custom_user_dir_name="kites-playsync/guest-2"
[game]
guest-2="old"
"#;

#[test]
#[ignore = "needs Godot 4"]
fn each_godot_game_keeps_its_own_saves_settings_and_log() {
    lab(1, |lab| {
        let host = lab.host(1);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("saver.gd", SAVER);
        let application = format!(
            "config/name=\"{TITLE}\"\nconfig/project_settings_override=\"user://override.cfg\""
        );
        let settings = project.read("project.godot");
        let settings = settings.replace("config/name=\"Lab Racer\"", &application);
        project.write("project.godot", &(settings + "[editor]\nrun/main_run_args=\"-- mine\"\n"));
        host.write("playsync.toml", ENTRIES);
        host.write(".local/share/tool/file", "found");
        let usual = host.folder().join(".local/share/godot/app_userdata").join(TITLE);
        let old = usual.with_file_name(format!("{TITLE}-playsync"));
        host.write(old.join("guest-2/slots/one"), "old");
        host.write(old.join("guest-2/override.cfg"), OLD_OPTIONS);
        host.write(old.join("ed-1#2/slots/one"), "old");

        launch(&host, "ed-1");
        host.wait_editor("ed-1", Editing);
        project.user("run_instances:2");
        let settings = project.read("project.godot");
        let games = ["ed-1", "ed-1#2", "guest-1", "guest-2"];
        play(&host, &project, &games);
        let folders = play(&host, &project, &games);
        assert_eq!(folders[0], usual);
        let seen = ["++ ++", "old++ ++", "++ ++", "old++ old++"];
        for ((game, folder), seen) in games.iter().zip(&folders).zip(seen) {
            assert_eq!(lines_in_log(folder), [format!("SAW {game} {seen} found mine")]);
            let options = fs::read_to_string(folder.join("override.cfg")).unwrap();
            assert!(!options.contains("user_dir"), "{game} has saved {options}");
        }
        assert_eq!(fs::read_to_string(old.join("guest-2/slots/one")).unwrap(), "old++");
        assert_eq!(fs::read_dir(usual.join("logs")).unwrap().count(), 2, "a log for each play");
        assert_eq!(project.read("project.godot"), settings);

        // A feature override outranks a setting. A second editor's game has its own saves too.
        host.ok(&["quit", "ed-1"]);
        let custom = "[application]\nconfig/use_custom_user_dir=true\n\
                      config/custom_user_dir_name=\"kites\"\n\
                      config/custom_user_dir_name.editor=\"kites-dev\"\n";
        project.write("project.godot", &(settings + custom));
        let real = host.write(".local/share/kites-dev/slots/one", "real");
        launch(&host, "ed-2");
        host.wait_editor("ed-2", Editing);
        let games = ["ed-2", "ed-2#2", "guest-1", "guest-2"];
        for (game, folder) in games.iter().zip(play(&host, &project, &games)) {
            assert!(folder.ends_with(format!("{game}/kites-dev")), "{folder:?}");
            assert_eq!(lines_in_log(&folder), [format!("SAW {game} + + found mine")]);
        }
        assert_eq!(fs::read_to_string(real).unwrap(), "real");
        assert!(!host.folder().join(".local/share/kites-dev/logs").exists());
    });
}

#[test]
#[ignore = "needs Godot 4"]
fn in_a_fresh_play_every_godot_game_begins_with_empty_saves_of_its_own() {
    lab(1, |lab| {
        let host = lab.host(1);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("saver.gd", SAVER);
        let application = "config/name=\"Kites\"\nconfig/use_custom_user_dir=true\n\
                           config/project_settings_override=\"user://override.cfg\"";
        let settings = project.read("project.godot");
        project.write("project.godot", &settings.replace("config/name=\"Lab Racer\"", application));
        let late = "[[editor]]\nname = 'late'\ngodot = 'kites'\nplayer = true\nlate = true";
        host.write("playsync.toml", ENTRIES.replace("count = 2\n", "") + late);
        for folder in ["Kites", "playsync-saves/guest/Kites", "Kites-playsync/late"] {
            host.write(format!(".local/share/{folder}/slots/one"), "usual");
        }
        launch(&host, "ed");
        host.wait_editor("ed", Editing);
        project.user("run_instances:2");
        host.ok(&["up"]);
        // The editor itself keeps a lock for its recovery mode there.
        let usual = || {
            host.sh("cd .local/share; find Kites* playsync-saves ! -type d ! -name '.rec*' -printf '%p %C@\\n'").stdout
        };
        let before = usual();
        let assert_saw = |game: &str, marks: &str| {
            let folder = folder_of(&host, &project, game);
            assert!(folder.starts_with(host.home().join("fresh")), "{game}: {folder:?}");
            assert_eq!(lines_in_log(&folder), [format!("SAW {game} {marks} {marks}  ")]);
            fs::remove_file(project.path(".played").join(game)).unwrap();
        };

        fs::create_dir(project.path(".played")).unwrap();
        for _ in 0..2 {
            play_fresh(&host);
            for game in ["ed", "ed#2", "guest"] {
                assert_saw(game, "+");
            }
            host.ok(&["restart", "guest"]);
            assert_saw("guest", "++");
            host.ok(&["launch", "late"]);
            assert_saw("late", "+");
            host.ok(&["stop", "--wait"]);
        }
        assert_eq!(usual(), before);
        assert_eq!(fs::read_dir(host.home().join("fresh")).unwrap().count(), 1);

        project.user(PLAY);
        assert_eq!(folder_of(&host, &project, "ed"), host.folder().join(".local/share/Kites"));
    });
}

fn launch(host: &Host, name: &str) {
    let mut command = host.command(binary());
    command
        .args(["launch", name])
        .env("GODOT", godot())
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    Process::start("launch", &mut command).finish_within(3 * DEADLINE).expect_code(0);
}

/// Plays until all `games` have saved. Returns the `user://` of each.
fn play(host: &Host, project: &Project, games: &[&str]) -> Vec<PathBuf> {
    fs::create_dir(project.path(".played")).unwrap();
    project.user(PLAY);
    let folders = games.iter().map(|game| folder_of(host, project, game)).collect();
    host.run(&["stop", "--wait"]);
    fs::remove_dir_all(project.path(".played")).unwrap();
    folders
}

/// The `user://` of `game`, once it has saved.
fn folder_of(host: &Host, project: &Project, game: &str) -> PathBuf {
    wait(game, || match project.read(&format!(".played/{game}")) {
        folder if folder.is_empty() => Err(host.ok(&["logs"]).stdout),
        folder => Ok(PathBuf::from(folder)),
    })
}

fn lines_in_log(folder: &Path) -> Vec<String> {
    let log = fs::read_to_string(folder.join("logs/godot.log")).unwrap();
    log.lines().filter(|line| line.contains("SAW")).map(str::to_owned).collect()
}
