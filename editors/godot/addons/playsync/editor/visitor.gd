@tool
extends RefCounted
## A player that uses a tab of this editor's debugger. Its errors and states go to the node itself.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Channel := preload("../channel.gd")
const Diagnostics := preload("../shared/diagnostics.gd")
const Internals := preload("internals.gd")

const TELL_EVERY_MS: int = 50

var _session: EditorDebuggerSession
## Only for where the debugger holds it.
var _diagnostics: RefCounted = Diagnostics.new()
var _is_held: bool = false
var _is_first: bool = false
var _tell_at_ms: int = 0
var _has_said_goodbye: bool = false


func _init(session: EditorDebuggerSession) -> void:
	_session = session
	session.breaked.connect(_on_breaked)
	session.continued.connect(_on_continued)


func read(message: String, data: Array) -> void:
	if message in ["debug_enter", "stack_dump"]:
		_diagnostics.read(message, data)


func receive(message: String, data: Array) -> void:
	match message:
		Channel.RELEASE:
			if data[0]:
				_session.send_message("set_skip_breakpoints", [true])
			if _is_held:
				_is_held = false
				_session.send_message("continue", [])
		Channel.CLOSING:
			Internals.press_in_scene_dock("_local_tree_selected")
			_send(Channel.GO, [])


func poll() -> void:
	if _is_held and not _diagnostics.awaits_stack and Time.get_ticks_msec() >= _tell_at_ms:
		_tell_at_ms = Time.get_ticks_msec() + TELL_EVERY_MS
		_send(Channel.HELD, [_diagnostics.halt_reason, _is_first])
		_is_first = false


## Call when the run is ending. A breakpoint without a debugger would be logged as an error.
func say_goodbye() -> void:
	if not _has_said_goodbye:
		_has_said_goodbye = true
		receive(Channel.RELEASE, [true])
		Internals.press_in_scene_dock("_local_tree_selected")
		_send(Channel.GOODBYE, [])


func _on_breaked(_can_debug: bool) -> void:
	_is_held = true
	_is_first = true


func _on_continued() -> void:
	_is_held = false
	_diagnostics.on_continued()


func _send(message: String, data: Array) -> void:
	_session.send_message(Channel.PREFIX + ":" + message, data)
