@tool
extends RefCounted
## Imports for the project's players, and tells them when that is done.
##
## They speak through files (see `src/engines/godot/import.rs`), since they have no engine yet.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## A player makes this file to ask.
const WANTED: String = "res://.godot/playsync_import_wanted"
## All that is older than this file has been saved and imported.
const IMPORTED: String = "res://.godot/playsync_imported"
## What players are to know of the latest run (see `src/engines/godot/editor_run.rs`).
const RUN: String = "res://.godot/playsync_run"
const LOOK_EVERY_MS: int = 50

var _look_at_ms: int = 0
var _is_scanning: bool = false
var _owes_answer: bool = false


func _init() -> void:
	EditorInterface.get_resource_filesystem().sources_changed.connect(_on_sources_changed)


## The answer waits while the editor `is_launching` a game, since that builds the project.
func poll(is_launching: bool) -> void:
	if _owes_answer and not _is_scanning and not is_launching:
		_owes_answer = false
		FileAccess.open(IMPORTED, FileAccess.WRITE)
	if _is_scanning or Time.get_ticks_msec() < _look_at_ms:
		return
	_look_at_ms = Time.get_ticks_msec() + LOOK_EVERY_MS
	if FileAccess.file_exists(WANTED) and DirAccess.remove_absolute(WANTED) == OK:
		_owes_answer = true
		_is_scanning = true
		EditorInterface.get_resource_filesystem().scan_sources()


## Call before the editor starts its games. A player that finds one of them running would otherwise
## go by the last run's scene and seats.
func on_build() -> void:
	DirAccess.remove_absolute(RUN)


## Call when the editor has started its games. `scene` is the one for players to run, or "".
## `seats` is how many of them the debugger has room for.
func on_run(scene: String, seats: int) -> void:
	var run: Dictionary = {"pid": OS.get_process_id(), "seats": seats}
	if scene:
		run.scene = scene
	var file: FileAccess = FileAccess.open(RUN, FileAccess.WRITE)
	if file:
		file.store_string(JSON.stringify(run))
		file.close()
	FileAccess.open(IMPORTED, FileAccess.WRITE)


func _on_sources_changed(_any: bool) -> void:
	_is_scanning = false
