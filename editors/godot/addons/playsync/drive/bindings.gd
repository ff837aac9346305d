extends RefCounted
## Says which of a game's actions an event stands for, and where the keyboard's focus is.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## What a game that has no actions of its own is played with.
const USUAL_ACTIONS: Array[StringName] = [
	&"ui_left", &"ui_right", &"ui_up", &"ui_down", &"ui_accept"
]
## In the order of Godot's numbers, as are the next two.
const PAD_BUTTONS: PackedStringArray = [
	"a",
	"b",
	"x",
	"y",
	"back",
	"guide",
	"start",
	"left_stick",
	"right_stick",
	"left_shoulder",
	"right_shoulder",
	"dpad_up",
	"dpad_down",
	"dpad_left",
	"dpad_right"
]
const PAD_AXES: PackedStringArray = [
	"left_x", "left_y", "right_x", "right_y", "left_trigger", "right_trigger"
]
## From 1.
const MOUSE_BUTTONS: PackedStringArray = ["left", "right", "middle", "wheel_up", "wheel_down"]


static func is_godots(action: StringName) -> bool:
	var setting: String = "input/" + action
	return action.begins_with("ui_") and ProjectSettings.property_get_revert(setting) != null


static func own_actions() -> Array[StringName]:
	var own: Array[StringName] = []
	for action: StringName in InputMap.get_actions():
		if not is_godots(action):
			own.append(action)
	return own


## The game's own actions that `event` presses.
static func actions_of(event: InputEvent) -> Array[StringName]:
	var actions: Array[StringName] = []
	for action: StringName in InputMap.get_actions():
		if event.is_action_pressed(action) and not is_godots(action):
			actions.append(action)
	return actions


## Whether `event` would also work a control: the one under the pointer, or the one with the focus.
static func works_a_control(event: InputEvent) -> bool:
	if event is InputEventMouse:
		return Engine.get_main_loop().root.gui_get_hovered_control() != null
	var focused: Control = focus()
	if focused == null:
		return false
	if event is InputEventKey and is_editing(focused):
		return true
	for action: StringName in InputMap.get_actions():
		if event.is_action_pressed(action, false, true) and is_godots(action):
			return true
	return false


static func is_editing(control: Control) -> bool:
	if control is LineEdit:
		return control.is_editing()
	return control is TextEdit and control.editable


## Every viewport and window. Godot keeps them in this group.
static func viewports() -> Array[Node]:
	return Engine.get_main_loop().get_nodes_in_group(&"_viewports")


## The window that takes the keys, whichever program has the desktop's focus.
static func key_window() -> Window:
	var found: Window = Engine.get_main_loop().root
	for window: Node in viewports():
		if window is Window and window.visible and window.get_parent():
			if window.has_focus() or (not window.is_embedded() and window.exclusive):
				found = window
	return found


## The control that takes the keys, or null.
static func focus() -> Control:
	var window: Window = key_window()
	for viewport: Viewport in viewports():
		if viewport.gui_get_focus_owner() and viewport.get_window() == window:
			return viewport.gui_get_focus_owner()
	return null
