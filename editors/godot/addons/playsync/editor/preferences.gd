@tool
extends RefCounted
## The user's choices for this copy of the project, kept in its `.godot` folder.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

signal changed

const Identity := preload("../shared/identity.gd")

const SECTION: String = "playsync"
const DEFAULTS: Dictionary = {
	"solo": false,
	"sync_enter_play": true,
	"sync_exit_play": true,
	"sync_pause": true,
	"measure_leaks": true,
	"tile_windows": true,
	"start_node": true,
	"name": "",
	"session": "",
	"role": "",
}


func stored(key: String) -> Variant:
	var settings: EditorSettings = EditorInterface.get_editor_settings()
	var value: Variant = settings.get_project_metadata(SECTION, key, DEFAULTS[key])
	return value if typeof(value) == typeof(DEFAULTS[key]) else DEFAULTS[key]


func store(key: String, value: Variant) -> void:
	if value != stored(key):
		EditorInterface.get_editor_settings().set_project_metadata(SECTION, key, value)
		changed.emit()


## The `name`, `session` or `role`: from `playsync launch`, else the user, else the project.
func label(key: String) -> String:
	for text: String in [from_launcher(key), stored(key), fallback(key)]:
		if Identity.fit(text):
			return Identity.fit(text)
	return ""


func from_launcher(key: String) -> String:
	return Identity.variable(key)


## Clones of a game are in folders of different names, and share the game's name.
func fallback(key: String) -> String:
	var folder: String = project_folder().get_file()
	var game: String = ProjectSettings.get_setting("application/config/name", "")
	return {"name": folder, "session": game if game.strip_edges() else folder}.get(key, "")


func project_folder() -> String:
	return ProjectSettings.globalize_path("res://").trim_suffix("/")


## The `follow` of `hello`.
func follow() -> Dictionary:
	var together: bool = not stored("solo")
	return {
		"enter": together and stored("sync_enter_play"),
		"exit": together and stored("sync_exit_play"),
		"pause": together and stored("sync_pause"),
	}


## Whether the editor neither follows nor leads.
func is_solo() -> bool:
	return not follow().enter and not follow().exit
