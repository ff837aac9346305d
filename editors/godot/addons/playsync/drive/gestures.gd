extends RefCounted
## Clicking, typing and pointing, as acts of `schedule.gd`.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Aim := preload("aim.gd")
const Bindings := preload("bindings.gd")
const Events := preload("events.gd")
const Fields := preload("../shared/fields.gd")
const Layers := preload("layers.gd")
const Outcome := preload("outcome.gd")
const Schedule := preload("schedule.gd")
const Targets := preload("targets.gd")
const Words := preload("words.gd")

const LEFT_BUTTON: String = "mouse:left"
const TYPED_KEY: String = "typed"
const MOST_CHARACTERS: int = 4096
const NO_FIELD: String = "%s is a %s, which takes no text; name a LineEdit, TextEdit or SpinBox"
const OUTSIDE: String = "%s is outside the game's window, which is %d by %d"

var _schedule: RefCounted
var _gate: RefCounted
var _root: Window


func _init(schedule: RefCounted, gate: RefCounted, root: Window) -> void:
	_schedule = schedule
	_gate = gate
	_root = root


## Each of these three returns what is known at once. Unless that is a failure, or `params` say
## `dry`, the schedule finishes `request` later.
func click(params: Dictionary, request: Variant) -> Dictionary:
	var is_dry: bool = Fields.flag(params, "dry")
	var act: Dictionary = _plan(Fields.text(params, "target"), Targets.Use.CLICK, is_dry)
	if Outcome.has_failed(act):
		return act
	if not is_dry:
		_add(act, _click, request)
	return {}


func type(params: Dictionary, request: Variant) -> Dictionary:
	var is_dry: bool = Fields.flag(params, "dry")
	var act: Dictionary = {}
	var field: Node = Bindings.focus()
	if Fields.text(params, "text").length() > MOST_CHARACTERS:
		return Outcome.error("a text to type has at most %d characters" % MOST_CHARACTERS)
	if Fields.text(params, "into"):
		act = _plan(params.into, Targets.Use.TYPE, is_dry)
		if Outcome.has_failed(act):
			return act
		field = act.found.node
	if not is_dry:
		act.text = Fields.text(params, "text").replace("\r\n", "\n")
		act.typed = 0
		_add(act, _type, request)
	return {"secret": true} if Words.is_secret(field) else {}


func point(params: Dictionary, request: Variant) -> Dictionary:
	var act: Dictionary = {}
	for key: String in ["at", "by"]:
		var pair: Array = Fields.list(params, key)
		if pair.size() == 2 and pair[0] is float and pair[1] is float:
			act[key] = Vector2(pair[0], pair[1])
	if not Fields.flag(params, "dry"):
		_add(act, _point, request)
	return {}


func _add(act: Dictionary, step: Callable, request: Variant) -> void:
	act.merge({"step": step, "lane": Schedule.ALL, "request": request})
	_schedule.add(act)


## Returns the `spot` to click, and what was `found` there, if anything; or a failure.
func _plan(target: String, use: int, is_dry: bool) -> Dictionary:
	var at: Variant = Targets.point_of(target)
	if at != null:
		return _plan_point(target, at, use)
	var found: Dictionary = Targets.find(target, use)
	if found.has("matches"):
		found = _narrow(found)
	if Outcome.has_failed(found):
		return found
	if use == Targets.Use.TYPE:
		found = _field_in(found.node, target)
		if Outcome.has_failed(found):
			return found
	var spot: Dictionary = Aim.at(found, is_dry)
	# A control that the game's own pause has stopped takes no input.
	if spot.has("at") and found.node is Control and not _gate.frozen:
		if not found.node.can_process():
			spot = Outcome.miss("disabled")
	if Outcome.has_failed(spot):
		return spot
	return {"found": found, "spot": spot, "aimed_in": Engine.get_process_frames()}


func _plan_point(target: String, at: Vector2, use: int) -> Dictionary:
	var area: Rect2 = _root.get_visible_rect()
	if not area.has_point(at):
		return Outcome.error(OUTSIDE % [target, area.size.x, area.size.y])
	var act: Dictionary = {"spot": {"viewport": _root, "at": at}}
	if use == Targets.Use.TYPE:
		var control: Control = Layers.innermost(_root, at).control
		act.found = _field_in(control, target) if control else Outcome.missing([])
		return act.found if Outcome.has_failed(act.found) else act
	return act


func _field_in(node: Node, target: String) -> Dictionary:
	if node is SpinBox:
		return {"node": node.get_line_edit()}
	if Words.is_field(node):
		return {"node": node}
	return Outcome.error(NO_FIELD % [target, node.get_class()])


## Of several matches, the only one that is not covered is meant.
func _narrow(ambiguity: Dictionary) -> Dictionary:
	var reachable: Array[Dictionary] = []
	for index: int in ambiguity.miss.candidates.size():
		var found: Dictionary = ambiguity.matches[index]
		var spot: Dictionary = Aim.at(found, true)
		if not Outcome.has_failed(spot):
			reachable.append(found)
		# Only its place tells an item from another of the same text.
		if found.has("item") and spot.get("viewport") == _root:
			ambiguity.miss.candidates[index] = "%d,%d" % [spot.at.x, spot.at.y]
	var is_all: bool = ambiguity.matches.size() == ambiguity.miss.candidates.size()
	return reachable[0] if is_all and reachable.size() == 1 else ambiguity


