extends RefCounted
## Counts what a game left behind once its scenes and autoloads are freed.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Newcomers := preload("newcomers.gd")

## Some of its scripts are loaded on demand, so their objects are as new as the game's.
const ADDON: String = "res://addons/playsync/"
## What scripts build their own data from. The engine looks after its other classes.
const PLAIN_CLASSES: PackedStringArray = ["Object", "RefCounted", "Resource"]

var _newcomers: RefCounted


static func orphan_count() -> int:
	return int(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT))


## Call before the game's own scripts have run. Without it, only nodes are counted.
func begin() -> void:
	_newcomers = Newcomers.new()
	_newcomers.begin()


## `nodes` and `objects` hold the number of each script or class.
func take() -> Dictionary:
	var orphans: int = orphan_count()
	if _newcomers == null:
		return {"orphans": orphans}
	var node_ids: Array = Node.get_orphan_node_ids()
	var objects: Array = _newcomers.find(node_ids).filter(_is_the_games)
	if not objects.is_empty():
		var kept: Dictionary = load(ADDON + "game/statics.gd").reachable()
		objects = objects.filter(func(object: Object) -> bool: return not _is_in(kept, object))
	return {
		"orphans": orphans,
		"nodes": _by_kind(node_ids.map(instance_from_id)),
		"objects": _by_kind(objects),
		"complete": _newcomers.is_complete,
	}


## C# objects wait for a garbage collector, and files for Godot's cache.
func _is_the_games(object: Object) -> bool:
	if object == null or not object.get_class() in PLAIN_CLASSES:
		return false
	if object is Resource and object.resource_path:
		return false
	if object.get_script() and object.get_script().resource_path.begins_with(ADDON):
		return false
	return object.get_script() is GDScript or (not object is RefCounted and not object.get_script())


## Only `free()` ends an object that is not counted, whoever holds it.
func _is_in(kept: Dictionary, object: Object) -> bool:
	return object is RefCounted and kept.has(object.get_instance_id())


func _by_kind(objects: Array) -> Dictionary:
	var kinds: Dictionary = {}
	for object: Object in objects:
		var script: Script = object.get_script()
		var kind: String = script.resource_path if script else ""
		if kind.is_empty():
			kind = object.get_class()
		kinds[kind] = kinds.get(kind, 0) + 1
	return kinds
