@tool
extends EditorPlugin
## Acts as the person at the editor: does what the file `order` says, and writes `answer`.


func _process(_delta: float) -> void:
	if not FileAccess.file_exists("res://order"):
		return
	var order: String = FileAccess.get_file_as_string("res://order")
	DirAccess.remove_absolute("res://order")
	var answer: Variant = callv(order.get_slice(":", 0), Array(order.split(":")).slice(1))
	# In the editor, Godot gives a file its name only when it is complete.
	FileAccess.open("res://answer", FileAccess.WRITE).store_string(str(answer))


## Clicks the button whose shortcut has this name, or else that has this text.
func press(shortcut: String) -> bool:
	for button: Button in get_tree().root.find_children("*", "Button", true, false):
		var label: String = button.shortcut.resource_name if button.shortcut else button.text
		if label == shortcut and not button.disabled:
			if button.toggle_mode:
				button.button_pressed = not button.button_pressed
			button.pressed.emit()
			return true
	return false


## Chooses an item of the addon's menu.
func choose(text: String) -> bool:
	var menu: PopupMenu = _menu().get_popup()
	for item: int in menu.item_count:
		if menu.get_item_text(item) == text and not menu.is_item_disabled(item):
			menu.id_pressed.emit(menu.get_item_id(item))
			return true
	return false


## Changes one field of the addon's preferences.
func prefer(key: String, value: String) -> bool:
	choose("Preferences...")
	var dialog: AcceptDialog = get_last_exclusive_window()
	var field: Control = dialog.find_child(key, true, false)
	if field is LineEdit:
		field.text = value
	else:
		field.button_pressed = value == "on"
	dialog.get_ok_button().pressed.emit()
	return true


## What the addon's menu says.
func status() -> String:
	return _menu().text if _menu() else ""


func is_ready() -> bool:
	return not EditorInterface.get_resource_filesystem().is_scanning()


## Ends the game as another addon would, past the Stop button.
func kill_game() -> bool:
	EditorInterface.stop_playing_scene()
	return true


## Presses Remote in the Scene dock, after which the editor asks for the game's tree every second.
func show_remote_tree() -> bool:
	return _internals().press_in_scene_dock("_remote_tree_selected")


## Runs the main scene, or that of `file`, whether or not a game runs.
func restart_game(file: String = "") -> bool:
	if file:
		EditorInterface.play_custom_scene("res://" + file)
	else:
		EditorInterface.play_main_scene()
	return true


## Saves `teller.gd` with one word replaced, as the script editor does.
func save_script(word: String, other: String) -> bool:
	var script: GDScript = load("res://teller.gd")
	script.source_code = script.source_code.replace(word, other)
	ResourceSaver.save(script)
	_internals().editor_node().emit_signal("resource_saved", script)
	return true


func edit_scene() -> bool:
	EditorInterface.open_scene_from_path("res://car.tscn")
	EditorInterface.get_edited_scene_root().editor_description = "edited"
	EditorInterface.mark_scene_as_unsaved()
	return true


func edit_script() -> bool:
	EditorInterface.edit_script(load("res://garage.gd"))
	var text: TextEdit = EditorInterface.get_script_editor().get_current_editor().get_base_editor()
	text.insert_line_at(0, "# edited")
	return true


func edit_resource() -> bool:
	var path: String = "res://track.tres"
	ResourceSaver.save(Curve.new(), path)
	var track: Curve = load(path)
	get_undo_redo().create_action("Rename")
	get_undo_redo().add_do_property(track, "resource_name", "edited")
	get_undo_redo().commit_action()
	return true


func switch_addon(to: String) -> bool:
	EditorInterface.set_plugin_enabled("playsync", to == "on")
	return true


## Reloads a changed script of the addon under its objects, as an editor with a window would.
func update_addon() -> bool:
	var script: GDScript = load("res://addons/playsync/editor/run.gd")
	script.source_code += "\n# A later release.\n"
	script.reload(true)
	EditorInterface.get_resource_filesystem().scan_sources()
	return true


func menu_id() -> int:
	return _menu().get_instance_id() if _menu() else 0


func has_autoload() -> bool:
	return ProjectSettings.has_setting("autoload/Playsync")


## How wide the addon's menu is laid out, at the least.
func menu_width() -> float:
	return _menu().get_combined_minimum_size().x


## Sets Debug > Customize Run Instances.
func run_instances(count: String) -> bool:
	var dialog: Node = get_tree().root.find_children("*", "RunInstancesDialog", true, false)[0]
	dialog.find_children("*", "SpinBox", true, false)[0].value = count.to_int()
	dialog.find_children("*", "CheckBox", true, false)[0].button_pressed = count != "1"
	var settings: EditorSettings = EditorInterface.get_editor_settings()
	settings.set_project_metadata("debug_options", "run_instance_count", count.to_int())
	settings.set_project_metadata("debug_options", "multiple_instances_enabled", count != "1")
	return true


## What the dock shows, a line for each label and each row.
func dock() -> String:
	var lines: PackedStringArray = []
	for label: Label in _dock().find_children("*", "Label", true, false):
		if label.is_visible_in_tree():
			lines.append(label.text)
	for row: TreeItem in _dock_rows():
		lines.append(" ".join(range(row.get_tree().columns).map(row.get_text)).strip_edges())
	return "\n".join(lines)


## Clicks the dock's row that has this text. Returns the script and the line that are then shown.
func click_in_dock(text: String) -> String:
	for row: TreeItem in _dock_rows():
		if text in row.get_text(0):
			row.select(0)
	var scripts: ScriptEditor = EditorInterface.get_script_editor()
	if scripts.get_current_script() == null:
		return ""
	var line: int = scripts.get_current_editor().get_base_editor().get_caret_line() + 1
	return "%s:%d" % [scripts.get_current_script().resource_path, line]


func _internals() -> GDScript:
	return load("res://addons/playsync/editor/internals.gd")


func _dock() -> Control:
	var found: Array[Node] = get_tree().root.find_children("Playsync", "VBoxContainer", true, false)
	return found[0]


func _dock_rows() -> Array[TreeItem]:
	var rows: Array[TreeItem] = []
	for tree: Tree in _dock().find_children("*", "Tree", true, false):
		var row: TreeItem = tree.get_root()
		while row and row.get_next_in_tree():
			row = row.get_next_in_tree()
			rows.append(row)
	return rows


func _menu() -> MenuButton:
	return get_tree().root.find_child("PlaysyncMenu", true, false)