func _click(act: Dictionary) -> bool:
	if not act.has("pressed_at"):
		return _press(act)
	if _schedule.holds.has(LEFT_BUTTON):
		return false
	if is_instance_valid(act.get("hovered")):
		act.hovered.notification(Control.NOTIFICATION_MOUSE_EXIT)
		act.erase("hovered")
	# Godot passes a click to bodies and areas in the tick after it.
	return act.is_on_control or not _schedule.holds.is_just_released(LEFT_BUTTON)


## Returns whether the click is over already.
func _press(act: Dictionary) -> bool:
	_schedule.holds.end(LEFT_BUTTON)
	if not _schedule.is_free(LEFT_BUTTON, act):
		return false
	if act.get("aimed_in", Engine.get_process_frames()) != Engine.get_process_frames():
		act.spot = Aim.at(act.found, false) if _is_there(act.found) else Outcome.missing([])
	if Outcome.has_failed(act.spot):
		act.outcome = act.spot
		return true
	if not act.spot.has("at"):
		if act.spot.is_empty():
			_choose(act.found.node, act.found.item)
		return act.spot.is_empty()
	var sender: RefCounted = _schedule.sender
	sender.move(act.spot.viewport, act.spot.at, act.spot.at - sender.pointer())
	if not is_instance_valid(act.spot.viewport):
		return true
	var control: Control = _hover(act)
	act.pressed_at = _gate.frame
	act.is_on_control = control != null
	act.also_at = Schedule.Moment.LAST_TICK_END
	var press: InputEvent = Events.mouse(MOUSE_BUTTON_LEFT)
	_schedule.holds.begin(LEFT_BUTTON, [press], 1, {"is_click": act.is_on_control})
	return false


func _is_there(found: Dictionary) -> bool:
	if not is_instance_valid(found.node) or not found.node.is_inside_tree():
		return false
	for item: Dictionary in Words.items_of(found.node):
		if found.has("item") and item.text == found.text and item.item == found.item:
			return true
	return not found.has("item")


## Returns the control under the pointer. Where dialogs are windows of the desktop, Godot asks that
## where the mouse is, and a button that does not think itself hovered takes no click.
func _hover(act: Dictionary) -> Control:
	var surface: Viewport = act.spot.viewport
	var hovered: Control = surface.gui_get_hovered_control()
	if _root.gui_embed_subwindows and hovered and not hovered is SubViewportContainer:
		return hovered
	var control: Control = Layers.innermost(surface, act.spot.at).control
	if control and control.get_viewport().gui_get_hovered_control() != control:
		act.hovered = control
		control.notification(Control.NOTIFICATION_MOUSE_ENTER)
		if control.get_focus_mode_with_override() in [Control.FOCUS_CLICK, Control.FOCUS_ALL]:
			control.grab_focus()
	return control


## A menu does not say where its items are, so one is chosen as with the keyboard.
func _choose(menu: PopupMenu, item: int) -> void:
	if menu.is_embedded() and not menu.has_focus():
		menu.grab_focus()
	menu.set_focused_item(item)
	_tap(Events.accept())


func _type(act: Dictionary) -> bool:
	if act.has("found"):
		var needs_click: bool = act.has("pressed_at") or Bindings.focus() != act.found.node
		if needs_click and not _click(act):
			return false
		if act.has("outcome") or not _is_there(act.found):
			act.outcome = act.get("outcome", Outcome.missing([]))
			return true
		_select_all(act.found.node, act.text.is_empty())
		act.erase("found")
	while act.typed < act.text.length():
		var key: InputEvent = Events.of_character(act.text[act.typed])
		if Bindings.is_editing(Bindings.focus()) and not _schedule.holds.has(TYPED_KEY):
			_tap(key)
		elif _schedule.is_free(TYPED_KEY, act) and not Engine.is_in_physics_frame():
			# A game that polls its keys is to see each of them.
			_schedule.holds.begin(TYPED_KEY, [key], 1)
		else:
			return false
		act.typed += 1
	return not _schedule.holds.has(TYPED_KEY)


func _select_all(field: Control, erases: bool) -> void:
	if not field.has_focus() and field.focus_mode != Control.FOCUS_NONE:
		field.grab_focus()
	if field is LineEdit and not field.is_editing():
		field.edit()
	if field.selecting_enabled:
		field.select_all()
	else:
		field.clear()
	if erases and field.text:
		_tap(Events.key(KEY_BACKSPACE))


func _tap(press: InputEvent) -> void:
	_schedule.sender.send(press)
	_schedule.sender.send(Events.release_of(press))


func _point(act: Dictionary) -> bool:
	var from: Vector2 = _schedule.sender.pointer()
	var is_captured: bool = Input.mouse_mode == Input.MOUSE_MODE_CAPTURED
	var by: Vector2 = act.get("by", act.get("at", from) - from)
	var area: Rect2 = _root.get_visible_rect()
	var moved: Vector2 = from if is_captured else (from + by).clamp(area.position, area.end)
	_schedule.sender.move(_root, act.get("at", moved), by)
	return true
