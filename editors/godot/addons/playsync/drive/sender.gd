extends RefCounted
## Gives events to the engine by the way that a user's take, and keeps the place of its pointer.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Bindings := preload("bindings.gd")
const Channel := preload("../channel.gd")
const Events := preload("events.gd")

## The pointer of a game that has not been pointed at is in the middle.
const NOWHERE: Vector2 = Vector2.INF

## Whether the engine is going through its buffer of events, so that ours go to the end of that.
var is_buffering: bool = false

var _root: Window
## The desktop's window that the pointer is in, or a viewport that no container shows.
var _surface: Viewport
var _at: Vector2 = NOWHERE
## By modifier key: whether playsync holds it. Those that the user holds are not its own.
var _modifiers: Dictionary = {}


func _init(root: Window) -> void:
	_root = root
	_surface = root


## In the coordinates of its surface.
func pointer() -> Vector2:
	if not is_instance_valid(_surface) or not _surface.is_inside_tree():
		_surface = _root
		_at = NOWHERE
	return _surface.get_visible_rect().get_center() if _at == NOWHERE else _at


## `by` is the motion that the game is told of. A captured mouse has one without moving.
func move(surface: Viewport, to: Vector2, by: Vector2) -> void:
	_surface = surface
	_at = to
	var motion: InputEventMouseMotion = InputEventMouseMotion.new()
	motion.relative = surface.get_final_transform().basis_xform(by)
	motion.screen_relative = motion.relative
	motion.velocity = motion.relative * Engine.physics_ticks_per_second
	motion.screen_velocity = motion.velocity
	send(motion)


func send(template: InputEvent) -> void:
	var event: InputEvent = template.duplicate()
	event.set_meta(Channel.INJECTED, true)
	if event is InputEventWithModifiers:
		_add_modifiers(event)
	if event is InputEventKey:
		event.window_id = Bindings.key_window().get_window_id()
	elif event is InputEventMouse:
		_place(event)
		if not _surface is Window:
			_surface.push_input(event)
			return
	var accumulates: bool = Input.use_accumulated_input
	Input.use_accumulated_input = accumulates or is_buffering
	Input.parse_input_event(event)
	Input.use_accumulated_input = accumulates
	if not is_buffering:
		Input.flush_buffered_events()


## Sets what the game polls, and gives it no event.
func send_quietly(event: InputEvent) -> void:
	var was_disabled: bool = _root.gui_disable_input
	_root.gui_disable_input = true
	send(event)
	_root.gui_disable_input = was_disabled


func _add_modifiers(event: InputEventWithModifiers) -> void:
	for code: int in Events.MODIFIERS:
		if event is InputEventKey and event.keycode == code:
			_modifiers[code] = event.pressed
		elif _modifiers.get(code, false):
			event.set(Events.MODIFIERS[code], true)
	if event is InputEventKey and event.unicode:
		if event.ctrl_pressed or event.meta_pressed:
			event.unicode = 0
		elif event.shift_pressed:
			event.unicode = char(event.unicode).to_upper().unicode_at(0)


func _place(event: InputEventMouse) -> void:
	var at: Vector2 = pointer()
	event.position = _surface.get_final_transform() * at
	event.global_position = event.position
	event.window_id = _surface.get_window().get_window_id()
	var mask: int = Input.get_mouse_button_mask()
	if event is InputEventMouseButton:
		var bit: int = 1 << (event.button_index - 1)
		mask = mask | bit if event.pressed else mask & ~bit
	event.set(&"button_mask", mask)
