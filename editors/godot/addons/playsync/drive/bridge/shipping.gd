@tool
extends EditorExportPlugin
## Leaves the scripts that drive games out of a release export.

const FOLDER: String = "res://addons/playsync/drive/"

var _is_release: bool = false


## Godot asks its export plugins in the order of their names, until one, "GDScript", takes a script.
func _get_name() -> String:
	return "Addon playsync"


func _export_begin(_features: PackedStringArray, is_debug: bool, _to: String, _flags: int) -> void:
	_is_release = not is_debug


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if _is_release and path.begins_with(FOLDER):
		skip()
