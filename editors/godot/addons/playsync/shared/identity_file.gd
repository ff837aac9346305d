@tool
extends RefCounted
## Passes a game its identity where it does not inherit the editor's environment.
##
## Before 4.6.2, Godot on macOS passes on no variable, and so no feature tag either. The debugger's
## connection would not do: the editor may stand still until the game has started.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## Holds a folder for each editor that has run a game, named after its pid.
const FOLDER: String = "res://.godot/playsync_games"
const FILE: String = "identity"
const EDITOR_PID: String = " --editor-pid "


## In the editor: leaves `identity` for the games that are about to start.
static func write(identity: Dictionary) -> void:
	remove()
	var folder: String = _folder_of(OS.get_process_id())
	if OS.has_feature("windows") or DirAccess.make_dir_recursive_absolute(folder) != OK:
		return
	var file: FileAccess = FileAccess.open(folder.path_join(FILE), FileAccess.WRITE)
	if file:
		file.store_var(identity)


## In the editor: removes what `write` and its games have left.
static func remove() -> void:
	var path: String = _folder_of(OS.get_process_id())
	if not DirAccess.dir_exists_absolute(path):
		return
	for entry: String in DirAccess.get_files_at(path) + DirAccess.get_directories_at(path):
		DirAccess.remove_absolute(path.path_join(entry))
	DirAccess.remove_absolute(path)


## In a game: what its editor has left, or null. It gains `instance`, from 1, in order of arrival.
static func take() -> Variant:
	if OS.has_feature("windows") or not DirAccess.dir_exists_absolute(FOLDER):
		return null
	var folder: String = _folder_of(_editor_pid())
	var file: FileAccess = FileAccess.open(folder.path_join(FILE), FileAccess.READ)
	var identity: Variant = file.get_var() if file else null
	if not identity is Dictionary:
		return null
	identity.instance = 1
	for number: int in range(1, identity.instances + 1):
		# Only one process can make a folder.
		if DirAccess.make_dir_absolute(folder.path_join(str(number))) == OK:
			identity.instance = number
			break
	return identity


static func _folder_of(editor_pid: int) -> String:
	return FOLDER.path_join(str(editor_pid))


## Godot keeps this argument from scripts. 0 if no editor started the game.
static func _editor_pid() -> int:
	var output: Array = []
	OS.execute("/bin/ps", ["-ww", "-o", "args=", "-p", str(OS.get_process_id())], output)
	var line: String = "".join(output)
	return line.get_slice(EDITOR_PID, 1).get_slice(" ", 0).to_int() if EDITOR_PID in line else 0
