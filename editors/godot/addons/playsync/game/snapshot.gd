extends RefCounted
## Copies any value into the types that JSON has, in the form that C# and Rust give the same value.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const MOST_DEPTH: int = 32
## The items of all of a value's arrays, dictionaries and objects.
const MOST_ITEMS: int = 1 << 18
## The room that is left after a value that is too deep.
const TOO_DEEP: int = -(1 << 40)
## A longer byte array stands as its length and its hash.
const LISTED_BYTES: int = 1024
const STATE: int = PROPERTY_USAGE_STORAGE | PROPERTY_USAGE_SCRIPT_VARIABLE


## `room[0]` is the number of items that may still be copied. It ends up negative if `value` is too
## large, and at most TOO_DEEP if it is too deep, as one that holds itself is.
static func of(value: Variant, room: Array, depth: int = 0) -> Variant:
	var type: int = typeof(value)
	if type == TYPE_FLOAT:
		return value if is_finite(value) else _name_of(value)
	if type <= TYPE_STRING:
		return value
	if type >= TYPE_ARRAY:
		var is_blob: bool = type == TYPE_PACKED_BYTE_ARRAY and value.size() > LISTED_BYTES
		@warning_ignore("incompatible_ternary")
		return digest(value) if is_blob else _list(value, room, depth)
	if type == TYPE_DICTIONARY:
		return _map(value, room, depth)
	if type <= TYPE_COLOR:
		var parts: Array = _parts(value, type)
		var is_flat: bool = type == TYPE_VECTOR2 or type == TYPE_VECTOR3
		return parts if is_flat and is_finite(value.length()) else _list(parts, room, depth)
	return _object(value, room, depth) if type == TYPE_OBJECT else _text(value, type)


static func digest(bytes: PackedByteArray) -> String:
	var md5: HashingContext = HashingContext.new()
	md5.start(HashingContext.HASH_MD5)
	md5.update(bytes)
	return "%d bytes, md5 %s" % [bytes.size(), md5.finish().hex_encode()]


static func _name_of(number: float) -> String:
	return "NaN" if is_nan(number) else ("Infinity" if number > 0.0 else "-Infinity")


static func _parts(value: Variant, type: int) -> Array:
	var parts: Array
	match type:
		TYPE_VECTOR2, TYPE_VECTOR2I:
			parts = [value.x, value.y]
		TYPE_VECTOR3, TYPE_VECTOR3I, TYPE_BASIS:
			parts = [value.x, value.y, value.z]
		TYPE_QUATERNION, TYPE_VECTOR4, TYPE_VECTOR4I, TYPE_PROJECTION:
			parts = [value.x, value.y, value.z, value.w]
		TYPE_TRANSFORM2D:
			parts = [value.x, value.y, value.origin]
		TYPE_TRANSFORM3D:
			parts = [value.basis.x, value.basis.y, value.basis.z, value.origin]
		TYPE_COLOR:
			parts = [value.r, value.g, value.b, value.a]
		TYPE_PLANE:
			parts = [value.x, value.y, value.z, value.d]
		_:
			parts = [value.position, value.size]
	return parts


static func _list(items: Variant, room: Array, depth: int) -> Array:
	var list: Array = []
	room[0] = room[0] - items.size() if depth < MOST_DEPTH else TOO_DEEP
	if room[0] < 0:
		return list
	for item: Variant in items:
		# Most items are numbers, and a call for each would triple the cost.
		if item is int or (item is float and is_finite(item)):
			list.append(item)
		else:
			list.append(of(item, room, depth + 1))
	return list


static func _map(items: Dictionary, room: Array, depth: int) -> Dictionary:
	var map: Dictionary = {}
	room[0] = room[0] - items.size() if depth < MOST_DEPTH else TOO_DEEP
	if room[0] < 0:
		return map
	for key: Variant in items:
		var name: Variant = key if key is String else of(key, room, depth + 1)
		if not name is String:
			name = JSON.stringify(name, "", true, true)
		map[name] = of(items[key], room, depth + 1)
	return map


## An object's id differs in every game, so it is no part of the copy.
static func _object(object: Variant, room: Array, depth: int) -> Variant:
	if not is_instance_valid(object):
		return null
	if object is Node:
		return str(object.get_path() if object.is_inside_tree() else object.name)
	if object is Resource and object.resource_path:
		return object.resource_path
	var state: Dictionary = {}
	if room[0] >= 0:
		for property: Dictionary in object.get_property_list():
			if property.usage & STATE and property.name != "script":
				state[property.name] = object.get(property.name)
	return _map(state, room, depth)


static func _text(value: Variant, type: int) -> String:
	match type:
		TYPE_CALLABLE:
			return "Callable" if value.is_custom() else str(value.get_method())
		TYPE_SIGNAL:
			return str(value.get_name())
	return "RID" if type == TYPE_RID else str(value)
