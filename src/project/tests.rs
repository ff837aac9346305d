use std::fs;

use tempfile::TempDir;

use super::*;
use crate::process::{Launch, Process, ProcessId};

const SERVER: &str = "[[editor]]\nname = \"sérveur\"\ncommand = [\"./my server\", \"-p\", 7777]\n";

fn write(folder: &TempDir, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = normalize(folder.path()).join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

fn load(folder: &TempDir, contents: impl AsRef<[u8]>) -> Result<Vec<Instance>, Error> {
    super::load(&write(folder, FILE_NAME, contents)).map(|project| project.instances)
}

fn plan(instance: &Instance, env: &[(&str, &Path)]) -> Result<Launch, String> {
    let env = env.iter().map(|(name, path)| (name.to_string(), path.display().to_string()));
    super::plan(instance, "home".as_ref(), &env.collect()).map_err(|error| format!("{error:#}"))
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let folder = TempDir::new().unwrap();
    let expected = load(&folder, SERVER).unwrap();
    assert_eq!(expected[0].name, "sérveur");
    assert_eq!(expected[0].entry.args, ["-p", "7777"]);
    let windows = format!("\u{feff}{}", SERVER.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(&folder, &windows).unwrap(), expected);
    assert_eq!(load(&folder, utf16).unwrap(), expected);
    let latin1 = load(&folder, b"[[editor]]\nname = \"s\xe9\"").unwrap_err().to_string();
    assert!(latin1.contains(":2: this is not UTF-8"), "{latin1}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_unity_build_is_found_without_its_extension() {
    let folder = TempDir::new().unwrap();
    let build = write(&folder, "Build/Game.x86_64", "");
    let instances = load(&folder, "[[editor]]\nname = 'guest'\ncommand = ['Build/Game']").unwrap();
    assert_eq!(plan(&instances[0], &[]).unwrap().program, build);
}

#[test]
#[cfg(target_os = "linux")]
fn a_game_that_cargo_built_finds_its_assets_and_libraries() {
    let folder = TempDir::new().unwrap();
    let package = write(&folder, "Cargo.toml", "").parent().unwrap().display().to_string();
    for file in [".cargo-lock", "examples/game", "deps/libbevy_dylib-1f.so"] {
        write(&folder, &format!("target/debug/{file}"), "");
    }
    let file = "[[editor]]\nname = 'guest'\ncommand = ['target/debug/examples/game']";
    let shell = [("PATH", folder.path()), ("LD_LIBRARY_PATH", Path::new("/opt/lib"))];
    let env = plan(&load(&folder, file).unwrap()[0], &shell).unwrap().env;
    assert_eq!(env["CARGO_MANIFEST_DIR"], package);
    assert_eq!(env["LD_LIBRARY_PATH"], format!("{package}/target/debug/deps:/opt/lib"));
}

#[test]
fn mistakes_come_with_their_line_and_a_suggestion() {
    let folder = TempDir::new().unwrap();
    for (addition, line, suggestion) in [
        ("rol = \"server\"", 4, "did you mean `role`?"),
        ("\nready = { prot = 1 }", 5, "did you mean `port`?"),
        ("ready = { port = 70000 }", 4, "from 1 to 65535"),
        ("port = \"7000${PLAYSYNC_INDEX}\"", 4, "and not \"70001\""),
        ("port = \"${PLAYSYNC_SERVER_PORT}\"", 4, "from 1 to 65535"),
        ("[[editor]]\nname = 'u'\nunity = '.'\nplayer = true", 7, "development build"),
        ("player = true\nduring_play = false", 5, "remove `during_play`"),
        ("ignore_errors = ['x']", 4, "move it to the top"),
        ("network = 'moble'", 4, "wifi, broadband, mobile"),
        ("network = { delay = 40 }", 4, "with its unit"),
        ("network = { dealy = '40ms' }", 4, "did you mean `delay`?"),
        ("network = { loss = 101 }", 4, "give 0 to 100"),
        ("role = 'server'\nnetwork = {}", 5, "move it to a player's entry"),
        ("prepare = 'git pull'", 4, "prepare = [\"git\", \"pull\""),
        ("prepare = []", 4, "is empty"),
        ("ready = 7777", 4, "ready = { port = 7777 }"),
        ("count = 0", 4, "from 1 to 64"),
        ("count = \"2\"", 4, "count = 2"),
        ("args = \"-a -b\"", 4, "args = [\"--level\", \"arena\"]"),
        ("tags = [\"a,b\"]", 4, "without commas"),
        ("during_play = \"yes\"", 4, "true or false"),
        ("role = server", 4, "text in quotes"),
        ("role = “server”", 4, "curly quotes"),
        ("name = \"again\"", 4, "its own [[editor]]"),
        ("unity = \"Game\"", 1, "exactly one of"),
        (r#"cwd = "C:\Work\Game""#, 4, "forward slashes"),
        (r#"cwd = "..\new\temp""#, 4, "forward slashes"),
        (r#"args = ["D:\builds\new"]"#, 4, "forward slashes"),
        ("[[editors]]", 4, "did you mean `editor`?"),
        ("[[editor]]\ngodot = \".\"", 4, "add name"),
        ("[[editor]]\nname = \"a@b\"", 5, "NAME@NODE"),
        ("[[editor]]\nname = \"a\"\ncommand = []", 6, "command = [\"./server\""),
        ("[[editor]]\nname = \"a\"\ngodot = \".\"\ncount = 64", 4, "at most 64"),
        ("count = 2\n[[editor]]\nname = \"sérveur-2\"\ngodot = \".\"", 5, "already an editor"),
    ] {
        let error = load(&folder, format!("{SERVER}{addition}")).unwrap_err().to_string();
        assert!(error.contains(&format!("toml:{line}: ")) && error.contains(suggestion), "{error}");
    }
    for (file, suggestion) in [
        ("", "names no editor"),
        ("[editor]\nname = \"a\"", "the line [[editor]]"),
        ("version = 2", "upgrade playsync"),
    ] {
        let error = load(&folder, file).unwrap_err().to_string();
        assert!(error.contains(suggestion), "{error}");
    }
}

#[test]
fn a_network_is_figures_or_a_preset_and_an_empty_one_is_still_a_relay() {
    let folder = TempDir::new().unwrap();
    for (line, expected) in [
        ("", None),
        ("network = {}", Some("clear")),
        ("network = 'Mobile'", Some("50+-20 ms, 2% loss")),
        ("network = { delay = '0.1s', loss = '2.5%' }", Some("100 ms, 2.5% loss")),
        ("[editor.network]\njitter = '5 ms'\nloss = 0.5", Some("0+-5 ms, 0.5% loss")),
    ] {
        let network = load(&folder, format!("{SERVER}{line}")).unwrap()[0].entry.network;
        assert_eq!(network.map(|network| network.to_string()).as_deref(), expected);
    }
}

#[test]
fn an_instance_is_told_who_it_is() {
    let folder = TempDir::new().unwrap();
    let more = "count = 2\ntags = [\"a\", \"b\"]\nrole = \"client\"\nenv = { N = 1 }";
    let instances = load(&folder, format!("{SERVER}{more}")).unwrap();
    assert!(plan(&instances[1], &[]).unwrap_err().contains("build it"));

    let program = write(&folder, "my server", "");
    let shell = Path::new("shell");
    let launch = plan(&instances[1], &[("N", shell), ("n", shell)]).unwrap();
    assert_eq!(launch.program, program);
    let told = ["NAME", "ROLE", "INDEX", "COUNT", "TAGS"];
    let told = told.map(|name| launch.env[&format!("PLAYSYNC_{name}")].as_str());
    assert_eq!(told, ["sérveur-2", "client", "2", "2", "a,b"]);
    assert_eq!(launch.env["N"], "1");
    assert_eq!(launch.env.contains_key("n"), cfg!(unix));
    assert!(Path::new(&launch.env["PLAYSYNC_HOME"]).is_absolute());
}

#[test]
fn replicas_get_their_own_ports_and_a_server_is_ready_when_its_port_is_bound() {
    let table = |name, keys| format!("[[editor]]\nname = '{name}'\ncommand = ['x']\n{keys}\n");
    let file = [
        table("zone", "count = 2\nready.port = '80${PLAYSYNC_COUNT}${PLAYSYNC_INDEX}'"),
        table("proxy", "port = 9000\nready.port = '${PLAYSYNC_SERVER_PORT}'"),
        table("bot", "port = 9001"),
        table("server", "role = 'server'\nport = 7777"),
    ];
    let instances = load(&TempDir::new().unwrap(), file.concat()).unwrap();
    let ports =
        instances.iter().map(|Instance { entry, .. }| (entry.port.unwrap(), entry.ready.port));
    let awaited = |port| (port, Some(port));
    let expected = [awaited(8021), awaited(8022), (9000, Some(7777)), (9001, None), awaited(7777)];
    assert_eq!(Vec::from_iter(ports), expected);
}

#[test]
fn a_godot_player_runs_its_scene_without_the_editor() {
    let folder = TempDir::new().unwrap();
    write(&folder, "project.godot", "[application]\r\nconfig/name=\"My \\\"Game\\\"\"\r\n");
    let table = "[[editor]]\nname = 'g'\ngodot = '.'\nexecutable = 'godot'\nargs = ['--', 'x']\n\
                 player = true\nscene = 'res://arena.tscn'";
    let player = &load(&folder, table).unwrap()[0];
    assert!(player.entry.during_play);
    assert_eq!(player.session.as_deref(), Some("My \"Game\""));
    let project = normalize(folder.path());
    let expected = ["--path", project.to_str().unwrap(), "res://arena.tscn", "--", "x"];
    assert_eq!(plan(player, &[]).unwrap().args, expected);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it has the folders of Unity Hub on Linux")]
fn unity_opens_the_project_and_its_clones_with_the_right_version() {
    let folder = TempDir::new().unwrap();
    let root = normalize(folder.path());
    let env = [("HOME", &*root), ("XDG_CONFIG_HOME", &root.join("config"))];
    let games = load(&folder, "[[editor]]\nname = 'g'\nunity = 'My Game'\ncount = 3").unwrap();
    assert!(plan(&games[0], &env).unwrap_err().contains("not a Unity project"));

    for project in ["My Game", "My Game_clone_1"] {
        let version = "\u{feff}m_EditorVersion: 6000.0.9f1\r\n";
        write(&folder, &format!("{project}/ProjectSettings/ProjectVersion.txt"), version);
    }
    write(&folder, "My Game_clone_1/.clone", "");
    write(&folder, "Unity/Hub/Editor/2022.3.1f1/Editor/Unity", "");
    let missing = plan(&games[0], &env).unwrap_err();
    assert!(missing.contains("6000.0.9f1 is not installed (found 2022.3.1f1"), "{missing}");

    let editor = write(&folder, "moved/6000.0.9f1/Editor/Unity", "");
    let moved = serde_json::json!(root.join("moved")).to_string();
    write(&folder, "config/UnityHub/secondaryInstallPath.json", moved);
    let lock = write(&folder, "My Game_clone_1/Temp/UnityLockfile", "");
    let launch = plan(&games[1], &env).unwrap();
    assert_eq!(launch.program, editor);
    assert_eq!(launch.args[..2], ["-projectPath", root.join("My Game_clone_1").to_str().unwrap()]);
    assert!(!lock.exists());
    assert!(plan(&games[2], &env).unwrap_err().contains("--count 2`"));
}

/// A Unity project called Game, and the instances of an entry for it with these further `keys`.
fn unity_game(folder: &TempDir, keys: &str) -> Vec<Instance> {
    write(folder, "Game/ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 6000.0.9f1");
    load(folder, format!("[[editor]]\nname = 'g'\nunity = 'Game'\n{keys}")).unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it has the folders of Unity Hub on Linux")]
fn unity_is_found_in_a_folder_that_names_its_architecture() {
    let folder = TempDir::new().unwrap();
    let root = normalize(folder.path());
    let game = &unity_game(&folder, "")[0];
    let program =
        || plan(game, &[("HOME", &root), ("XDG_CONFIG_HOME", &root)]).map(|launch| launch.program);
    write(&folder, "Unity/Hub/Editor/6000.0.9f10/Editor/Unity", "");
    assert!(program().unwrap_err().contains("is not installed"));
    for name in ["6000.0.9f1-x86_64", "6000.0.9f1"] {
        let editor = write(&folder, &format!("Unity/Hub/Editor/{name}/Editor/Unity"), "");
        assert_eq!(program(), Ok(editor));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it has the folders of Unity Hub on Linux")]
fn unity_that_was_located_by_hand_is_found_in_the_hubs_lists() {
    use serde_json::json;
    let folder = TempDir::new().unwrap();
    let root = normalize(folder.path());
    let game = &unity_game(&folder, "")[0];
    let program =
        || plan(game, &[("HOME", &root), ("XDG_CONFIG_HOME", &root)]).map(|launch| launch.program);
    let editor = write(&folder, "mine/Editor/Unity", "");
    let other = write(&folder, "other", "");
    let entry = |version: &str, location| json!({"version": version, "location": location});
    let ours = |location| entry("6000.0.9f1", location);
    let others = [json!(null), entry("2022.3.1f1", json!(other)), ours(json!(["/gone/Unity"]))];
    let with = |last| json!({"data": ([&others[..], &[last]].concat())});
    for (file, list) in [
        ("UnityHub/editors.json", json!({"6000.0.9f1": ours(json!([editor]))})),
        ("UnityHub/editors-v2.json", with(ours(json!([editor])))),
        ("unityhub/editors-v2.json", with(ours(json!(editor)))),
    ] {
        write(&folder, file, list.to_string());
        assert_eq!(program().as_ref(), Ok(&editor), "{file}");
        write(&folder, file, "{damaged");
        assert!(program().unwrap_err().contains("is not installed"));
    }
}

/// Multiplayer Play Mode names its players' logs after the value of an argument with `logFile`
/// in it, in just that case.
#[test]
fn unitys_log_is_asked_for_in_a_way_that_multiplayer_play_mode_overlooks() {
    let folder = TempDir::new().unwrap();
    let args = |keys| plan(&unity_game(&folder, keys)[0], &[]).unwrap().args;
    assert_eq!(args("executable = 'unity'")[2..], ["-logfile", "-"]);
    assert_eq!(args("executable = 'unity'\nargs = ['-logFile', 'a']")[2..], ["-logFile", "a"]);
}

#[test]
fn a_lock_file_that_is_held_is_not_taken_for_stale() {
    let folder = TempDir::new().unwrap();
    let game = &unity_game(&folder, "executable = 'unity'")[0];
    let lock = write(&folder, "Game/Temp/UnityLockfile", "");
    let held = fs::File::open(&lock).unwrap();
    held.lock().unwrap();
    let refusal = plan(game, &[]).unwrap_err();
    assert!(refusal.contains("open already") && lock.exists(), "{refusal}");
}

#[test]
fn a_clone_gets_the_originals_packages_before_each_launch() {
    let folder = TempDir::new().unwrap();
    write(&folder, "Game_clone_0/.clone", "");
    write(&folder, "Game_clone_0/ProjectSettings/ProjectVersion.txt", "");
    let manifest = write(&folder, "Game_clone_0/Packages/manifest.json", "{}");
    let dropped = write(&folder, "Game_clone_0/Packages/dropped/package.json", "{}");
    write(&folder, "Game/Packages/com.playsync.bridge/package.json", "{}");
    let games = unity_game(&folder, "executable = 'unity'\ncount = 2");
    for text in ["one", "and two"] {
        write(&folder, "Game/Packages/manifest.json", text);
        plan(&games[1], &[]).unwrap();
        assert_eq!(fs::read_to_string(&manifest).unwrap(), text);
    }
    assert!(!dropped.parent().unwrap().exists());
    assert!(games[1].has_bridge);
}

#[test]
fn godot_is_found_by_its_variable_before_the_path() {
    let folder = TempDir::new().unwrap();
    let game = &load(&folder, "[[editor]]\nname = 'g'\ngodot = 'game'").unwrap()[0];
    assert!(plan(game, &[]).unwrap_err().contains("no project.godot"));
    write(&folder, "game/project.godot", "");
    let on_path = write(&folder, "bin/godot", "");
    let chosen = write(&folder, "Godot_v4", "");
    let program = |chosen: &Path| {
        let env = [("PATH", on_path.parent().unwrap()), ("GODOT", chosen)];
        plan(game, &env).unwrap().program
    };
    assert_eq!(program("".as_ref()), on_path);
    assert_eq!(program(&chosen), chosen);
}

#[test]
fn a_bundle_is_run_by_the_program_that_it_names() {
    let folder = TempDir::new().unwrap();
    let info = "<plist><dict><key>CFBundleExecutable</key><string>R&amp;D</string></dict></plist>";
    write(&folder, "Kart.app/Contents/Info.plist", info);
    write(&folder, "game/project.godot", "");
    let program = |keys: &str| {
        let entry = &load(&folder, format!("[[editor]]\nname = 'g'\n{keys}")).unwrap()[0];
        plan(entry, &[]).map(|launch| launch.program)
    };
    let missing = program("command = ['./Kart.app']").unwrap_err();
    assert!(missing.contains("Kart.app has no Contents/MacOS/R&D"), "{missing}");
    let within = write(&folder, "Kart.app/Contents/MacOS/R&D", "");
    assert_eq!(program("command = ['./Kart.app']").unwrap(), within);
    assert_eq!(program("godot = 'game'\nexecutable = 'Kart.app'").unwrap(), within);
}

#[test]
fn a_godot_project_with_csharp_gets_the_bundle_that_has_it() {
    let folder = TempDir::new().unwrap();
    let root = normalize(folder.path());
    let game = &load(&folder, "[[editor]]\nname = 'g'\ngodot = 'game'").unwrap()[0];
    for (settings, name) in [("", "Godot"), ("[dotnet]\r\n", "Godot_mono")] {
        write(&folder, "game/project.godot", settings);
        let editor = write(&folder, &format!("Applications/{name}.app/Contents/MacOS/{name}"), "");
        let env = [("HOME", &*root), ("PATH", &root), ("GODOT", "".as_ref())];
        assert_eq!(plan(game, &env).unwrap().program, editor);
    }
}

#[cfg(unix)]
#[test]
fn an_executable_that_is_a_link_is_run_by_the_name_of_the_link() {
    let folder = TempDir::new().unwrap();
    write(&folder, "game/project.godot", "");
    let launcher = write(&folder, "snap", "");
    let link = launcher.with_file_name("godot4");
    std::os::unix::fs::symlink(&launcher, &link).unwrap();
    let table = "[[editor]]\nname = 'g'\ngodot = 'game'\nexecutable = 'godot4'";
    assert_eq!(plan(&load(&folder, table).unwrap()[0], &[]).unwrap().program, link);
}

#[test]
fn a_relative_folder_on_the_path_starts_where_the_program_runs() {
    let folder = TempDir::new().unwrap();
    let program = write(&folder, "tools/bot", "");
    let bot = &load(&folder, "[[editor]]\nname = 'b'\ncommand = ['bot']").unwrap()[0];
    assert_eq!(plan(bot, &[("PATH", "tools".as_ref())]).unwrap().program, program);
}

#[test]
fn an_open_editor_is_told_from_its_workers_and_from_other_projects() {
    let folder = TempDir::new().unwrap();
    write(&folder, "Game/ProjectSettings/ProjectVersion.txt", "m_EditorVersion: 2022.3.1f1");
    write(&folder, "Game2/Assets/a", "");
    let game = &load(&folder, "[[editor]]\nname = 'g'\nunity = 'Game'").unwrap()[0];
    let process = |cwd: &str, args: &str| Process {
        id: ProcessId { pid: 9, started: 9 },
        parent: 1,
        group: None,
        name: args.split(' ').next().unwrap().to_owned(),
        args: args.split(' ').map(str::to_owned).collect(),
        program: "Unity".into(),
        cwd: folder.path().join(cwd),
        mark: None,
    };
    let is_open = |args| !find_open(game, &[process("", args)]).is_empty();
    assert!(is_open("Unity -projectpath ./Game/"));
    assert!(!is_open("Unity -projectPath Game2"));
    assert!(!is_open("Unity -batchMode -name AssetImportWorker0 -projectPath Game"));
    assert!(!is_open("linter -projectPath Game"));
    let is_open = |cwd, args| !find_open(game, &[process(cwd, args)]).is_empty();
    assert!(is_open("Game", "Unity -projectPath Game"));
    assert!(is_open("Game", "Unity") && is_open("Game", "Unity.exe -useHub"));
    assert!(!is_open("Game2", "Unity") && !is_open("Game", "Unity -projectPath ../Game2"));
    assert!(!is_open("Game", "unityhub") && !is_open("Game", "UnityShaderCompiler"));

    let game = &load(&folder, "[[editor]]\nname = 'g'\ngodot = 'Game'").unwrap()[0];
    let is_open = |cwd, args| !find_open(game, &[process(cwd, args)]).is_empty();
    assert!(is_open("", "Godot_v4 --path Game --editor") && is_open("Game", "godot -e"));
    assert!(is_open("Game", "godot Game/project.godot"));
    assert!(!is_open("", "godot --path Game") && !is_open("Game", "vim project.godot"));
}

#[test]
fn other_toml_files_get_the_same_help() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Config {
        secure: bool,
    }
    let folder = TempDir::new().unwrap();
    let read = |text| read_toml::<Config>(&write(&folder, "c.toml", text));
    assert_eq!(read("\u{feff}secure = true\r\n").unwrap(), Some(Config { secure: true }));
    let error = read("\nsecrue = true").unwrap_err().to_string();
    assert!(error.contains("c.toml:2: ") && error.contains("did you mean `secure`?"), "{error}");
    assert_eq!(read_toml::<Config>(&folder.path().join("absent")).unwrap(), None);
}

#[test]
fn the_samples_in_the_manual_are_valid() {
    for (page, instances) in [
        ("docs/reference/project-file.md", 5),
        ("docs/guides/bevy.md", 4),
        ("docs/guides/ci.md", 3),
        ("docs/guides/servers.md", 5),
        ("docs/guides/unity.md", 3),
    ] {
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
        let sample = text.split("```").find_map(|block| block.strip_prefix("toml\n[[editor]]"));
        let sample = format!("[[editor]]{}", sample.unwrap());
        assert_eq!(load(&TempDir::new().unwrap(), sample).unwrap().len(), instances, "{page}");
    }
}
