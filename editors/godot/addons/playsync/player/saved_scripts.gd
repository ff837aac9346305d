extends RefCounted
## Reloads the scripts that are saved during a play, in a player that no debugger does that for.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const ADDON: String = "res://addons/playsync"
const LOOK_EVERY_MS: int = 100
## How many files it looks at each time.
const BATCH: int = 64
const MOST_FILES: int = 20_000

var _folders: PackedStringArray = ["res://"]
var _files: PackedStringArray = []
var _next: int = 0
var _look_at_ms: int = 0
## In seconds, as the times of files are.
var _started: int = int(Time.get_unix_time_from_system() - Time.get_ticks_msec() / 1000.0)
## By path, a hash of the last text that did not compile.
var _refused: Dictionary = {}


## Call between frames.
func poll() -> void:
	if Time.get_ticks_msec() < _look_at_ms:
		return
	_look_at_ms = Time.get_ticks_msec() + LOOK_EVERY_MS
	for _turn: int in BATCH:
		if _folders and _files.size() < MOST_FILES:
			_list_folder()
	for _turn: int in mini(BATCH, _files.size()):
		_next = (_next + 1) % _files.size()
		var path: String = _files[_next]
		if ResourceLoader.has_cached(path) and FileAccess.file_exists(path):
			if FileAccess.get_modified_time(path) >= _started:
				_reload(path)


func _list_folder() -> void:
	var folder: String = _folders[-1]
	_folders.resize(_folders.size() - 1)
	var files: DirAccess = DirAccess.open(folder)
	if files == null or folder == ADDON or files.file_exists(".gdignore"):
		return
	for inner: String in files.get_directories():
		if not inner.begins_with("."):
			_folders.append(folder.path_join(inner))
	for file: String in files.get_files():
		if file.ends_with(".gd"):
			_files.append(folder.path_join(file))


## Like Godot, it keeps the running code if the new one has an error.
func _reload(path: String) -> void:
	var script: GDScript = load(path)
	var running: String = script.source_code
	var saved: String = FileAccess.get_file_as_string(path)
	if saved.is_empty() or saved == running or _refused.get(path) == saved.hash():
		return
	script.source_code = saved
	Engine.print_error_messages = false
	var has_compiled: bool = script.reload(true) == OK
	Engine.print_error_messages = true
	if not has_compiled:
		_refused[path] = saved.hash()
		push_warning("playsync: %s has an error, so this player keeps its last version" % path)
		script.source_code = running
		script.reload(true)
	_reload_heirs(script)


## A script's variables come after those of its base, and so may have moved.
func _reload_heirs(base: GDScript) -> void:
	for path: String in _files:
		var heir: GDScript = load(path) if ResourceLoader.has_cached(path) else null
		if heir and heir.get_base_script() == base:
			heir.reload(true)
			_reload_heirs(heir)
