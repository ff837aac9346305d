extends RefCounted
## Titles a game's window with its name and role, and puts it on its tile.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The user has done this in the window while the game waits.
signal input_received(event: InputEvent)
signal closed

const Channel := preload("../channel.gd")
const Tiles := preload("../shared/tiles.gd")

## A shorter wait is not worth a word, nor the time that drawing it takes.
const SIGN_AFTER_MS: int = 500
## For how many seconds of a play a window goes back to its tile when a script moves it.
const GUARD_SECONDS: int = 5

var _link: RefCounted
## The game's own title when it was last looked at.
var _title: Variant = null
var _waits_since_ms: int = 0
var _room: RefCounted
## The window's tile, and its `_geometry` there.
var _placed: Array = []
var _before_scripts: Array = []
## The window's own `content_scale_factor`, and the one that its tile has given it.
var _factors: Array[float] = []


func _init(link: RefCounted) -> void:
	_link = link


## A headless root is 64 by 64, where no layout is as in a window.
func size_if_headless(window: Window) -> void:
	if DisplayServer.get_name() == "headless":
		window.size = Vector2i(Tiles.project_shape())


## Call again and again while the game waits to have its `_ready`.
func show_waiting(window: Window) -> void:
	if DisplayServer.get_name() == "headless":
		return
	if _waits_since_ms == 0:
		_waits_since_ms = Time.get_ticks_msec()
		_place(window)
		_show_title("%s - %s" % [_label(), window.title])
	if Time.get_ticks_msec() - _waits_since_ms < SIGN_AFTER_MS:
		return
	if window.is_inside_tree():
		# It has no main scene. The desktop would offer to end a window that does not respond.
		DisplayServer.force_process_and_drop_events()
		return
	if _room == null:
		_room = load("res://addons/playsync/game/waiting_room.gd").new(window)
		_room.input_received.connect(input_received.emit)
		_room.closed.connect(closed.emit)
		_show_title("%s waits for %s - %s" % [_label(), _awaited(), window.title])
	_room.poll("%s\nwaits for %s" % [_label(), _awaited()])


func end_waiting(window: Window) -> void:
	if _room:
		_room.leave()
		_room = null
		_show_title(window.title)


## Call as each frame begins. The game's `_ready` has run by then, and cannot undo this.
func poll(window: Window) -> void:
	if DisplayServer.get_name() == "headless":
		return
	var identity: Dictionary = _link.identity
	var tile: Array = identity.get("tile", [])
	if _title == null:
		_place(window)
	elif tile and Engine.get_physics_frames() < GUARD_SECONDS * Engine.physics_ticks_per_second:
		if _is_embedded():
			# The editor gives it its size, some frames later.
			_shrink_content(window)
		else:
			_guard()
	if _title != window.title:
		_title = window.title
		if identity.role or identity.count > 1 or tile:
			_show_title("%s - %s" % [_label(), _title])


## The user and the desktop move a window between frames, and a script that tiles it within one.
func _guard() -> void:
	_before_scripts = _geometry()
	if not RenderingServer.frame_pre_draw.is_connected(_on_scripts_done):
		RenderingServer.frame_pre_draw.connect(_on_scripts_done, CONNECT_ONE_SHOT)


func _on_scripts_done() -> void:
	if _geometry() != _before_scripts:
		_place(Engine.get_main_loop().root)


func _geometry() -> Array:
	var mode: int = DisplayServer.window_get_mode()
	return [mode, DisplayServer.window_get_position(), DisplayServer.window_get_size()]


func _label() -> String:
	var identity: Dictionary = _link.identity
	return identity.name + (" (%s)" % identity.role if identity.role else "")


func _awaited() -> String:
	var port: int = _link.identity.get("server_port", 0)
	if _link.identity.role.to_lower() == "server":
		return "the play to begin"
	return "the server to listen on port %d" % port if port else "the server"


func _place(window: Window) -> void:
	var tile: Array = _link.identity.get("tile", [])
	if tile.is_empty():
		return
	if _is_embedded():
		_link.send(Channel.TILE, tile)
		return
	if _placed != [tile, _geometry()]:
		Tiles.place(window, tile, Tiles.project_shape())
		_placed = [tile, _geometry()]
	_shrink_content(window)


## A game that does not stretch would lose its edges.
func _shrink_content(window: Window) -> void:
	var is_ours: bool = _factors and window.content_scale_factor == _factors[1]
	var own: float = _factors[0] if is_ours else window.content_scale_factor
	var fit: Vector2 = Vector2(DisplayServer.window_get_size()) / Tiles.project_shape()
	var factor: float = own
	if window.content_scale_mode == Window.CONTENT_SCALE_MODE_DISABLED:
		factor *= clampf(minf(fit.x, fit.y), 0.05, 1.0)
	if not is_equal_approx(window.content_scale_factor, factor):
		window.content_scale_factor = factor
	_factors = [own, window.content_scale_factor]


## Past the `Window`, so that the game still reads its own title there.
func _show_title(title: String) -> void:
	DisplayServer.window_set_title(title)
	if _is_embedded():
		EngineDebugger.send_message("window:title", [title])


func _is_embedded() -> bool:
	return Engine.is_embedded_in_editor()
