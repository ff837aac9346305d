//! The addon in a project that checks addons too, and makes every warning an error.

use super::project::{Project, godot};
use crate::harness::*;

/// Asks Godot which warnings it has.
const STRICTEST: &str = r#"extends SceneTree
func _init() -> void:
	ProjectSettings.set_setting("debug/gdscript/warnings/directory_rules", {})
	for setting: Dictionary in ProjectSettings.get_property_list():
		if setting.name.begins_with("debug/gdscript/warnings/") and setting.type == TYPE_INT:
			ProjectSettings.set_setting(setting.name, 2)
	ProjectSettings.save()
	quit()
"#;
const LOAD_ALL: &str = r#"extends SceneTree
func _init() -> void:
	for path: String in OS.get_cmdline_user_args():
		var script: GDScript = load("res://" + path)
		print(path, " compiles" if script.reload(true) == OK else " fails")
	quit()
"#;

#[test]
#[ignore = "needs Godot 4"]
fn every_script_of_the_godot_addon_loads_under_the_strictest_warnings() {
    lab(1, |lab| {
        let host = lab.host(1);
        let project = Project::installed(&host, "racer");
        project.write("strictest.gd", STRICTEST);
        project.write("load_all.gd", LOAD_ALL);
        project.write("addons/user/loose.gd", "extends Node\nvar loose := 1\n");
        let godot = format!("'{}' --headless", godot().display());
        let loaded = host.sh(&format!(
            "cd racer; {godot} --script strictest.gd
             {godot} --script load_all.gd -- addons/user/loose.gd $(find addons/playsync -name '*.gd')"
        ));
        let failed: Vec<_> =
            loaded.stdout.lines().filter(|line| line.ends_with(" fails")).collect();
        assert_eq!(failed, ["addons/user/loose.gd fails"], "{}", loaded.stderr);
        loaded.expect_text("addons/playsync/plugin.gd compiles");
    });
}
