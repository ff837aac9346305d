extends RefCounted
## What a user can read on a node, and whether they can see and use it.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## Of one list, tree, menu or bar of tabs.
const MOST_ITEMS: int = 2000


## The text on the node itself, as one line. That of a secret field is never read.
static func text_of(node: Node) -> String:
	if node is Label or node is Button or node is LinkButton or node is Label3D:
		return _line(node.atr(node.text))
	if is_field(node):
		return "" if is_secret(node) else _line(node.text)
	if node is RichTextLabel:
		return _line(node.get_parsed_text())
	if node is FoldableContainer or node is GraphNode or (node is Window and node.get_parent()):
		return _line(node.atr(node.title))
	return ""


static func placeholder_of(node: Node) -> String:
	return _line(node.atr(node.placeholder_text)) if is_field(node) else ""


static func is_field(node: Node) -> bool:
	return node is LineEdit or node is TextEdit


static func is_secret(node: Object) -> bool:
	return node is LineEdit and node.secret


## Each has a `text`, `is_disabled`, and the `item`: an index, or a tree's row and column.
static func items_of(node: Node) -> Array[Dictionary]:
	var items: Array[Dictionary] = []
	if node is ItemList or node is PopupMenu:
		for index: int in mini(node.item_count, MOST_ITEMS):
			_add(items, node, index, node.get_item_text(index), node.is_item_disabled(index))
	elif node is TabBar:
		for index: int in mini(node.tab_count, MOST_ITEMS):
			if not node.is_tab_hidden(index):
				_add(items, node, index, node.get_tab_title(index), node.is_tab_disabled(index))
	elif node is MenuBar:
		for index: int in node.get_menu_count():
			if not node.is_menu_hidden(index):
				_add(items, node, index, node.get_menu_title(index), node.is_menu_disabled(index))
	elif node is Tree and node.get_root():
		var row: TreeItem = node.get_root()
		row = row.get_next_visible() if node.hide_root else row
		while row and items.size() < MOST_ITEMS:
			for column: int in node.columns:
				_add(items, node, [row, column], row.get_text(column), false)
			row = row.get_next_visible()
	return items


## Whether it and the windows and containers around it are shown. So is a node that has no looks.
static func is_shown(node: Node) -> bool:
	if (node is CanvasItem or node is Node3D) and not node.is_visible_in_tree():
		return false
	if (node is CanvasLayer or node is Window) and not node.visible:
		return false
	var viewport: Viewport = node.get_viewport()
	if viewport is Window:
		return viewport.visible
	return is_shown(viewport.get_parent())


## Whether it, or a button that it is on, takes no input.
static func is_disabled(node: Node) -> bool:
	if (is_field(node) or node is SpinBox or node is Slider) and not node.editable:
		return true
	while node is Control:
		if node is BaseButton:
			return node.disabled
		node = node.get_parent()
	return false


static func takes_clicks(node: Node) -> bool:
	if node is Control:
		var is_display: bool = node is Label or node is RichTextLabel or node is Container
		return not is_display and node.mouse_filter != Control.MOUSE_FILTER_IGNORE
	return node is CollisionObject2D or node is CollisionObject3D or node is PopupMenu


## Whether it is one of the nodes that playsync adds to a game.
static func is_ours(node: Node) -> bool:
	var script: Script = node.get_script()
	return script != null and script.resource_path.begins_with("res://addons/playsync/")


## Every node of a class, the engine's internal ones too, in the order of the tree.
static func all(type: String, name: String = "*") -> Array[Node]:
	return Engine.get_main_loop().root.find_children(name, type, true, false)


## Every node that can have a text: those that are shown, or the others.
static func bearers(are_shown: bool) -> Array[Node]:
	var found: Array[Node] = []
	_gather(Engine.get_main_loop().root, are_shown, found)
	return found


static func _gather(parent: Node, are_shown: bool, found: Array[Node]) -> void:
	for node: Node in parent.get_children(true):
		if node is Window and are_shown and not node.visible:
			continue
		if (node is Control or node is Window or node is Label3D) and is_shown(node) == are_shown:
			found.append(node)
		if node.get_child_count(true) > 0:
			_gather(node, are_shown, found)


static func _add(items: Array, node: Node, item: Variant, text: String, is_off: bool) -> void:
	if text.strip_edges():
		items.append({"text": _line(node.atr(text)), "item": item, "is_disabled": is_off})


static func _line(text: String) -> String:
	return text.strip_edges().replace("\n", " ")
