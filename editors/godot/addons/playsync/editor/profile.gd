@tool
extends RefCounted
## What this editor says of itself in `hello`, and the project settings that go into that.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Identity := preload("../shared/identity.gd")
const RunInstances := preload("run_instances.gd")

## Whether to ask before following a machine that the user has not accepted.
const ASK: String = "playsync/ask"
## The port that the game serves on, or 0.
const PORT: String = "playsync/port"
const LAST_PORT: int = 65535
## Before this, Godot on macOS passes its games no variable, so they start on the usual saves.
const MACOS_VARIABLES_SINCE: int = 0x040602


## Shows the settings in Project Settings. Godot saves none that has its default.
static func declare_settings() -> void:
	_declare(ASK, false, {})
	_declare(PORT, 0, {"hint": PROPERTY_HINT_RANGE, "hint_string": "0,%d" % LAST_PORT})


static func of(preferences: RefCounted) -> Dictionary:
	# The engine outlives this addon, which can be switched off and on.
	if not Engine.has_meta("playsync_instance"):
		Engine.set_meta("playsync_instance", Crypto.new().generate_random_bytes(16).hex_encode())
	var has_window: bool = DisplayServer.get_name() != "headless"
	var has_user: bool = has_window and Identity.variable("launch").is_empty()
	var run_args: String = ProjectSettings.get_setting("editor/run/main_run_args", "")
	var profile: Dictionary = {
		"name": preferences.label("name"),
		"session": preferences.label("session"),
		"instance": Engine.get_meta("playsync_instance"),
		"engine": "godot",
		"pid": OS.get_process_id(),
		"project": preferences.project_folder(),
		"tags": Identity.from_launcher().tags,
		"can": ["pause", "step", "hold", "halt", "quit", "notice", "setup", "drive"],
		"follow": preferences.follow(),
		"games": RunInstances.count(),
		"headless": not has_window or "--headless" in run_args.split(" "),
		"ask": has_user and is_same(ProjectSettings.get_setting(ASK), true),
	}
	if not OS.has_feature("macos") or Engine.get_version_info().hex >= MACOS_VARIABLES_SINCE:
		profile.can.append("fresh")
	if preferences.label("role"):
		profile.role = preferences.label("role")
	var port: Variant = ProjectSettings.get_setting(PORT)
	if port is int and port > 0 and port <= LAST_PORT:
		profile.port = port
	return profile


static func _declare(setting: String, default: Variant, hints: Dictionary) -> void:
	if not ProjectSettings.has_setting(setting):
		ProjectSettings.set_setting(setting, default)
	ProjectSettings.set_initial_value(setting, default)
	ProjectSettings.set_as_basic(setting, true)
	hints.merge({"name": setting, "type": typeof(default)})
	ProjectSettings.add_property_info(hints)
