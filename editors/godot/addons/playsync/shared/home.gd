@tool
extends RefCounted
## The folder in which the node keeps its files.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The newest version of those files that this addon understands.
const FILE_VERSION: int = 1
## In the user's folder. An editor that was started from the desktop lacks the shell's `PATH`.
const INSTALL_FOLDERS: PackedStringArray = [".local/bin", ".cargo/bin"]


static func path() -> String:
	var chosen: String = OS.get_environment("PLAYSYNC_HOME")
	return chosen if chosen else user_folder().path_join(".playsync")


static func user_folder() -> String:
	return OS.get_environment("USERPROFILE" if OS.has_feature("windows") else "HOME")


## One of the node's JSON files. Empty if it is missing or damaged.
static func read(file_name: String) -> Dictionary:
	var file: FileAccess = FileAccess.open(path().path_join(file_name), FileAccess.READ)
	var json: JSON = JSON.new()
	if file and json.parse(file.get_as_text()) == OK and json.data is Dictionary:
		return json.data
	return {}


static func is_newer(file: Dictionary) -> bool:
	return file.get("version") is float and file.version > FILE_VERSION


## The `playsync` that last ran a node, or else an installed one, or "".
static func find_program() -> String:
	var windows: bool = OS.has_feature("windows")
	var last_run: Dictionary = read("last-run.json")
	var candidates: PackedStringArray = []
	if not is_newer(last_run):
		candidates.append(str(last_run.get("program", "")))
	var folders: PackedStringArray = OS.get_environment("PATH").split(";" if windows else ":")
	for folder: String in INSTALL_FOLDERS:
		folders.append(user_folder().path_join(folder))
	for folder: String in folders:
		candidates.append(folder.path_join("playsync.exe" if windows else "playsync"))
	for candidate: String in candidates:
		# A relative path would let a project bring a program of its own.
		if candidate.is_absolute_path() and FileAccess.file_exists(candidate):
			return candidate
	return ""
