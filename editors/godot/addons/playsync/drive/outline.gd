extends RefCounted
## Lists a game's nodes, and the texts on its screen.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Layers := preload("layers.gd")
const Words := preload("words.gd")

const MOST_NODES: int = 2000
const MOST_TEXTS: int = 1000
const CHARACTERS: int = 256
## Of a text in a tree, so that the largest tree fits into one message.
const TREE_CHARACTERS: int = 80

var _rows: Array = []
var _more: int = 0


## `top`, and unless it is wanted `alone` all below it. The root itself is left out.
func tree(top: Node, alone: bool) -> Dictionary:
	if alone:
		_add_row({"name": str(top.name)}, 0, "", not Words.is_shown(top), false)
	elif top.get_parent():
		_add(top, 0)
	else:
		_add_children(top, 0)
	return {"value": {"nodes": _rows, "more": _more}}


static func texts() -> Dictionary:
	var found: Dictionary = {}
	for node: Node in Words.bearers(true):
		var own: Array = [Words.text_of(node)]
		if Words.is_field(node) and node.text.is_empty():
			own.append(Words.placeholder_of(node))
		for item: Dictionary in Words.items_of(node):
			own.append(item.text)
		if own != [""] and (not node is Control or _can_be_read(node)):
			for text: String in own:
				_cut(text, found)
	found.erase("")
	return {"value": found.keys().slice(-MOST_TEXTS)}


## A long text, such as a chat, is given in pieces that overlap.
static func _cut(text: String, pieces: Dictionary) -> void:
	var half: int = CHARACTERS >> 1
	text = text.right(MOST_TEXTS * half)
	for start: int in range(0, maxi(text.length() - half, 1), half):
		pieces[text.substr(start, CHARACTERS)] = true


## It is not transparent, and is on the screen or can be scrolled there.
static func _can_be_read(control: Control) -> bool:
	var area: Rect2 = Layers.area_of(control)
	var item: Node = control
	while item is CanvasItem:
		if item.modulate.a == 0.0:
			return false
		if item is ScrollContainer:
			area = Layers.area_of(item)
		item = item.get_parent()
	return control.self_modulate.a > 0.0 and area.intersects(control.get_viewport_rect(), true)


func _add(node: Node, depth: int) -> void:
	if Words.is_ours(node):
		return
	var script: Script = node.get_script()
	var kind: String = script.get_global_name() if script else &""
	var text: String = Words.text_of(node)
	text = text if text else Words.placeholder_of(node)
	var row: Dictionary = {"name": str(node.name), "kind": kind if kind else node.get_class()}
	_add_row(row, depth, text, not Words.is_shown(node), Words.is_disabled(node))
	_add_items(node, depth + 1)
	_add_children(node, depth + 1)


func _add_items(node: Node, depth: int) -> void:
	var is_hidden: bool = not Words.is_shown(node)
	for item: Dictionary in Words.items_of(node):
		_add_row({"name": "", "kind": "item"}, depth, item.text, is_hidden, item.is_disabled)


func _add_children(node: Node, depth: int) -> void:
	var own: Array[Node] = node.get_children()
	var has_internal: bool = own.size() != node.get_child_count(true)
	for child: Node in node.get_children(true):
		if has_internal and not child in own:
			_add_internal(child, depth)
		else:
			_add(child, depth)


## Of what the engine builds into a node, such as a dialog's buttons, only what can be read now.
func _add_internal(node: Node, depth: int) -> void:
	if not Words.is_shown(node):
		return
	if Words.text_of(node) or Words.is_field(node):
		_add(node, depth)
		return
	_add_items(node, depth)
	for child: Node in node.get_children(true):
		_add_internal(child, depth)


func _add_row(row: Dictionary, depth: int, text: String, is_hidden: bool, is_off: bool) -> void:
	if _rows.size() >= MOST_NODES:
		_more += 1
		return
	row.depth = depth
	if text:
		row.text = text.left(TREE_CHARACTERS)
	if is_hidden:
		row.hidden = true
	if is_off:
		row.disabled = true
	_rows.append(row)
