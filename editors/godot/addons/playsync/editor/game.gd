@tool
extends RefCounted
## One tab of the editor's debugger, and the game process that is connected to it.

## The game has loaded, and waits for `run_to`.
signal loaded
## The game's connection closed.
signal ended
signal logged(level: String, text: String)

const Channel := preload("../channel.gd")
const Internals := preload("internals.gd")

## How long a game may take from its last word to its exit.
const EXIT_MS: int = 5000

## Whether a process is connected.
var alive: bool = false
## Whether its main loop runs.
var running: bool = false
## Whether it has the autoload, without which it can only be started and killed.
var has_agent: bool = false
var frame: int = 0
var frozen: bool = false
## Whether the Game tab's Suspend button holds it.
var suspended: bool = false
## Whether the debugger holds it: at a breakpoint, at an error or by the Pause button.
var in_debugger: bool = false
## Whether one of those two holds it, and `frame` is where.
var halted: bool:
	get:
		return suspended or (in_debugger and not _awaits_frame)
## The script error at which the debugger holds it.
var error: String = ""
## The first error that it printed.
var first_error: String = ""
## Whether the user pressed the Stop shortcut in its window.
var dismissed: bool = false
## Its orphan nodes, as last counted while it ran.
var orphans: int = 0
## What it counted on its way out. Empty if it was killed or crashed.
var census: Dictionary = {}
## Its exit status, or -1 if that was not seen.
var exit_code: int = -1

var _session: EditorDebuggerSession
var _debugger: Node
var _pid: int = 0
var _in_script: bool = false
var _awaits_frame: bool = false
var _exit_deadline_ms: int = 0


func _init(session: EditorDebuggerSession) -> void:
	_session = session
	_debugger = Internals.debugger_of(session)
	session.started.connect(_on_started)
	session.stopped.connect(_on_stopped)
	session.breaked.connect(_on_breaked)
	session.continued.connect(_on_continued)
	if _debugger:
		_debugger.connect("debug_data", _on_debug_data)


## Forgets the last run.
func reset() -> void:
	alive = false
	running = false
	has_agent = false
	frame = 0
	frozen = false
	suspended = false
	in_debugger = false
	error = ""
	first_error = ""
	dismissed = false
	orphans = 0
	census = {}
	exit_code = -1


func poll() -> void:
	if _exit_deadline_ms == 0:
		return
	# Once the editor has stopped, the process is no longer there to be asked about.
	if Time.get_ticks_msec() > _exit_deadline_ms or not EditorInterface.is_playing_scene():
		stop_waiting()
	elif not OS.is_process_running(_pid):
		exit_code = OS.get_process_exit_code(_pid)
		stop_waiting()


## Gives the debugger its turns back; see `_on_leaving`.
func stop_waiting() -> void:
	if _exit_deadline_ms != 0:
		_exit_deadline_ms = 0
		_debugger.process_mode = Node.PROCESS_MODE_INHERIT


## Takes a message from the game's agent.
func receive(message: String, data: Array) -> void:
	match message:
		Channel.READY:
			has_agent = true
			loaded.emit()
		Channel.PROGRESS:
			running = has_agent
			_awaits_frame = false
			frame = data[0]
			frozen = data[1]
			suspended = data[2]
			orphans = data[3]
		Channel.LEAVING:
			census = data[0]
			_on_leaving()


func run_to(limit: int) -> void:
	_send(Channel.RUN_TO, [limit])


## Undoes the user's own pause, as the button that made it would.
func release() -> void:
	if suspended:
		_session.send_message("scene:suspend_changed", [false])
	if in_debugger:
		_session.send_message("continue", [])


## Whether `quit` would work, and run no line that the user has stopped in front of.
func can_quit() -> bool:
	return has_agent and not (in_debugger and _in_script)


func quit() -> void:
	_send(Channel.QUIT, [])
	release()


## The editor kills a game as soon as it sees its connection close, which is before the game
## has an exit status. So the debugger gets no turn until the process has exited.
func _on_leaving() -> void:
	_send(Channel.GO, [])
	if _debugger and _pid != 0:
		_exit_deadline_ms = Time.get_ticks_msec() + EXIT_MS
		_debugger.process_mode = Node.PROCESS_MODE_DISABLED


func _on_started() -> void:
	alive = true


func _on_stopped() -> void:
	stop_waiting()
	if alive:
		alive = false
		ended.emit()


func _on_breaked(_can_debug: bool) -> void:
	in_debugger = true
	_awaits_frame = has_agent
	if has_agent:
		_send(Channel.ASK, [])


func _on_continued() -> void:
	in_debugger = false
	error = ""


## Sees Godot's own messages, which a debugger plugin is not shown.
func _on_debug_data(message: String, data: Array) -> void:
	match [message, data]:
		["set_pid", [var pid]]:
			_pid = pid
		["request_quit", _]:
			dismissed = true
		["performance:profile_frame", _]:
			running = true
		["debug_enter", [var can_continue, var reason, var has_stack, ..]]:
			_in_script = has_stack or not can_continue
			error = "" if can_continue else reason
		["output", [var texts, var types]]:
			for i: int in texts.size():
				for line: String in texts[i].split("\n"):
					logged.emit("error" if types[i] == 1 else "info", line)
		["error", [_, _, _, _, var file, _, var line, var condition, var text, var warning, ..]]:
			var what: String = text if text else condition
			if str(file).begins_with("res://"):
				what += " (%s:%d)" % [file, line]
			if not warning and first_error.is_empty():
				first_error = what
			logged.emit("warning" if warning else "error", what)


func _send(message: String, data: Array) -> void:
	_session.send_message(Channel.PREFIX + ":" + message, data)
