extends RefCounted
## Finds what a target means, and the shortest target that means a node.
##
## A match has a `node`, and for a part of a list, a menu or a bar the keys of `words.gd`'s items.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## What is to be done with the target, which decides among several matches.
enum Use { READ, CLICK, TYPE }

const Bindings := preload("bindings.gd")
const Outcome := preload("outcome.gd")
const Words := preload("words.gd")

const MOST_MATCHES: int = 20
const LONGEST_TEXT: int = 60
## What makes one match outrank another, the weightiest first.
const SHOWN: int = 16
const FITS: int = 8
const ENABLED: int = 4
const IN_FRONT: int = 2
const PREFERRED: int = 1


## Returns the match, or a miss. One with `sought` has yet to get its `candidates_for` that.
## For READ, `member` is a property or a method that the match should have.
static func find(target: String, use: int, member: String = "") -> Dictionary:
	var best: Array[Dictionary] = _best(target, use, member)
	if best.is_empty() and target.is_valid_unicode_identifier():
		best = _highest(_of_class(target), use, member)
	if best.size() == 1:
		return best[0]
	if best.is_empty():
		var has_scene: bool = Engine.get_main_loop().current_scene != null
		return (
			Outcome.missing([]).merged({"sought": target}) if has_scene else Outcome.miss("loading")
		)
	var outcome: Dictionary = Outcome.miss("ambiguous")
	outcome.miss.candidates = []
	for found: Dictionary in best.slice(0, MOST_MATCHES):
		outcome.miss.candidates.append(path_to(found.node))
	outcome.matches = best
	return outcome


## The point that `target` names, or null.
static func point_of(target: String) -> Variant:
	var parts: PackedStringArray = target.replace(" ", "").split(",")
	if parts.size() == 2 and parts[0].is_valid_float() and parts[1].is_valid_float():
		return Vector2(parts[0].to_float(), parts[1].to_float())
	return null


## The shortest target that means only `found`, or "" if it is an item that shares its text.
static func name_of(found: Dictionary, use: int) -> String:
	var node: Node = found.node
	var text: String = Words.placeholder_of(node) if Words.is_field(node) else Words.text_of(node)
	text = found.get("text", text)
	var is_handy: bool = text.length() <= LONGEST_TEXT
	if text and (is_handy or found.has("item")) and point_of(text) == null:
		if _means_only(text, use, node):
			return text
	if found.has("item"):
		return ""
	if _means_only(node.name, use, node):
		return node.name
	return path_to(node, 2)


## The shortest end of its path, of `least` names or more, that no other node's path has.
static func path_to(node: Node, least: int = 1) -> String:
	var names: PackedStringArray = str(node.get_path()).split("/")
	for count: int in range(least, names.size()):
		var end: String = "/".join(names.slice(names.size() - count))
		if _named(end).size() == 1 and (count > 1 or _with_text(end, true).all(_is_of.bind(node))):
			return end
	return str(node.get_path())


## What a missing target could have meant.
static func candidates_for(target: String) -> Array:
	var candidates: Dictionary = {}
	for node: Node in Words.bearers(true):
		candidates[Words.text_of(node)] = true
		candidates[Words.placeholder_of(node)] = true
		for item: Dictionary in Words.items_of(node):
			candidates[item.text] = true
	var depth: int = target.get_slice_count("/")
	for node: Node in Words.all(""):
		if not node.name.begins_with("@") and not Words.is_ours(node):
			var end: String = node.name
			if depth > 1:
				end = "/".join(str(node.get_path()).split("/").slice(-depth))
			candidates[end] = true
	var names: Array = []
	for candidate: String in candidates:
		if candidate and candidate.length() <= LONGEST_TEXT + target.length():
			names.append(candidate)
	return Outcome.missing(Outcome.nearest(names, target)).miss.candidates


static func _is_of(found: Dictionary, node: Node) -> bool:
	return found.node == node


static func _means_only(target: String, use: int, node: Node) -> bool:
	var best: Array[Dictionary] = _best(target, use, "")
	return best.size() == 1 and best[0].node == node


