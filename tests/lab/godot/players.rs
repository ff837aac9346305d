//! What a player has before its engine starts: imported files, and built C#.

use super::project::{Project, godot};
use crate::harness::*;

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://world.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"#;
const WORLD: &str = r#"extends Node
func _ready() -> void:
	FileAccess.open("res://world.db", FileAccess.WRITE).store_64(randi())
	if Wind.new().speed == 7:
		Playsync.succeed()
"#;
const GUESTS: &str =
    "[[editor]]\nname = 'guest'\ngodot = 'kites'\nplayer = true\njudge = true\ncount = 2\n";
/// Fails as MSBuild does, which names each error twice.
const DOTNET: &str = r#"#!/bin/sh
echo "$@" >>"$HOME/builds"
[ -e src ] || exit 0
error="$PWD/src/Kite (old).cs(12,5): error CS1002: ; expected [$2]"
printf '%s\n\nBuild FAILED.\n\n%s\n    0 Warning(s)\n    1 Error(s)\n' "$error" "$error"
exit 1
"#;

#[test]
#[ignore = "needs Godot 4"]
fn godot_players_import_and_build_when_the_editor_would() {
    lab(1, |lab| {
        let host = lab.host(1);
        let project = Project::installed(&host, "kites");
        project.write("main.tscn", SCENE);
        project.write("world.gd", WORLD);
        host.write("kites/weather/wind.gd", "class_name Wind\nvar speed: int = 7\n");
        host.write("playsync.toml", GUESTS);
        let mono = "#!/bin/sh\n[ \"$2\" != --version ] || exec echo 4.6.stable.mono\nexec";
        let mono = host.write("bin/mono", format!("{mono} '{}' \"$@\"\n", godot().display()));
        host.write("bin/dotnet", DOTNET);
        host.sh("chmod +x bin/*");
        host.node(&[]);
        let run = |godot: &std::path::Path| {
            let mut run = host.command(binary());
            let path = format!("{}/bin:/usr/sbin:/usr/bin:/sbin:/bin", host.folder().display());
            run.args(["run", "--verdict"]).env("GODOT", godot).env("PATH", path);
            run.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
            Process::start("run", &mut run).finish_within(3 * DEADLINE)
        };
        let imports = || host.ok(&["logs"]).stdout.matches("importing the project").count();
        let builds = || host.sh("cat builds 2>/dev/null || true").stdout;

        // A Godot without C# builds nothing.
        project.write("Lab Racer.csproj", "<Project/>");
        run(&godot()).expect_code(0);
        assert_eq!((imports(), builds()), (1, String::new()));

        run(&mono).expect_code(0);
        assert_eq!(imports(), 1, "the game has only written its database");
        let build = format!("build {} -c Debug ", project.path("Lab Racer.csproj").display());
        assert!(builds().starts_with(&build) && builds().lines().count() == 1, "{}", builds());

        host.write("kites/src/Kite (old).cs", "class Kite");
        let refused = run(&mono).expect_code(1);
        refused.expect_text("res://src/Kite (old).cs:12: CS1002: ; expected");

        host.sh("mv kites/weather kites/climate");
        run(&godot()).expect_code(0);
        assert_eq!(imports(), 2);

        // An open editor imports for them, though it stays out of the play.
        let _editor = project.open_with(&[("PLAYSYNC_SESSION", "apart")]);
        host.sh("mv kites/climate kites/sky");
        run(&godot()).expect_code(0);
        assert_eq!(imports(), 2);
    });
}
