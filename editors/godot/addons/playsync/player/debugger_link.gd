extends RefCounted
## A player's end of the conversation with an editor whose debugger it uses.
##
## A game at a breakpoint runs nothing but what that editor's messages call. So the editor keeps
## sending, and the player answers its node from there.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The debugger holds the game, and it is safe to talk to the node.
signal held(reason: String)
## The debugger has stopped the game within the addon, where that is not safe, and has let it go.
signal interrupted

const Channel := preload("../channel.gd")

const ADDON: String = "res://addons/playsync/"
## A step in the debugger lets the game run for an instant, which is not a resume.
const RESUME_AFTER_MS: int = 400
## An editor in the background answers within 100 ms.
const CLOSING_MS: int = 250
## How long the player has to find what was saved before a busy editor took its connection.
const CATCH_UP_MS: int = 2000

var _is_open: bool = EngineDebugger.is_active()
var _welcomed_at_ms: int = 0
var _held_at_ms: int = 0
var _is_released: bool = false
var _has_answer: bool = false


func open(player: String) -> void:
	if _is_open:
		EngineDebugger.register_message_capture(Channel.PREFIX, _on_message)
		_send(Channel.VISITOR, [player])


func close() -> void:
	if EngineDebugger.is_active():
		EngineDebugger.unregister_message_capture(Channel.PREFIX)


## Whether an editor sends it the scripts that are saved.
func sends_scripts() -> bool:
	return _is_open and _welcomed_at_ms and Time.get_ticks_msec() - _welcomed_at_ms > CATCH_UP_MS


func is_holding() -> bool:
	return _held_at_ms != 0


## Call while the game runs. Says, once, that the user has continued it in the debugger.
func take_resume() -> bool:
	if not is_holding() or Time.get_ticks_msec() - _held_at_ms < RESUME_AFTER_MS:
		return false
	_held_at_ms = 0
	return true


## Ends a hold. If `for_good`, no breakpoint stops the game again.
func release(for_good: bool) -> void:
	if is_holding() or for_good:
		_held_at_ms = 0
		_is_released = true
		_send(Channel.RELEASE, [for_good])


## Waits until the editor has stopped asking for the scene tree; see the agent's `_exit_tree`.
func on_closing() -> void:
	_send(Channel.CLOSING, [])
	var deadline: int = Time.get_ticks_msec() + CLOSING_MS
	while _is_open and not _has_answer and Time.get_ticks_msec() < deadline:
		# Godot reads from the debugger once in 2,048 lines of script.
		OS.delay_usec(10)


func _send(message: String, data: Array) -> void:
	if _is_open:
		EngineDebugger.send_message(Channel.PREFIX + ":" + message, data)


func _on_message(message: String, data: Array) -> bool:
	match message:
		Channel.GO:
			_has_answer = true
		Channel.WELCOME:
			_welcomed_at_ms = Time.get_ticks_msec()
		Channel.GOODBYE:
			_is_open = false
		Channel.HELD:
			_on_held(data[0], data[1])
	return true


func _on_held(reason: String, is_first: bool) -> void:
	# Those that were on their way when the hold ended come between any two lines.
	if not is_first and (_is_released or _is_within_addon()):
		return
	_is_released = false
	if _is_within_addon():
		_is_released = true
		_send(Channel.RELEASE, [false])
		interrupted.emit()
	else:
		_held_at_ms = Time.get_ticks_msec()
		held.emit(reason)


## Whether the game was in the middle of talking to its node.
func _is_within_addon() -> bool:
	for frame: Dictionary in get_stack():
		var source: String = frame.source
		if source.begins_with(ADDON + "player/") or source.begins_with(ADDON + "shared/"):
			if frame.source != get_script().resource_path:
				return true
	return false
