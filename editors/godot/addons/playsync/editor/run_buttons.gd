@tool
extends RefCounted
## Makes Godot's own Pause and Stop buttons work with the session.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Internals := preload("internals.gd")

var _bridge: RefCounted
var _pause: Button = Internals.run_button("_paused")
var _stop: Button = Internals.run_button("stop_playing")
var _kill: Callable
var _shown_frozen: bool = false


func _init(bridge: RefCounted) -> void:
	_bridge = bridge
	if _pause:
		_pause.pressed.connect(_on_pause_pressed)
	if _stop:
		# Godot's Stop kills the game, which then has no chance to count what it leaked.
		_kill = Internals.handler_of(_stop, "stop_playing")
		_stop.pressed.disconnect(_kill)
		_stop.pressed.connect(_on_stop_pressed)


## Shows a pause that came from the session on the Pause button, so that it resumes.
func poll() -> void:
	var frozen: bool = _bridge.playback.is_frozen()
	if _pause and frozen != _shown_frozen:
		_pause.set_pressed_no_signal(frozen or _bridge.games.any(&"in_debugger"))
	_shown_frozen = frozen


## Puts the buttons back as they were.
func restore() -> void:
	if is_instance_valid(_pause):
		_pause.pressed.disconnect(_on_pause_pressed)
	if is_instance_valid(_stop):
		_stop.pressed.disconnect(_on_stop_pressed)
		_stop.pressed.connect(_kill)


func _on_pause_pressed() -> void:
	if _shown_frozen and not _pause.button_pressed:
		_bridge.playback.resume(true)


func _on_stop_pressed() -> void:
	_bridge.stop()
