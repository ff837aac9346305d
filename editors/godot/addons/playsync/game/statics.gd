extends RefCounted
## Finds what constants, static variables and singletons hold. Godot frees it after the census.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const MOST_VALUES: int = 500_000
const MOST_FOLDERS: int = 10_000


## The instance ids of all of it, as keys.
static func reachable() -> Dictionary:
	var seen: Dictionary = {}
	var pending: Array = _cached_files()
	for singleton: String in Engine.get_singleton_list():
		if not ClassDB.class_exists(singleton) or singleton == "Engine":
			pending.append(Engine.get_singleton(singleton))
	# The bound also ends the walk through an array that holds itself.
	var next: int = 0
	while next < pending.size() and pending.size() < MOST_VALUES:
		var value: Variant = pending[next]
		next += 1
		if typeof(value) == TYPE_OBJECT:
			if is_instance_valid(value) and not seen.has(value.get_instance_id()):
				seen[value.get_instance_id()] = true
				pending.append_array(_held_by(value))
		elif value is Array:
			pending.append_array(value)
		elif value is Dictionary:
			pending.append_array(value.keys() + value.values())
		elif value is Callable and value.is_valid():
			pending.append_array([value.get_object(), value.get_bound_arguments()])
	return seen


static func _held_by(object: Object) -> Array:
	var held: Array = object.get_meta_list().map(object.get_meta)
	if object is Script:
		held.append(object.get_script_constant_map())
	for property: Dictionary in object.get_property_list():
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			held.append(object.get(property.name))
	return held


static func _cached_files() -> Array:
	var files: Array = []
	var folders: PackedStringArray = ["res://"]
	var next: int = 0
	while next < mini(folders.size(), MOST_FOLDERS):
		var folder: String = folders[next]
		next += 1
		for inner: String in DirAccess.get_directories_at(folder):
			if not inner.begins_with("."):
				folders.append(folder.path_join(inner))
		for file: String in DirAccess.get_files_at(folder):
			# An exported project lists its files under other names.
			var path: String = folder.path_join(file.trim_suffix(".remap"))
			if path.get_extension() in ["gd", "tres", "res"] and ResourceLoader.has_cached(path):
				files.append(load(path))
	return files
