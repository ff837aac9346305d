@tool
extends RefCounted
## Gets a game's exit status before the editor discards it.
##
## The editor kills and reaps a game as soon as it sees the game's connection close.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The connection has closed, though the editor did not stop the game.
signal vanished

const ExitWatch := preload("exit_watch.gd")
const Internals := preload("internals.gd")

## How long a game may take from its last word to its exit.
const EXIT_MS: int = 5000
## How long the editor stands still for a game that has closed its connection.
const REAP_MS: int = 1000
const SIGNALS: Dictionary = {
	2: "SIGINT", 4: "SIGILL", 6: "SIGABRT", 8: "SIGFPE", 9: "SIGKILL", 11: "SIGSEGV", 15: "SIGTERM"
}

## Null until it is known.
var status: Variant = null

var _debugger: Node
## Whether the editor is ending the game, or has seen it end.
var _is_over: bool = false
var _pid: int = 0
var _deadline_ms: int = 0
## Set for a game that is not the editor's child, as on macOS.
var _watch: RefCounted
## Watches of earlier games, which last a moment longer than those.
var _old_watches: Array = []


func _init(debugger: Node) -> void:
	_debugger = debugger
	if debugger:
		debugger.connect("debug_data", _on_debug_data)
		Internals.connect_first(Signal(debugger, "stopped"), _on_stopped)


## Leaves the pid, which Godot may give just before it says that the session has started.
func reset() -> void:
	status = null
	_is_over = false


## Call when the editor has killed the game. If the connection closed very fast, the debugger
## notices only on its next turn, and would then stop a game that was restarted meanwhile.
func dismiss() -> void:
	if _debugger and not _is_over:
		_is_over = true
		_debugger.notification(Node.NOTIFICATION_PROCESS)


## Call for a process that the editor did not start.
func disown() -> void:
	_is_over = true


## Call for a game that is not the editor's child, whose status Godot cannot get.
func watch_from_outside() -> void:
	if _watch == null and _pid != 0:
		_watch = ExitWatch.new(_pid)


## Gives the debugger no turn until the game, which is on its way out, has exited.
func await_exit() -> void:
	if _pid != 0:
		_deadline_ms = Time.get_ticks_msec() + EXIT_MS
		_debugger.process_mode = Node.PROCESS_MODE_DISABLED


func poll() -> void:
	if _old_watches and _old_watches[0].is_over():
		_old_watches.pop_front()
	if _deadline_ms == 0:
		return
	# Once the editor has stopped, the process is no longer there to be asked about.
	if Time.get_ticks_msec() > _deadline_ms or not EditorInterface.is_playing_scene() or _reap():
		stop_waiting()


## Gives the debugger its turns back.
func stop_waiting() -> void:
	if _deadline_ms != 0:
		_deadline_ms = 0
		_debugger.process_mode = Node.PROCESS_MODE_INHERIT


## What ended a process that did not exit by itself, or "". Godot passes on a raw wait status.
func cause_of_crash() -> String:
	if not status:
		return ""
	if OS.has_feature("windows"):
		return "code 0x%08X" % (status & 0xFFFFFFFF)
	return SIGNALS.get(status & 0x7F, "signal %d" % (status & 0x7F))


## Whether the process has ended.
func _reap() -> bool:
	if _watch:
		var is_over: bool = _watch.is_over()
		status = _watch.status
		return is_over
	if status == null and not OS.is_process_running(_pid):
		status = OS.get_process_exit_code(_pid)
	return status != null


func _forget_pid() -> void:
	_pid = 0
	if _watch:
		_old_watches.append(_watch)
		_watch = null


func _on_stopped() -> void:
	stop_waiting()
	var was_over: bool = _is_over
	_is_over = true
	var has_vanished: bool = not was_over and EditorInterface.is_playing_scene()
	var deadline: int = Time.get_ticks_msec() + REAP_MS
	while has_vanished and _pid != 0 and not _reap() and Time.get_ticks_msec() < deadline:
		OS.delay_msec(1)
	_forget_pid()
	if has_vanished:
		vanished.emit()


func _on_debug_data(message: String, data: Array) -> void:
	match [message, data]:
		["set_pid", [var pid]]:
			_forget_pid()
			_pid = pid
			if OS.has_feature("macos"):
				watch_from_outside()
		["request_quit", _]:
			_is_over = true
