@tool
extends RefCounted
## One tab of the editor's debugger, and the game process that is connected to it.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The game has loaded its scene, which enters the tree after `admit(true)`.
signal knocked
## The game takes `run_to` from now on, and runs no frame until it has had one.
signal greeted
## The game's scene is ready.
signal loaded
## The game is embedded in a window of the editor's, which is to take this tile.
signal tile_wanted(tile: Array)
signal logged(level: String, text: String, game: int)
signal error_found(error: Dictionary, count: int)
signal judged(passed: bool, text: String)
## The user has pressed the Stop shortcut in its window, or closed that.
signal stop_wanted
## A process has connected.
signal started

const Batches := preload("../shared/batches.gd")
const Channel := preload("../channel.gd")
const Desk := preload("../drive/bridge/desk.gd")
const Diagnostics := preload("../shared/diagnostics.gd")
const GameProcess := preload("game_process.gd")
const Identity := preload("../shared/identity.gd")
const Internals := preload("internals.gd")
const Visitor := preload("visitor.gd")

const MOST_EARLY: int = 1024
## Godot's messages that end the wait for a process to say whose it is. It may have no autoload.
const DECISIVE: PackedStringArray = ["debug_enter", "performance:profile_frame"]

## Which of several Run Instances it is, from 1, or 0.
var instance: int = 0
## Whether a process has connected during this run.
var connected: bool = false
## Whether it still is.
var alive: bool = false
## Whether its main loop runs.
var running: bool = false
## Whether it has the autoload, without which it can only be started and killed.
var has_agent: bool = false
## Whether it has `greeted`, which is known long before that.
var listens: bool = false
var frame: int = 0
var frozen: bool = false
## Whether the Game tab's Suspend button holds it.
var suspended: bool = false
## Whether the debugger holds it: at a breakpoint, at an error or by the Pause button.
var in_debugger: bool = false
## Whether one of those two holds it, and `frame` and `halt_reason` say where.
var halted: bool:
	get:
		return suspended or (in_debugger and not _awaits_frame and not _diagnostics.awaits_stack)
## The breakpoint or script error at which the debugger holds it, as "FILE:LINE: TEXT".
var halt_reason: String:
	get:
		return _diagnostics.halt_reason
## The same, for a script error only.
var error: String:
	get:
		return _diagnostics.halt_error
## The first error that it printed.
var first_error: String:
	get:
		return _diagnostics.first_error
## Whether it runs no frame after `halt`, or is one that cannot be halted.
var stands: bool:
	get:
		return _is_standing or not has_agent or (halted and is_halted_in_script())
## Whether it ended without being told to.
var vanished: bool = false
## How it crashed, or the status other than 0 with which it exited.
var death: String = ""
## Whether a kill would lose something: it makes checks, or the user has closed its window.
var needs_shutdown: bool = false
## Its orphan nodes, as last counted while it ran.
var orphans: int = 0
## What it counted on its way out. Empty if it was killed or crashed.
var census: Dictionary = {}
var process: RefCounted
## The node's `drive` requests that it has yet to answer.
var desk: RefCounted
## Set while the process is a player, and no game of this editor's.
var visitor: RefCounted

var _session: EditorDebuggerSession
var _client: RefCounted
var _batches: RefCounted
var _diagnostics: RefCounted = Diagnostics.new()
## What Godot has sent while the process might yet be a player, or null once that is known.
var _early: Variant = null
var _awaits_frame: bool = false
var _is_standing: bool = false
var _orders: int = 0
var _told_to_quit: bool = false


func _init(session: EditorDebuggerSession, client: RefCounted) -> void:
	var debugger: Node = Internals.debugger_of(session)
	_session = session
	_client = client
	client.attached.connect(_tell_of_node)
	client.detached.connect(_tell_of_node)
	client.set_up.connect(_tell_of_servers.unbind(1))
	desk = Desk.new(client)
	process = GameProcess.new(debugger)
	process.vanished.connect(_on_vanished)
	session.started.connect(_on_started)
	session.stopped.connect(_on_stopped)
	session.breaked.connect(_on_breaked)
	session.continued.connect(_on_continued)
	if debugger:
		debugger.connect("debug_data", _on_debug_data)
	reset()


## Forgets the last run.
func reset() -> void:
	_see_visitor_off()
	_early = null
	instance = 0
	connected = false
	alive = false
	running = false
	has_agent = false
	listens = false
	frame = 0
	frozen = false
	suspended = false
	in_debugger = false
	vanished = false
	death = ""
	needs_shutdown = false
	_is_standing = false
	_told_to_quit = false
	orphans = 0
	census = {}
	process.reset()
	_batches = Batches.new(_client)
	_diagnostics = Diagnostics.new()
	_diagnostics.logged.connect(_log)
	_diagnostics.error_found.connect(error_found.emit)


