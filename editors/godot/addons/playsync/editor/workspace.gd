@tool
extends RefCounted
## What the user has open: the scene and unsaved work. Saves and closes it.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Internals := preload("internals.gd")

var _resources: UndoRedo
var _saved_version: int = 0
var _scene_tabs: TabBar = Internals.scene_tabs()


func _init(undo: EditorUndoRedoManager) -> void:
	_resources = undo.get_history_undo_redo(EditorUndoRedoManager.GLOBAL_HISTORY)
	on_saved()


## Call when the editor has saved the resources that are not part of a scene.
func on_saved() -> void:
	_saved_version = _resources.get_version()


## The `scene` and `unsaved` of a state.
func facts() -> Dictionary:
	var known: Dictionary = {"unsaved": is_unsaved()}
	if _scene():
		known.scene = _scene()
	return known


func is_unsaved() -> bool:
	return _has_unsaved_scene() or _has_unsaved_script() or _has_unsaved_resource()


## Returns why something is still unsaved, or "".
func save() -> String:
	if _has_unsaved_script():
		Internals.save_all_scripts()
	EditorInterface.save_all_scenes()
	if _has_unsaved_resource():
		EditorInterface.save_scene()
	if is_unsaved():
		return "some work could not be saved: a new scene needs a name, or a file is read-only"
	return ""


## Exits as the window's close button does, which saves the layout. If Godot asks about
## unsaved work instead, the user has already chosen to discard it.
func close() -> void:
	var editor: Node = Internals.editor_node()
	if editor:
		editor.notification.call_deferred(Node.NOTIFICATION_WM_CLOSE_REQUEST)
	EditorInterface.get_base_control().get_tree().quit.call_deferred()


func _scene() -> String:
	if not EditorInterface.is_playing_scene():
		var open: Node = EditorInterface.get_edited_scene_root()
		return open.scene_file_path if open else ""
	var playing: String = EditorInterface.get_playing_scene()
	var id: int = ResourceUID.text_to_id(playing)
	return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else playing


func _has_unsaved_scene() -> bool:
	for tab: int in _scene_tabs.tab_count if _scene_tabs else 0:
		if _scene_tabs.get_tab_title(tab).ends_with("(*)"):
			return true
	return false


func _has_unsaved_script() -> bool:
	for editor: ScriptEditorBase in EditorInterface.get_script_editor().get_open_script_editors():
		var text: TextEdit = editor.get_base_editor() as TextEdit
		if text and text.get_version() != text.get_saved_version():
			return true
	return false


func _has_unsaved_resource() -> bool:
	return _resources.get_version() != _saved_version
