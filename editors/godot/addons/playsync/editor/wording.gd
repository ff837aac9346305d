@tool
extends RefCounted
## Puts the values, desyncs and networks of the node's status into words for the dock.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("../shared/fields.gd")

const NAMED_FILES: int = 3


## As JSON, with sorted keys, so that equal values read the same.
static func value(it: Variant) -> String:
	if it is Array:
		return "[%s]" % ", ".join(it.map(value))
	if it is Dictionary:
		var keys: Array = it.keys()
		keys.sort()
		var pairs: PackedStringArray = []
		for key: String in keys:
			pairs.append(JSON.stringify(key) + ": " + value(it[key]))
		return "{%s}" % ", ".join(pairs)
	if it is String and it.begins_with(Fields.LONG_NUMBER):
		return it.trim_prefix(Fields.LONG_NUMBER).json_escape().trim_suffix(".0")
	return JSON.stringify(it).trim_suffix(".0")


## A heading, and on a line each the whole value of each game.
static func desync(found: Dictionary) -> String:
	var lines: PackedStringArray = [
		"%s on tick %s:" % [Fields.text(found, "key"), value(found.get("tick"))]
	]
	for side: Dictionary in Fields.list(found, "values"):
		lines.append("%s has %s" % [Fields.text(side, "name"), value(side.get("value"))])
	return "\n".join(lines)


static func checks(counts: Dictionary) -> String:
	var words: Dictionary = {"alone": "from one game only", "dropped": "too late or past a limit"}
	var compared: int = Fields.number(counts, "compared", 0)
	return "%d check%s compared" % [compared, "" if compared == 1 else "s"] + _counts(counts, words)


static func network(relay: Dictionary) -> String:
	var up: String = _one_way(relay.merged(Fields.object(relay, "up"), true))
	var down: String = _one_way(relay.merged(Fields.object(relay, "down"), true))
	return up if up == down else "up %s; down %s" % [up, down]


static func _one_way(relay: Dictionary) -> String:
	var parts: PackedStringArray = []
	if relay.get("jitter_ms"):
		parts.append("%s±%s ms" % [value(relay.get("delay_ms")), value(relay.jitter_ms)])
	elif relay.get("delay_ms"):
		parts.append("%s ms" % value(relay.delay_ms))
	if relay.get("loss"):
		parts.append("%s%% loss" % value(relay.loss))
	if relay.get("bandwidth_kbps"):
		parts.append("%s kbit/s" % value(relay.bandwidth_kbps))
	if Fields.flag(relay, "cut"):
		return "cut"
	return ", ".join(parts) if parts else "clear"


static func traffic(relay: Dictionary) -> String:
	var amount: Array = [Fields.number(relay, "packets", 0), Fields.number(relay, "bytes", 0) / 1e3]
	var words: Dictionary = {"lost": "lost", "queued": "queued", "overflowed": "without room"}
	return "%d packets, %.1f kB" % amount + _counts(relay, words)


## The files in which the projects of `editors` differ, or "" if they are the same.
static func differing_files(editors: Array) -> String:
	var names: Dictionary = {}
	var total: int = 0
	for editor: Dictionary in editors:
		var files: Array = Fields.list(editor, "differs")
		total = maxi(total, files.size() + Fields.number(editor, "differs_more", 0))
		for file: Variant in files:
			names[str(file)] = true
	names.sort()
	var named: Array = names.keys().slice(0, NAMED_FILES)
	var more: int = maxi(total, names.size()) - named.size()
	if named.is_empty():
		return "%d not on this machine" % more if more else ""
	return ", ".join(named) + (" and %d more" % more if more else "")


static func _counts(from: Dictionary, words: Dictionary) -> String:
	var text: String = ""
	for key: String in words:
		if Fields.number(from, key, 0) > 0:
			text += ", %d %s" % [from[key], words[key]]
	return text
