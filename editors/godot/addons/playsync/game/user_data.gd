extends RefCounted
## Sees to it that a game has a `user://` of its own.
##
## Most games are started in theirs. Run Instances all get the same variables, and move here.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const DataFolder := preload("../shared/data_folder.gd")

## Godot made these folders' trees before any script ran, and goes on writing to them by name.
const CACHES: PackedStringArray = ["shader_cache", "vulkan", "d3d12", "metal"]
const MOST_FOLDERS: int = 2048
const OVERRIDE: String = "application/config/project_settings_override"


static func move_to(game: String) -> void:
	var usual: String = DataFolder.usual_user_folder()
	var first: String = OS.get_user_data_dir()
	var has_moved: bool = not DataFolder.has_entered(game)
	if has_moved:
		if DataFolder.make(game).is_empty():
			return
		DataFolder.enter(game)
		for cache: String in CACHES:
			_copy_folders(usual.path_join(cache), "user://" + cache)
			_copy_folders(first.path_join(cache), "user://" + cache)
	var beside: String = (usual + "-playsync").path_join(DataFolder.safe_name(game))
	if _take_over(beside) or has_moved:
		_read_override()


## Moves to `own`, a folder of fresh saves, unless the game was started in it.
static func move_to_fresh(own: String) -> void:
	var first: String = OS.get_user_data_dir()
	DataFolder.make_fresh(own)
	DataFolder.enter_folder(own)
	if OS.get_user_data_dir() != first:
		for cache: String in CACHES:
			_copy_folders(first.path_join(cache), "user://" + cache)
		_read_override()


## Leaves a link to `user://` at `beside`. Returns whether release 0.1 had kept saves there.
static func _take_over(beside: String) -> bool:
	if DirAccess.open("res://").is_link(beside):
		return false
	var has_saves: bool = DirAccess.dir_exists_absolute(beside)
	if has_saves:
		_merge(beside, OS.get_user_data_dir())
	if DirAccess.dir_exists_absolute(beside):
		push_warning("playsync: what is left in %s could not be moved to user://" % beside)
	elif DirAccess.make_dir_recursive_absolute(beside.get_base_dir()) == OK:
		DataFolder.link(OS.get_user_data_dir(), beside)
	return has_saves


## Moves what `to` lacks, and removes `from` if that empties it.
static func _merge(from: String, to: String) -> void:
	var files: DirAccess = DirAccess.open("res://")
	DirAccess.make_dir_recursive_absolute(to)
	for entry: String in DataFolder.entries(from):
		var source: String = from.path_join(entry)
		if files.is_link(source) and entry in CACHES:
			DirAccess.remove_absolute(source)
		elif DirAccess.dir_exists_absolute(source) and not files.is_link(source):
			_merge(source, to.path_join(entry))
		elif not DataFolder.exists(to.path_join(entry)):
			DirAccess.rename_absolute(source, to.path_join(entry))
	DirAccess.remove_absolute(from)


## Takes the settings that this game has saved in `user://`, which Godot looked for too early.
static func _read_override() -> void:
	var path: String = ProjectSettings.get_setting_with_override(OVERRIDE)
	var file: ConfigFile = ConfigFile.new()
	if not path.begins_with("user://") or not DataFolder.exists(path) or file.load(path) != OK:
		return
	# Release 0.1 moved `user://` by these two settings, which the game then saved.
	if "-playsync/" in str(file.get_value("application", "config/custom_user_dir_name", "")):
		file.set_value("application", "config/custom_user_dir_name", null)
		file.set_value("application", "config/use_custom_user_dir", null)
		file.save(path)
	for section: String in file.get_sections():
		if section:
			for key: String in file.get_section_keys(section):
				ProjectSettings.set_setting(section.path_join(key), file.get_value(section, key))


static func _copy_folders(from: String, to: String) -> void:
	if not DirAccess.dir_exists_absolute(from):
		return
	var folders: PackedStringArray = [""]
	var next: int = 0
	while next < mini(folders.size(), MOST_FOLDERS):
		var folder: String = folders[next]
		next += 1
		DirAccess.make_dir_recursive_absolute(to.path_join(folder))
		for inner: String in DirAccess.get_directories_at(from.path_join(folder)):
			folders.append(folder.path_join(inner))
