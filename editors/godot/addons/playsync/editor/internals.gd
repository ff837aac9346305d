@tool
extends RefCounted
## Finds the parts of the editor that Godot has no API for.
##
## A later Godot may move them. Each function then finds nothing, and its caller does without.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")


## The debugger tab behind a session.
static func debugger_of(session: EditorDebuggerSession) -> Node:
	for connection: Dictionary in session.get_incoming_connections():
		var source: Object = connection.signal.get_object()
		if source.is_class("ScriptEditorDebugger") and source.has_signal("debug_data"):
			return source
	return null


## Connects `handler` so that it is called before the engine's own handlers.
static func connect_first(event: Signal, handler: Callable) -> void:
	var others: Array = event.get_connections()
	event.connect(handler)
	for other: Dictionary in others:
		event.disconnect(other.callable)
		event.connect(other.callable, other.flags)


## The bar with the Play, Pause and Stop buttons.
static func run_bar() -> Node:
	return _first_of_class(EditorInterface.get_base_control(), "EditorRunBar")


## The button in the run bar that calls the engine's `method`.
static func run_button(method: String) -> Button:
	var bar: Node = run_bar()
	if bar:
		for button: Button in bar.find_children("*", "Button", true, false):
			if handler_of(button, method).is_valid():
				return button
	return null


## The engine's `method`, if pressing `button` calls it.
static func handler_of(button: Button, method: String) -> Callable:
	for connection: Dictionary in button.pressed.get_connections():
		if str(connection.callable).ends_with("::" + method):
			return connection.callable
	return Callable()


## Presses the button in the Scene dock that calls the engine's `method`. Returns whether it could.
static func press_in_scene_dock(method: String) -> bool:
	var dock: Node = _first_of_class(EditorInterface.get_base_control(), "SceneTreeDock")
	for button: Button in dock.find_children("*", "Button", true, false) if dock else []:
		if handler_of(button, method).is_valid():
			button.pressed.emit()
			return true
	return false


## The tabs of the open scenes.
static func scene_tabs() -> TabBar:
	var tabs: Node = _first_of_class(EditorInterface.get_base_control(), "EditorSceneTabs")
	return _first_of_class(tabs, "TabBar")


## The rows of Debug > Customize Run Instances.
static func run_instances_tree() -> Tree:
	var dialog: Node = _first_of_class(editor_node(), "RunInstancesDialog")
	var tree: Tree = _first_of_class(dialog, "Tree")
	return tree if tree and tree.columns == 4 else null


## Main Run Args and Main Feature Tags in that dialog, or nothing.
static func run_instances_fields() -> Array[Node]:
	var dialog: Node = _first_of_class(editor_node(), "RunInstancesDialog")
	var grid: Node = _first_of_class(dialog, "GridContainer")
	var fields: Array[Node] = []
	if grid:
		fields = grid.find_children("*", "LineEdit", false, false)
	return fields


## The part of the Game tab that an embedded game covers.
static func embedded_game() -> Control:
	var view: Node = _first_of_class(editor_node(), "GameView")
	return _first_of_class(view, "EmbeddedProcessBase")


## Chooses File > Save All in the script editor.
static func save_all_scripts() -> void:
	for menu: PopupMenu in EditorInterface.get_script_editor().find_children(
		"*", "PopupMenu", true, false
	):
		for item: int in menu.item_count:
			var shortcut: Shortcut = menu.get_item_shortcut(item)
			if shortcut and shortcut.resource_name == "Save All":
				menu.id_pressed.emit(menu.get_item_id(item))
				return


## The node that handles the main window's close button.
static func editor_node() -> Node:
	return _first_of_class(EditorInterface.get_base_control().get_tree().root, "EditorNode")


## Searches level by level: the editor has some twenty thousand nodes, most of them deep down.
static func _first_of_class(root: Node, type: String) -> Node:
	if root == null:
		return null
	var level: Array[Node] = [root]
	while not level.is_empty():
		var below: Array[Node] = []
		for node: Node in level:
			if node.is_class(type):
				return node
			below.append_array(node.get_children(true))
		level = below
	return null