## Takes a message from the game's agent.
func receive(message: String, data: Array) -> void:
	if visitor:
		visitor.receive(message, data)
		return
	if message != Channel.VISITOR:
		_read_early()
	match message:
		Channel.VISITOR:
			become_visitor()
			visitor.receive(message, data)
		Channel.INSTANCE:
			instance = data[0]
			listens = true
			greeted.emit()
		Channel.UNRELATED:
			process.watch_from_outside()
		Channel.TILE:
			tile_wanted.emit(data)
		Channel.KNOCK:
			_send(Channel.SERVERS, [Identity.news_of_servers(_client.setup)])
			knocked.emit()
		Channel.READY:
			has_agent = true
			_tell_of_node()
			_tell_of_servers()
			loaded.emit()
		Channel.PROGRESS:
			running = has_agent
			_awaits_frame = false
			frame = data[0]
			frozen = data[1]
			suspended = data[2]
			orphans = data[3]
		Channel.BATCH:
			needs_shutdown = needs_shutdown or data[0].has("checks")
			_batches.pass_on(data[0], instance)
		Channel.VERDICT:
			judged.emit(data[0], data[1])
		Channel.DRIVEN:
			desk.answer(data)
		Channel.EXPRESS:
			desk.copy_to(data[0], data[1])
		Channel.HAND:
			_client.notify("hand", data[0].merged({"game": maxi(instance, 1)}))
		Channel.STOP:
			needs_shutdown = needs_shutdown or data[0]
			stop_wanted.emit()
		Channel.STANDING:
			_is_standing = true
			desk.fail_all(Desk.ENDED)
		Channel.CRASHING:
			_send(Channel.GO, [])
			_die(Diagnostics.CRASHED, "", data[0])
		Channel.CLOSING:
			Internals.press_in_scene_dock("_local_tree_selected")
			_send(Channel.GO, [])
		Channel.LEAVING:
			census = data[0]
			_send(Channel.GO, [])
			process.await_exit()


func become_visitor() -> void:
	reset()
	process.disown()
	visitor = Visitor.new(_session)


## Answers `knocked`. A game that is not admitted knocks again.
func admit(now: bool) -> void:
	_send(Channel.GO if now else Channel.WAIT, [])


func drive(id: Variant, params: Dictionary) -> void:
	var request: Array = desk.take(id, params, running, in_debugger)
	if _is_standing:
		desk.fail_all(Desk.ENDED)
	elif request:
		_orders += 1
		request.append(_orders)
		_send(Channel.DRIVE, request)
		desk.send_copy(request)


func run_to(limit: int, is_step: bool) -> void:
	_orders += 1
	_send(Channel.RUN_TO, [limit, is_step, _orders])


## Undoes the user's own pause, as the button that made it would.
func release() -> void:
	if suspended:
		_session.send_message("scene:suspend_changed", [false])
	if in_debugger:
		_session.send_message("continue", [])


## Whether `quit` would run a line that the user or an error has stopped in front of.
func is_halted_in_script() -> bool:
	return in_debugger and _diagnostics.in_script


## A suspended game stays so. Godot crashes if a suspension ends after its scenes have left.
func halt() -> void:
	if has_agent:
		_send(Channel.HALT, [])
		if in_debugger and not is_halted_in_script():
			_session.send_message("continue", [])


## Call after `halt`.
func quit() -> void:
	_told_to_quit = true
	_send(Channel.QUIT, [])


## Call when the editor has killed the game.
func dismiss() -> void:
	_on_stopped()
	process.dismiss()


func _see_visitor_off() -> void:
	if visitor:
		visitor.leave()
		visitor = null


func _read_early() -> void:
	var early: Array = _early if _early else []
	_early = null
	for message: Array in early:
		_diagnostics.read(message[0], message[1])


func _on_vanished() -> void:
	_read_early()
	vanished = not _told_to_quit
	if has_agent and census.is_empty():
		_die(Diagnostics.CRASHED, process.cause_of_crash())
	elif process.status:
		_die("the game exited with status %d" % process.status)


func _die(how: String, detail: String = "", stack: Array = []) -> void:
	if death.is_empty():
		death = how
		_diagnostics.report_crash("%s (%s)" % [how, detail] if detail else how, stack)


func _on_started() -> void:
	reset()
	connected = true
	alive = true
	_early = []
	started.emit()


func _on_stopped() -> void:
	_see_visitor_off()
	_read_early()
	alive = false
	desk.close()
	_diagnostics.on_ended()


func _on_breaked(_can_debug: bool) -> void:
	in_debugger = alive
	desk.fail_all(Desk.HELD)
	_awaits_frame = has_agent and not _diagnostics.is_overflowed
	if _awaits_frame:
		_send(Channel.ASK, [])


func _on_continued() -> void:
	in_debugger = false
	_diagnostics.on_continued()


## Sees Godot's own messages, which a debugger plugin is not shown.
func _on_debug_data(message: String, data: Array) -> void:
	if visitor:
		visitor.read(message, data)
		return
	if _early != null and _early.size() < MOST_EARLY and not message in DECISIVE:
		_early.append([message, data])
		return
	_read_early()
	running = running or message == "performance:profile_frame"
	_diagnostics.read(message, data)


func _tell_of_node() -> void:
	if alive and has_agent:
		_send(Channel.NODE, [_client.is_attached])


func _tell_of_servers() -> void:
	if alive and has_agent:
		_send(Channel.SERVERS, [Identity.news_of_servers(_client.setup)])


func _log(level: String, text: String) -> void:
	logged.emit(level, text, instance)


func _send(message: String, data: Array) -> void:
	if not _diagnostics.is_overflowed:
		_session.send_message(Channel.PREFIX + ":" + message, data)
