@tool
extends RefCounted
## Shows a place that the node has named in the editor.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")


## The place may come from another machine, so only this project's scripts and scenes are opened.
static func open(place: String, line: int) -> void:
	var file: String = place.get_slice("::", 0)
	if not file.begins_with("res://") or ".." in file or not FileAccess.file_exists(file):
		return
	match file.get_extension():
		"gd", "cs":
			var script: Script = load(file) as Script
			if script:
				EditorInterface.edit_script(script, maxi(line, 1))
				EditorInterface.set_main_screen_editor("Script")
		"tscn", "scn":
			EditorInterface.open_scene_from_path(file)
