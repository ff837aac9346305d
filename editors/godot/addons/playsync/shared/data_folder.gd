@tool
extends RefCounted
## Gives a game a stand-in for the user's data folder, in which Godot keeps `user://`.
##
## Godot reads that folder from a variable each time that it opens a file there. No game can save a
## variable, but the programs that it starts inherit it. So the stand-in links to everything in the
## real folder but Godot's saves. `src/engines/godot/saves.rs` makes the same for a player.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## In the real data folder. It holds the stand-ins.
const SAVES: String = "playsync-saves"
## From macOS's variable to the data folder.
const BELOW_HOME: String = "Library/Application Support"


static func variable() -> String:
	if OS.has_feature("windows"):
		return "APPDATA"
	return "HOME" if OS.has_feature("macos") else "XDG_DATA_HOME"


static func safe_name(game: String) -> String:
	return game.validate_filename().replace(".", "_")


## The project's real `user://`, also in a process that has entered a stand-in.
static func usual_user_folder() -> String:
	return _real_data().path_join(_below_data())


## Makes the stand-in of `game`. Returns its `user://`, or "" if that cannot be made.
static func make(game: String) -> String:
	var own: String = _stand_in(game)
	var data: String = BELOW_HOME if OS.has_feature("macos") else ""
	var godot: String = data.path_join("godot" if variable() == "XDG_DATA_HOME" else "Godot")
	var user: String = data.path_join(_below_data())
	if not _claim(own, user) or not _claim(own, godot.path_join("app_userdata")):
		push_warning("playsync: cannot create %s, so %s shares the usual saves" % [own, game])
		return ""
	var real: String = _real_data().trim_suffix("/" + BELOW_HOME) if data else _real_data()
	var level: String = ""
	_link_missing(real, own)
	for step: String in godot.split("/"):
		level = level.path_join(step)
		_link_missing(real.path_join(level), own.path_join(level))
	return own.path_join(user)


## Moves `user://` to the stand-in of `game`, for this process and those that it starts.
static func enter(game: String) -> void:
	enter_folder(_stand_in(game))


## The same for the folder `own`.
static func enter_folder(own: String) -> void:
	OS.set_environment(variable(), own.replace("/", "\\") if OS.has_feature("windows") else own)


## Makes `own`, a folder of fresh saves, which links to nothing. Returns its `user://`.
static func make_fresh(own: String) -> String:
	var data: String = BELOW_HOME if OS.has_feature("macos") else ""
	var user: String = own.path_join(data).path_join(_below_data())
	DirAccess.make_dir_recursive_absolute(user)
	return user


## Whether `user://` is in the stand-in of `game`, and no link leads out of that.
static func has_entered(game: String) -> bool:
	var own: String = _stand_in(game)
	var files: DirAccess = DirAccess.open("res://")
	var folder: String = OS.get_user_data_dir()
	if not folder.begins_with(own + "/"):
		return false
	while folder.length() > own.length() and not files.is_link(folder):
		folder = folder.get_base_dir()
	return folder == own


## On Windows only folders are linked, by junctions, since other links need a privilege.
static func link(target: String, path: String) -> void:
	if not OS.has_feature("windows"):
		DirAccess.open("res://").create_link(target, path)
	elif DirAccess.dir_exists_absolute(target) and not "%" in target + path:
		OS.execute(
			"cmd", ["/c", "mklink", "/J", path.replace("/", "\\"), target.replace("/", "\\")]
		)


## What is in `folder`, hidden or not.
static func entries(folder: String) -> PackedStringArray:
	var files: DirAccess = DirAccess.open(folder)
	if files == null:
		return []
	files.include_hidden = true
	return files.get_directories() + files.get_files()


static func exists(path: String) -> bool:
	return DirAccess.dir_exists_absolute(path) or FileAccess.file_exists(path)


static func _real_data() -> String:
	return OS.get_data_dir().get_slice("/%s/" % SAVES, 0).trim_suffix("/")


static func _below_data() -> String:
	return OS.get_user_data_dir().trim_prefix(OS.get_data_dir()).trim_prefix("/")


static func _stand_in(game: String) -> String:
	return _real_data().path_join(SAVES).path_join(safe_name(game))


## Makes each step of `path` in `own` a true folder. Another project's game may have linked one.
static func _claim(own: String, path: String) -> bool:
	var files: DirAccess = DirAccess.open("res://")
	var folder: String = own
	for step: String in path.split("/", false):
		folder = folder.path_join(step)
		if files.is_link(folder) and DirAccess.remove_absolute(folder) != OK:
			return false
	return folder.is_absolute_path() and DirAccess.make_dir_recursive_absolute(folder) == OK


static func _link_missing(real: String, own: String) -> void:
	var files: DirAccess = DirAccess.open("res://")
	for entry: String in entries(own):
		if files.is_link(own.path_join(entry)) and not exists(own.path_join(entry)):
			DirAccess.remove_absolute(own.path_join(entry))
	for entry: String in entries(real):
		var path: String = own.path_join(entry)
		if entry != SAVES and not files.is_link(path) and not exists(path):
			link(real.path_join(entry), path)
