extends RefCounted
## Reads values out of a game, and changes nothing in it.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Layers := preload("layers.gd")
const Netcode := preload("netcode.gd")
const Outcome := preload("outcome.gd")
const Snapshot := preload("../game/snapshot.gd")
const Targets := preload("targets.gd")
const Words := preload("words.gd")

const SECRET: String = "(secret)"
const VALUE_BYTES: int = 1 << 16
const MOST_REPLICATED: int = 4096
const TOO_LARGE: String = "%s has too many items, or holds itself; read a part of it"
const TOO_MANY: String = "the game replicates over %d properties; name those to compare"
const NOT_PROPERTIES: int = PROPERTY_USAGE_CATEGORY | PROPERTY_USAGE_GROUP | PROPERTY_USAGE_SUBGROUP


## `what` is a key of `watched`, one of `netcode.gd`'s, or TARGET:PROPERTY with any parts of that.
static func read(what: String, watched: Dictionary) -> Dictionary:
	if watched.has(what):
		return plain(watched[what], what)
	var facts: Dictionary = Netcode.facts()
	if facts.has(what):
		return {"value": facts[what]}
	var parts: PackedStringArray = what.split(":")
	var first_miss: Dictionary = {}
	# A control's text may have colons of its own.
	for split: int in range(1, parts.size()):
		var found: Dictionary = find(":".join(parts.slice(0, split)), parts[split])
		if not Outcome.has_failed(found) and parts[split]:
			var outcome: Dictionary = _follow(found.node, parts.slice(split))
			if not Outcome.has_failed(outcome):
				outcome = plain(outcome.value, what)
			if outcome.get("value") is String and outcome.value == SECRET:
				outcome.secret = true
			return outcome
		if first_miss.is_empty() and Outcome.has_failed(found):
			first_miss = found
	if first_miss and parts[0] != "multiplayer":
		return first_miss
	return Outcome.missing(watched.keys() + facts.keys(), "key")


## The `node` that `target` means, preferably one that has `member`; or a miss.
static func find(target: String, member: String) -> Dictionary:
	var at: Variant = Targets.point_of(target)
	if at == null:
		return Targets.find(target, Targets.Use.READ, member)
	var control: Control = Layers.innermost(Engine.get_main_loop().root, at).control
	return {"node": control} if control else Outcome.missing([])


## Returns `value` in the form that all engines give it, or an error that names it as `what`.
static func plain(value: Variant, what: String) -> Dictionary:
	var room: Array = [Snapshot.MOST_ITEMS]
	var copy: Variant = Snapshot.of(value, room)
	if room[0] < 0:
		return Outcome.error(TOO_LARGE % what)
	var json: PackedByteArray = JSON.stringify(copy, "", true, true).to_utf8_buffer()
	if json.size() > VALUE_BYTES:
		return {"value": Snapshot.digest(json)}
	return {"value": copy}


## All that the game's synchronizers keep the same for every peer.
static func replicated() -> Dictionary:
	var values: Dictionary = {}
	for synchronizer: MultiplayerSynchronizer in Words.all("MultiplayerSynchronizer"):
		var config: SceneReplicationConfig = synchronizer.replication_config
		var root: Node = synchronizer.get_node_or_null(synchronizer.root_path)
		if config == null or root == null or not _is_for_all(synchronizer):
			continue
		for path: NodePath in _kept_the_same(config):
			var node: Node = root.get_node_or_null(NodePath(path.get_concatenated_names()))
			node = node if path.get_name_count() > 0 else root
			if node == null:
				continue
			var property: String = path.get_concatenated_subnames()
			var key: String = "%s:%s" % [str(node.get_path()).trim_prefix("/root/"), property]
			var outcome: Dictionary = plain(_follow(node, property.split(":")).get("value"), key)
			if Outcome.has_failed(outcome):
				return outcome
			values[key] = outcome.value
		if values.size() > MOST_REPLICATED:
			return Outcome.error(TOO_MANY % MOST_REPLICATED)
	return {"value": values}


## One that replicates nothing after the spawn may have been switched off by mistake, so all that
## it lists counts.
static func _kept_the_same(config: SceneReplicationConfig) -> Array[NodePath]:
	var paths: Array[NodePath] = []
	for path: NodePath in config.get_properties():
		var mode: int = config.property_get_replication_mode(path)
		if mode != SceneReplicationConfig.REPLICATION_MODE_NEVER:
			paths.append(path)
	return paths if paths else config.get_properties()


## A synchronizer does not list its visibility filters, but has a process of its own to run them.
static func _is_for_all(synchronizer: MultiplayerSynchronizer) -> bool:
	if synchronizer.is_processing_internal() or synchronizer.is_physics_processing_internal():
		return false
	return synchronizer.public_visibility


static func _follow(value: Variant, parts: PackedStringArray) -> Dictionary:
	for part: String in parts:
		var outcome: Dictionary = _part_of(value, part)
		if Outcome.has_failed(outcome):
			return outcome
		value = outcome.value
	return {"value": value}


static func _part_of(whole: Variant, part: String) -> Dictionary:
	var names: Array = []
	if typeof(whole) == TYPE_OBJECT:
		return _property_of(whole, part) if is_instance_valid(whole) else _no_part([], part)
	if whole is Dictionary:
		names = whole.keys()
		for key: Variant in names:
			if str(key) == part:
				return {"value": whole[key]}
	elif typeof(whole) >= TYPE_ARRAY:
		var index: int = part.to_int()
		if part.is_valid_int() and index >= -whole.size() and index < whole.size():
			return {"value": whole[index]}
		names = range(mini(whole.size(), Outcome.MOST_CANDIDATES))
	elif part.is_valid_ascii_identifier():
		# Nothing else tries a vector's or a colour's part without an error in the game's log.
		var expression: Expression = Expression.new()
		if expression.parse("whole." + part, ["whole"]) == OK:
			var value: Variant = expression.execute([whole], null, false, true)
			if not expression.has_execute_failed():
				return {"value": value}
	return _no_part(names, part)


static func _property_of(object: Object, property: String) -> Dictionary:
	if property == "text" and Words.is_secret(object):
		return {"value": SECRET}
	if property in object:
		return {"value": object.get(property)}
	var names: Array = []
	for entry: Dictionary in object.get_property_list():
		if not entry.usage & NOT_PROPERTIES:
			names.append(entry.name)
	return _no_part(names, property)


static func _no_part(names: Array, part: String) -> Dictionary:
	return Outcome.missing(Outcome.nearest(names, part), "property")
