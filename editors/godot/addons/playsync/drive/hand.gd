extends RefCounted
## Tells the node what the user does in a game. It is loaded by their first key or click.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Bindings := preload("bindings.gd")
const Channel := preload("../channel.gd")
const Netcode := preload("netcode.gd")

## Keys that do more in a field than edit it.
const COMMAND_KEYS: PackedInt32Array = [KEY_ENTER, KEY_KP_ENTER, KEY_TAB, KEY_ESCAPE]
const DEAD_ZONE: float = 0.25
const AXIS_STEP: float = 0.1
const MOST_CHARACTERS: int = 4096

## Whether the pointer's motion and secret text are reported too.
var is_mirrored: bool = false

var _link: RefCounted
var _gate: RefCounted
var _root: Window = Engine.get_main_loop().root
## `touched.gd`, once a control has been.
var _touched: RefCounted
## The input that was reported for each key, button and axis that is down.
var _down: Dictionary = {}
## The latest step of each axis. A stick sends many events within one.
var _axes: Dictionary = {}
## The `field` that a key has just gone to, its `text` before that, and its target as `into`.
var _typing: Dictionary = {}
## The pointer's `at` and `by` since they were last reported.
var _motion: Dictionary = {}


func _init(link: RefCounted, gate: RefCounted) -> void:
	_link = link
	_gate = gate
	_root.focus_exited.connect(_on_focus_exited)


## Call with each of the user's events, before the game has it.
func see(event: InputEvent, window: Window) -> void:
	if event.has_meta(Channel.INJECTED):
		return
	_report_typing()
	if event is InputEventMouseMotion:
		if is_mirrored and window == _root:
			_see_motion(event)
	elif event is InputEventKey:
		_see_key(event)
	elif event is InputEventMouseButton:
		_see_mouse_button(event, window)
	elif event is InputEventJoypadButton and event.button_index < Bindings.PAD_BUTTONS.size():
		_see_press(event, "button", Bindings.PAD_BUTTONS[event.button_index])
	elif event is InputEventJoypadMotion and event.axis < Bindings.PAD_AXES.size():
		_see_axis(event)


func _see_key(event: InputEventKey) -> void:
	var code: Key = event.keycode if event.keycode else event.physical_keycode
	var field: Control = Bindings.focus() if event.pressed else null
	var is_secret: bool = field is LineEdit and field.secret
	if (is_secret or Bindings.is_editing(field)) and not _is_command(event):
		if _typing.get("named") != field:
			_typing = {"named": field, "into": _controls().field(field)}
		_typing.merge({"field": field, "text": field.text}, true)
		_report_typing.call_deferred()
	elif not event.echo and code and code != KEY_F8:
		_see_press(event, "key", OS.get_keycode_string(code))


func _is_command(event: InputEventKey) -> bool:
	return event.keycode in COMMAND_KEYS or (event.keycode >= KEY_F1 and event.keycode <= KEY_F35)


func _see_mouse_button(event: InputEventMouseButton, window: Window) -> void:
	_report_motion()
	_typing = {}
	if event.button_index > Bindings.MOUSE_BUTTONS.size():
		return
	var is_free: bool = Input.mouse_mode != Input.MOUSE_MODE_CAPTURED
	if event.button_index == MOUSE_BUTTON_LEFT and is_free and not _down.has("mouse:left"):
		var at: Vector2 = window.get_final_transform().affine_inverse() * event.position
		var targets: PackedStringArray = []
		if window.gui_get_hovered_control() or Bindings.key_window() != _root:
			targets = _controls().clicked(window, at, event.pressed)
		for target: String in targets:
			_report_click(target)
		if targets or not event.pressed or (_touched and _touched.is_in_menu) or window != _root:
			return
		if not is_mirrored:
			_report_click("%d,%d" % [at.x, at.y])
			return
		# A mirror has the motion too, so there a press may begin a drag.
		_report({"do": "point", "at": [at.x, at.y], "by": [0, 0]})
	_see_press(event, "mouse", Bindings.MOUSE_BUTTONS[event.button_index - 1])


func _see_press(event: InputEvent, kind: String, name: String) -> void:
	var input: Dictionary = {"kind": kind, "name": name}
	_set_down("%s:%s" % [kind, name], _as_action(event, input) if event.is_pressed() else {})


func _see_axis(event: InputEventJoypadMotion) -> void:
	var name: String = Bindings.PAD_AXES[event.axis]
	var value: float = snappedf(event.axis_value, AXIS_STEP)
	if value == _axes.get(name, 0.0):
		return
	_axes[name] = value
	var input: Dictionary = {}
	if absf(value) > DEAD_ZONE:
		input = _as_action(event, {"kind": "axis", "name": name, "value": value})
	_set_down("axis:" + name, input)


func _as_action(event: InputEvent, input: Dictionary) -> Dictionary:
	var actions: Array[StringName] = Bindings.actions_of(event)
	if actions.size() == 1 and not Bindings.works_a_control(event):
		return {"kind": "action", "name": str(actions[0])}
	return input


## `input` is what a key, button or axis now stands for, and empty if it is up.
func _set_down(source: String, input: Dictionary) -> void:
	var before: Dictionary = _down.get(source, {})
	_down.erase(source)
	var is_same_one: bool = input and before and input.name == before.name
	# Two keys of one action may be down at once.
	if before and not is_same_one and not before in _down.values():
		_report({"do": "release", "input": before})
	if input and input != before and not input in _down.values():
		_report({"do": "hold", "input": input})
	if input:
		_down[source] = input


func _see_motion(event: InputEventMouseMotion) -> void:
	if _motion.is_empty():
		_report_motion.call_deferred()
	var inward: Transform2D = _root.get_final_transform().affine_inverse()
	_motion.at = inward * event.position
	_motion.by = _motion.get("by", Vector2.ZERO) + inward.basis_xform(event.relative)


func _report_motion() -> void:
	if _motion:
		var at: Vector2 = _motion.at
		_report({"do": "point", "at": [at.x, at.y], "by": [_motion.by.x, _motion.by.y]})
		_motion = {}


func _report_typing() -> void:
	var field: Variant = _typing.get("field")
	_typing.erase("field")
	if not is_instance_valid(field) or field.text == _typing.text:
		return
	var is_secret: bool = field is LineEdit and field.secret
	var text: String = "" if is_secret and not is_mirrored else field.text.left(MOST_CHARACTERS)
	_report({"do": "type", "into": _typing.into, "text": text}, {"secret": is_secret})


func _report_click(target: String) -> void:
	var when_it_held: Dictionary = {Netcode.PEERS: Netcode.facts()[Netcode.PEERS]}
	_report({"do": "click", "target": target}, {"when": when_it_held})


func _report(act: Dictionary, more: Dictionary = {}) -> void:
	_link.send(Channel.HAND, [more.merged({"frame": _gate.frame, "act": act})])


func _controls() -> RefCounted:
	if _touched == null:
		_touched = load("res://addons/playsync/drive/touched.gd").new()
	return _touched


## Godot releases every key then, and sends no event. Dialogs may be windows of the desktop.
func _on_focus_exited() -> void:
	if not DisplayServer.window_is_focused():
		for source: String in _down.keys():
			_set_down(source, {})
	for window: Node in Bindings.viewports():
		if window is Window and window != _root and not window.is_embedded():
			if not window.window_input.is_connected(see):
				window.window_input.connect(see.bind(window))
