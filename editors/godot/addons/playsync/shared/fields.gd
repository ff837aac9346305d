@tool
extends RefCounted
## Reads the fields of a JSON object. One that is missing or of another type is empty.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## Begins a string that holds a number's digits, where a float might have changed the last of them.
const LONG_NUMBER: String = "\ue000"


static func flag(from: Dictionary, key: String) -> bool:
	return from.get(key) is bool and from[key]


static func number(from: Dictionary, key: String, absent: int) -> int:
	return maxi(int(from[key]), 0) if from.get(key) is float else absent


static func text(from: Dictionary, key: String) -> String:
	return from[key] if from.get(key) is String else ""


static func list(from: Dictionary, key: String) -> Array:
	return from[key] if from.get(key) is Array else []


static func object(from: Dictionary, key: String) -> Dictionary:
	return from[key] if from.get(key) is Dictionary else {}
