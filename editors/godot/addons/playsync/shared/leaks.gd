@tool
extends RefCounted
## Turns what the games of a run counted into the `leaks` of a report.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const KINDS_SHOWN: int = 8
const SAMPLED: String = "counted while the game ran, because it was killed; pooled nodes count too"


## Each of `games` has a `census`, and the `orphans` that it counted while it ran.
static func of(games: Array) -> Array[Dictionary]:
	var orphans: int = 0
	var nodes: Dictionary = {}
	var objects: Dictionary = {}
	var sampled: bool = false
	var complete: bool = true
	for game: Variant in games:
		orphans += game.census.get("orphans", game.orphans)
		sampled = sampled or (game.census.is_empty() and game.orphans > 0)
		complete = complete and game.census.get("complete", true)
		_add(nodes, game.census.get("nodes", {}))
		_add(objects, game.census.get("objects", {}))

	var leaks: Array[Dictionary] = []
	if orphans > 0:
		leaks.append(_leak("orphan nodes", orphans, SAMPLED if sampled else _commonest(nodes)))
	if not objects.is_empty():
		var count: int = objects.values().reduce(func(sum: int, n: int) -> int: return sum + n)
		leaks.append(
			_leak("objects", count, ("" if complete else "at least ") + _commonest(objects))
		)
	return leaks


## One line for the user.
static func describe(leaks: Array[Dictionary]) -> String:
	var parts: PackedStringArray = []
	for leak: Dictionary in leaks:
		var detail: String = " (%s)" % leak.detail if leak.has("detail") else ""
		parts.append("%s: %d%s" % [leak.category, leak.count, detail])
	return "; ".join(parts)


static func _add(sums: Dictionary, counts: Dictionary) -> void:
	for kind: String in counts:
		sums[kind] = sums.get(kind, 0) + counts[kind]


static func _leak(category: String, count: int, detail: String) -> Dictionary:
	var leak: Dictionary = {"category": category, "count": count}
	if detail:
		leak.detail = detail
	return leak


static func _commonest(kinds: Dictionary) -> String:
	var names: Array = kinds.keys()
	names.sort_custom(func(a: String, b: String) -> bool: return [kinds[b], a] < [kinds[a], b])
	var parts: PackedStringArray = []
	for kind: String in names.slice(0, KINDS_SHOWN):
		parts.append("%d %s" % [kinds[kind], kind])
	if names.size() > KINDS_SHOWN:
		parts.append("%d more kinds" % (names.size() - KINDS_SHOWN))
	return ", ".join(parts)
