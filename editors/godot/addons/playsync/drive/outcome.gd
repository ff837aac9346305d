extends RefCounted
## The answers to a request that was not carried out. The node tries again after a miss.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const MOST_CANDIDATES: int = 200
const CHARACTERS: int = 256


static func error(text: String) -> Dictionary:
	return {"error": text}


static func miss(why: String) -> Dictionary:
	return {"miss": {"why": why}}


## `what` is missing, or the target if that is empty.
static func missing(candidates: Array, what: String = "") -> Dictionary:
	var names: Array = []
	for candidate: Variant in candidates.slice(0, MOST_CANDIDATES):
		names.append(str(candidate).left(CHARACTERS))
	var outcome: Dictionary = {"miss": {"why": "missing", "candidates": names}}
	if what:
		outcome.miss.by = what
	return outcome


## Puts first those of `candidates` that are most like `wanted`, if there are too many to send.
static func nearest(candidates: Array, wanted: String) -> Array:
	if candidates.size() <= MOST_CANDIDATES:
		return candidates
	var ranked: Array = []
	for candidate: Variant in candidates:
		var text: String = str(candidate).left(CHARACTERS)
		ranked.append([-text.to_lower().similarity(wanted.to_lower()), text])
	ranked.sort()
	return ranked.map(func(entry: Array) -> String: return entry[1])


static func has_failed(outcome: Dictionary) -> bool:
	return outcome.has("miss") or outcome.has("error")
