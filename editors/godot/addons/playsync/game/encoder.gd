extends RefCounted
## Turns what a game has recorded into JSON text, on one thread at a time.
##
## As text its size is known, and an editor has only to pass it on.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Snapshot := preload("snapshot.gd")

const VALUE_BYTES: int = 1024
## A checked value is sent as a hash if it has more characters of JSON, or more bytes when packed.
const CHECK_SIZE: int = 1 << 15
## Of the checks in one message. With every character escaped, that is still under a line's 1 MiB.
const PART_CHARACTERS: int = 1 << 17
const TOO_LARGE: String = "(too large)"
const NO_TOLERANCE: String = "is compared by its hash, and so without tolerance; check its parts"

## The JSON that the node has for each key.
var _told: Dictionary = {}
var _has_warned: bool = false
var _controls: RegEx = RegEx.create_from_string(r"[\x01-\x1f]|\\v")


## Replaces the `checks`, the `tolerances` and the `values` of `batch`. The checks become parts that
## each fit a message: their JSON, and how many they are.
func encode(batch: Dictionary) -> void:
	if batch.has("checks"):
		batch.checks = _parts(batch.checks, batch.tolerances)
		batch.tolerances = escaped(JSON.stringify(batch.tolerances, "", false, true))
	if batch.is_urgent:
		_told.clear()
	if batch.has("values"):
		batch.values = _changed(batch.values)


## Godot writes control characters into JSON as they are, or as \v. Neither is valid.
func escaped(json: String) -> String:
	if _controls.search(json) == null:
		return json
	# Godot does escape a backspace, so that can stand in for a real backslash meanwhile.
	json = json.replace("\\\\", "\b").replace("\\v", "\\u000b").replace("\b", "\\\\")
	for code: int in range(1, 32):
		json = json.replace(char(code), "\\u%04x" % code)
	return json


func _parts(checks: Array, tolerances: Dictionary) -> Array:
	var parts: Array = []
	var texts: PackedStringArray = []
	var characters: int = 0
	for check: Array in checks:
		var value: String = _json_of(check[2], check[3], tolerances.has(check[0]), check[0])
		var text: String = "[%s,%d,%s]" % [JSON.stringify(check[0]), check[1], value]
		if characters + text.length() > PART_CHARACTERS:
			parts.append([escaped(",".join(texts)), texts.size()])
			texts.clear()
			characters = 0
		characters += text.length() + 1
		texts.append(text)
	parts.append([escaped(",".join(texts)), texts.size()])
	return parts


## The JSON of a checked value, or of its hash. `is_packed` means that it is from `var_to_bytes`.
func _json_of(value: Variant, is_packed: bool, has_tolerance: bool, key: String) -> String:
	var bytes: PackedByteArray
	if is_packed and value.size() > CHECK_SIZE:
		var whole: Variant = bytes_to_var(value)
		# Godot sorts the keys of a dictionary when it writes that as text.
		bytes = value if typeof(whole) > TYPE_ARRAY else var_to_str(whole).to_utf8_buffer()
	else:
		value = (
			Snapshot.of(bytes_to_var(value), [Snapshot.MOST_ITEMS]) if is_packed else _plain(value)
		)
		var json: String = JSON.stringify(value, "", true, true)
		if json.length() <= CHECK_SIZE:
			return json
		bytes = json.to_utf8_buffer()
	if has_tolerance and not _has_warned:
		_has_warned = true
		push_warning('playsync: "%s" %s' % [key, NO_TOLERANCE])
	return JSON.stringify(Snapshot.digest(bytes))


## The JSON of each value that has changed, by the JSON of its key.
func _changed(values: Dictionary) -> Dictionary:
	var changed: Dictionary = {}
	for key: String in values:
		var text: String = JSON.stringify(_plain(values[key]), "", false, true)
		if text != _told.get(key, ""):
			_told[key] = text
			text = escaped(text)
			var fits: bool = text.to_utf8_buffer().size() <= VALUE_BYTES
			changed[escaped(JSON.stringify(key))] = text if fits else JSON.stringify(TOO_LARGE)
	return changed


## Arrays and dictionaries are snapshots already.
func _plain(value: Variant) -> Variant:
	var is_snapshot: bool = value is Array or value is Dictionary
	return value if is_snapshot else Snapshot.of(value, [Snapshot.MOST_ITEMS])
