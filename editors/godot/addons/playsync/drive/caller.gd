extends RefCounted
## Calls a method of a game's node with arguments that came as JSON.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("../shared/fields.gd")
const Outcome := preload("outcome.gd")
const Reader := preload("reader.gd")
const Words := preload("words.gd")

## How many numbers make each of these types.
const SIZES: Dictionary = {
	TYPE_VECTOR2: 2,
	TYPE_VECTOR2I: 2,
	TYPE_VECTOR3: 3,
	TYPE_VECTOR3I: 3,
	TYPE_VECTOR4: 4,
	TYPE_VECTOR4I: 4,
	TYPE_QUATERNION: 4,
	TYPE_COLOR: 4
}
const TEXTS: PackedInt32Array = [TYPE_STRING, TYPE_STRING_NAME, TYPE_NODE_PATH]
const LARGEST_WHOLE: float = 9007199254740992.0


## Returns the `call` to make, with its arguments bound, and whether it is on a `secret` field; or
## else a miss or an error.
static func prepare(params: Dictionary) -> Dictionary:
	var method: String = Fields.text(params, "method")
	var found: Dictionary = Reader.find(Fields.text(params, "target"), method)
	if Outcome.has_failed(found):
		return found
	var names: Array = []
	var signature: Dictionary = {}
	# A script's own method comes after the engine's of that name.
	for entry: Dictionary in found.node.get_method_list():
		names.append(entry.name)
		signature = entry if entry.name == method else signature
	if signature.is_empty():
		return Outcome.missing(Outcome.nearest(names, method), "method")
	return _bind(found.node, signature, Fields.list(params, "args"))


static func _bind(node: Node, signature: Dictionary, given: Array) -> Dictionary:
	var parameters: Array = signature.args
	var is_open: bool = signature.flags & METHOD_FLAG_VARARG
	var least: int = parameters.size() - signature.default_args.size()
	if given.size() < least or (given.size() > parameters.size() and not is_open):
		return Outcome.error("%s cannot take %d arguments" % [_describe(signature), given.size()])
	var arguments: Array = []
	for index: int in given.size():
		var parameter: Dictionary = parameters[index] if index < parameters.size() else {}
		if signature.name == "set" and index == 1:
			parameter = {"type": typeof(node.get(arguments[0]))}
		var outcome: Dictionary = _convert(given[index], parameter)
		if outcome.is_empty():
			var words: Array = [_describe(signature), JSON.stringify(given[index]), index + 1]
			return Outcome.error("%s cannot take %s as argument %d" % words)
		if Outcome.has_failed(outcome):
			return outcome
		arguments.append(outcome.value)
	return {
		"call": Callable(node, signature.name).bindv(arguments), "secret": Words.is_secret(node)
	}


static func _describe(signature: Dictionary) -> String:
	var parameters: PackedStringArray = []
	for parameter: Dictionary in signature.args:
		var type: String = ": " + type_string(parameter.type) if parameter.type else ""
		parameters.append(parameter.name + type)
	return "%s(%s)" % [signature.name, ", ".join(parameters)]


## Returns the `value`, a miss, or nothing if `json` is no value of the parameter's type.
static func _convert(json: Variant, parameter: Dictionary) -> Dictionary:
	var type: int = parameter.get("type", TYPE_NIL)
	var value: Variant = _with_integers(json)
	if type == TYPE_OBJECT and value is String:
		var found: Dictionary = Reader.find(value, "")
		return found if Outcome.has_failed(found) else {"value": found.node}
	if type == TYPE_ARRAY and value is Array and parameter.get("hint_string"):
		return _typed_array(value, parameter.hint_string)
	if type == TYPE_NIL or type == typeof(value) or (type == TYPE_OBJECT and value == null):
		return {"value": value}
	if type in SIZES and value is Array:
		return _of_numbers(value, type)
	var fits: bool = (
		(type == TYPE_FLOAT and value is int)
		or (type in TEXTS and typeof(value) in [TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_STRING])
		or (type == TYPE_COLOR and value is String and Color.html_is_valid(value))
		or (type > TYPE_ARRAY and value is Array)
	)
	if type in TEXTS:
		value = str(value)
	return {"value": type_convert(value, type)} if fits else {}


static func _of_numbers(numbers: Array, type: int) -> Dictionary:
	var is_opaque_colour: bool = type == TYPE_COLOR and numbers.size() == 3
	if numbers.size() != SIZES[type] and not is_opaque_colour:
		return {}
	var value: Variant = type_convert(null, type)
	for index: int in numbers.size():
		if not typeof(numbers[index]) in [TYPE_INT, TYPE_FLOAT]:
			return {}
		value[index] = numbers[index]
	return {"value": value}


static func _typed_array(items: Array, type_name: String) -> Dictionary:
	for type: int in range(TYPE_BOOL, TYPE_MAX):
		if type_string(type) != type_name or type == TYPE_OBJECT:
			continue
		var typed: Array = Array([], type, &"", null)
		for item: Variant in items:
			var outcome: Dictionary = _convert(item, {"type": type})
			if not outcome.has("value"):
				return outcome
			typed.append(outcome.value)
		return {"value": typed}
	return {}


## Godot reads every number of JSON as a float.
static func _with_integers(json: Variant) -> Variant:
	if json is float and json == floorf(json) and absf(json) <= LARGEST_WHOLE:
		return int(json)
	if json is Array:
		return json.map(_with_integers)
	if json is Dictionary:
		var copy: Dictionary = {}
		for key: String in json:
			copy[key] = _with_integers(json[key])
		return copy
	return json
