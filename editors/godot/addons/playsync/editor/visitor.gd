@tool
extends RefCounted
## A player that uses a tab of this editor's debugger. Its errors and states go to the node itself.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Channel := preload("../channel.gd")
const Diagnostics := preload("../shared/diagnostics.gd")
const Internals := preload("internals.gd")

const TELL_EVERY_MS: int = 50
const MOST_ERRORS: int = 64

var _session: EditorDebuggerSession
var _tab: Node
var _own_title: String = ""
## Only for where the debugger holds it.
var _diagnostics: RefCounted = Diagnostics.new()
var _is_held: bool = false
var _is_first: bool = false
var _tell_at_ms: int = 0
## The script errors at which it has been held.
var _errors: Dictionary = {}
var _has_said_goodbye: bool = false


func _init(session: EditorDebuggerSession) -> void:
	_session = session
	_tab = Internals.debugger_of(session)
	session.breaked.connect(_on_breaked)
	session.continued.connect(_on_continued)


func read(message: String, data: Array) -> void:
	if message in ["debug_enter", "stack_dump"]:
		_diagnostics.read(message, data)


func receive(message: String, data: Array) -> void:
	match message:
		Channel.VISITOR:
			_send(Channel.WELCOME, [])
			if _tab:
				_own_title = _tab.name
				_tab.name = str(data[0]).validate_node_name()
		Channel.RELEASE:
			_release(data[0])
		Channel.CLOSING:
			Internals.press_in_scene_dock("_local_tree_selected")
			_send(Channel.GO, [])


func poll() -> void:
	if not _is_held or _diagnostics.awaits_stack or Time.get_ticks_msec() < _tell_at_ms:
		return
	if _is_first and _is_to_run_on():
		_session.send_message("set_ignore_error_breaks", [true])
		_release(false)
		return
	_tell_at_ms = Time.get_ticks_msec() + TELL_EVERY_MS
	_send(Channel.HELD, [_diagnostics.halt_reason, _is_first])
	_is_first = false


## Call when the run is ending. A breakpoint without a debugger would be logged as an error.
func say_goodbye() -> void:
	if not _has_said_goodbye:
		_has_said_goodbye = true
		_release(true)
		Internals.press_in_scene_dock("_local_tree_selected")
		_send(Channel.GOODBYE, [])


## Call when its session has ended.
func leave() -> void:
	if _own_title and is_instance_valid(_tab):
		_tab.name = _own_title


## An error that comes every frame would let no play go on, and a full stack can answer nothing.
func _is_to_run_on() -> bool:
	var error: String = _diagnostics.halt_error
	if _diagnostics.is_overflowed or _errors.has(error) or _errors.size() >= MOST_ERRORS:
		return not error.is_empty()
	if error:
		_errors[error] = true
	return false


func _release(for_good: bool) -> void:
	if for_good:
		_session.send_message("set_skip_breakpoints", [true])
		_session.send_message("set_ignore_error_breaks", [true])
	if _is_held:
		_is_held = false
		_session.send_message("continue", [])


func _on_breaked(_can_debug: bool) -> void:
	_is_held = true
	_is_first = true


func _on_continued() -> void:
	_is_held = false
	_diagnostics.on_continued()


func _send(message: String, data: Array) -> void:
	_session.send_message(Channel.PREFIX + ":" + message, data)