static func _best(target: String, use: int, member: String) -> Array[Dictionary]:
	var matches: Array[Dictionary] = []
	for node: Node in _named(target):
		matches.append({"node": node, "is_named": true})
	var best: Array[Dictionary] = _highest(matches, use, member)
	# Reading every text of a large interface takes milliseconds, and none could outrank this.
	if use == Use.READ and best and _rank(best[0], use, member) >= SHOWN + FITS:
		return best
	# Most of such an interface is hidden, and so counts only if nothing else matches.
	for is_shown: bool in [true, false]:
		for found: Dictionary in _with_text(target, is_shown):
			var namesake: int = matches.find_custom(_is_of.bind(found.node))
			if namesake < 0 or not matches[namesake].has("is_named"):
				matches.append(found)
			elif use != Use.READ:
				matches[namesake] = found
		best = _highest(matches, use, member)
		if best and _rank(best[0], use, member) >= SHOWN:
			break
	return best


static func _highest(matches: Array[Dictionary], use: int, member: String) -> Array[Dictionary]:
	var best: Array[Dictionary] = []
	var highest: int = -1
	for found: Dictionary in matches:
		var rank: int = _rank(found, use, member)
		if rank > highest:
			highest = rank
			best.clear()
		if rank == highest:
			best.append(found)
	return best


static func _rank(found: Dictionary, use: int, member: String) -> int:
	var node: Node = found.node
	var rank: int = SHOWN if Words.is_shown(node) else 0
	if use == Use.READ:
		# A hidden node that has the property is a better guess than a visible one that has not.
		var has_member: bool = member.is_empty() or member in node or node.has_method(member)
		return (rank + FITS + (PREFERRED if found.has("is_named") else 0)) if has_member else 0
	if (Words.is_field(node) or node is SpinBox) if use == Use.TYPE else Words.takes_clicks(node):
		rank += FITS
	if not found.get("is_disabled", false) and not Words.is_disabled(node):
		rank += ENABLED
	if node.get_window() == Bindings.key_window():
		rank += IN_FRONT
	# What was typed into a field is the least likely to be meant.
	var is_label: bool = not found.has("is_named") and not found.has("is_content")
	return rank + (PREFERRED if is_label else 0)


static func _named(target: String) -> Array[Node]:
	var root: Window = Engine.get_main_loop().root
	var name: String = target.get_slice("/", target.get_slice_count("/") - 1)
	var named: Array[Node] = []
	if name.is_empty():
		return named
	var end: String = "/" + target
	var nodes: Array[Node] = Words.all("", name)
	nodes.append(root)
	for node: Node in nodes:
		if node.name == name and not node.is_queued_for_deletion():
			var path: String = str(node.get_path()) if name != target else end
			if path.ends_with(end) or path == target:
				named.append(node)
	return named


## A node that is named after its peer's id has no other name that a scenario could know.
static func _of_class(target: String) -> Array[Dictionary]:
	var matches: Array[Dictionary] = []
	if not ClassDB.class_exists(target):
		for node: Node in Words.all(target):
			if _stays(node):
				matches.append({"node": node})
	return matches


static func _with_text(target: String, is_shown: bool) -> Array[Dictionary]:
	var matches: Array[Dictionary] = []
	if target.is_empty():
		return matches
	target = target.replace("\n", " ")
	for node: Node in Words.bearers(is_shown):
		if Words.placeholder_of(node) == target:
			matches.append({"node": node})
		elif Words.text_of(node) == target:
			matches.append(
				{"node": node, "is_content": true} if Words.is_field(node) else {"node": node}
			)
		for item: Dictionary in Words.items_of(node):
			if item.text == target:
				matches.append(item.merged({"node": node}))
	return matches.filter(func(found: Dictionary) -> bool: return _stays(found.node))


## A list that is built anew has its old rows until the end of the frame.
static func _stays(node: Node) -> bool:
	while node and not node.is_queued_for_deletion():
		node = node.get_parent()
	return node == null
