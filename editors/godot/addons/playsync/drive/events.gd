extends RefCounted
## Makes the events with which a user would press an input, or type a character.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Bindings := preload("bindings.gd")
const Fields := preload("../shared/fields.gd")
const Outcome := preload("outcome.gd")

## Each modifier key, and the property that it sets in other events.
const MODIFIERS: Dictionary = {
	KEY_CTRL: &"ctrl_pressed",
	KEY_SHIFT: &"shift_pressed",
	KEY_ALT: &"alt_pressed",
	KEY_META: &"meta_pressed"
}
## Godot knows only the present system's names for these.
const ALIASES: Dictionary = {
	"meta": KEY_META, "command": KEY_META, "windows": KEY_META, "alt": KEY_ALT, "option": KEY_ALT
}
const NO_KEY: String = "Godot has no key named %s; try Space, Enter, Escape, A, F1, Left or Ctrl+S"


## Returns `events`, in the order of their pressing, or else a miss or an error.
static func of(input: Dictionary) -> Dictionary:
	var name: String = Fields.text(input, "name")
	var value: float = clampf(input.value, -1.0, 1.0) if input.get("value") is float else 1.0
	match Fields.text(input, "kind"):
		"action":
			return _of_action(name, absf(value))
		"key":
			return _of_keys(name)
		"mouse":
			var button: InputEventMouseButton = mouse(Bindings.MOUSE_BUTTONS.find(name) + 1)
			return _if_listed(button, name, Bindings.MOUSE_BUTTONS)
		"button":
			var button: InputEventJoypadButton = InputEventJoypadButton.new()
			button.button_index = Bindings.PAD_BUTTONS.find(name) as JoyButton
			button.pressed = true
			return _if_listed(button, name, Bindings.PAD_BUTTONS)
		"axis":
			var axis: InputEventJoypadMotion = InputEventJoypadMotion.new()
			axis.axis = Bindings.PAD_AXES.find(name) as JoyAxis
			axis.axis_value = value
			return _if_listed(axis, name, Bindings.PAD_AXES)
	return Outcome.error("Godot has no input of the kind " + Fields.text(input, "kind"))


static func mouse(button: int) -> InputEventMouseButton:
	var event: InputEventMouseButton = InputEventMouseButton.new()
	event.button_index = button as MouseButton
	event.pressed = true
	return event


static func key(code: int) -> InputEventKey:
	var event: InputEventKey = InputEventKey.new()
	event.keycode = code as Key
	event.physical_keycode = code as Key
	event.key_label = code as Key
	event.unicode = char(code).to_lower().unicode_at(0) if code and code < KEY_SPECIAL else 0
	event.pressed = true
	return event


static func of_character(character: String) -> InputEventKey:
	if character in ["\n", "\t"]:
		return key(KEY_ENTER if character == "\n" else KEY_TAB)
	var event: InputEventKey = key(character.to_upper().unicode_at(0))
	event.unicode = character.unicode_at(0)
	event.shift_pressed = character != character.to_lower()
	return event


## The key that chooses in a menu.
static func accept() -> InputEvent:
	for binding: InputEvent in InputMap.action_get_events(&"ui_accept"):
		if binding is InputEventKey:
			return _of_binding(binding)
	return _bare_action(&"ui_accept", 1.0)


static func release_of(press: InputEvent) -> InputEvent:
	var release: InputEvent = press.duplicate()
	if release is InputEventJoypadMotion:
		release.axis_value = 0.0
	else:
		release.pressed = false
	return release


## The same for two events of one key, button or axis.
static func source_of(event: InputEvent) -> String:
	for property: StringName in [&"keycode", &"button_index", &"axis", &"action"]:
		if property in event:
			return "%s %s" % [event.get_class(), event.get(property)]
	return ""


## Whether `Input` still has what `press` has set.
static func is_in_effect(press: InputEvent) -> bool:
	if press is InputEventKey:
		return Input.is_key_pressed(press.keycode)
	if press is InputEventJoypadButton:
		return Input.is_joy_button_pressed(press.device, press.button_index)
	if press is InputEventJoypadMotion:
		return Input.get_joy_axis(press.device, press.axis) == press.axis_value
	return press is InputEventAction and Input.is_action_pressed(press.action)


## The game's actions, each with the names of its keys.
static func list_actions() -> Dictionary:
	var actions: Array[StringName] = Bindings.own_actions()
	var list: Array = []
	for action: StringName in actions if actions else Bindings.USUAL_ACTIONS:
		var keys: Array = []
		for binding: InputEvent in InputMap.action_get_events(action):
			if binding is InputEventKey:
				keys.append(_of_binding(binding).as_text_keycode())
		list.append({"name": str(action), "keys": keys})
	return {"value": list}


static func _if_listed(event: InputEvent, name: String, names: PackedStringArray) -> Dictionary:
	if name in names:
		return {"events": [event]}
	return Outcome.error("%s is not one of %s" % [name, ", ".join(names)])


## An action is pressed by the first of its bindings that would do nothing else.
static func _of_action(action: StringName, strength: float) -> Dictionary:
	if not InputMap.has_action(action):
		return Outcome.missing(Bindings.own_actions() + Bindings.USUAL_ACTIONS, "action")
	var is_godots: bool = Bindings.is_godots(action)
	for binding: InputEvent in InputMap.action_get_events(action):
		var event: InputEvent = _of_binding(binding)
		if strength < 1.0 or event == null or not event.is_action_pressed(action):
			continue
		var is_alone: bool = Bindings.actions_of(event).size() == (0 if is_godots else 1)
		if is_alone and (is_godots or not Bindings.works_a_control(event)):
			return {"events": _with_modifiers(event)}
	return {"events": [_bare_action(action, strength)]}


static func _bare_action(action: StringName, strength: float) -> InputEventAction:
	var event: InputEventAction = InputEventAction.new()
	event.action = action
	event.strength = strength
	event.pressed = true
	return event


static func _of_binding(binding: InputEvent) -> InputEvent:
	var event: InputEvent
	if binding is InputEventKey:
		var code: int = binding.keycode if binding.keycode else binding.physical_keycode
		event = key(code if code else binding.key_label)
		event.location = binding.location
	elif binding is InputEventMouseButton:
		event = mouse(binding.button_index)
	elif binding is InputEventJoypadButton:
		event = binding.duplicate()
		event.pressed = true
	elif binding is InputEventJoypadMotion:
		event = binding.duplicate()
		event.axis_value = signf(binding.axis_value)
	else:
		return null
	event.device = maxi(binding.device, maxi(event.device, 0))
	if binding is InputEventWithModifiers:
		for property: StringName in MODIFIERS.values():
			event.set(property, binding.get(property))
	return event


static func _with_modifiers(event: InputEvent) -> Array:
	var events: Array = []
	for code: int in MODIFIERS:
		if event.get(MODIFIERS[code]):
			events.append(key(code))
	return events + [event]


static func _of_keys(name: String) -> Dictionary:
	var events: Array = []
	var parts: PackedStringArray = name.split("+")
	for index: int in parts.size():
		var code: int = OS.find_keycode_from_string(parts[index])
		if parts[index].length() == 1:
			code = parts[index].to_upper().unicode_at(0)
		code = ALIASES.get(parts[index].to_lower(), code)
		if code == KEY_NONE or (index < parts.size() - 1 and not code in MODIFIERS):
			return Outcome.error(NO_KEY % name)
		events.append(key(code))
	return {"events": events}
