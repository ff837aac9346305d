extends RefCounted
## Makes a game that has no editor a member of its session.
##
## The agent talks to this as it does to `editor_link.gd`, and this talks to the node.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The debugger holds the game, and the node is to know where.
signal asked
## All values and checks are to be sent now.
signal flush_needed

const Batches := preload("../shared/batches.gd")
const Channel := preload("../channel.gd")
const Client := preload("../shared/client.gd")
const DebuggerLink := preload("debugger_link.gd")
const Faults := preload("faults.gd")
const Fields := preload("../shared/fields.gd")
const Identity := preload("../shared/identity.gd")
const SavedScripts := preload("saved_scripts.gd")

const REPORT_EVERY_MS: int = 200
## How long the game waits for a node that is not there.
const PATIENCE_MS: int = 5000
## How long a halted game waits to be told to quit.
const STAND_MS: int = 5000
const FLUSH_MS: int = 1000

var identity: Dictionary = Identity.from_launcher()
## The frame at which to freeze.
var limit: int = Channel.UNLIMITED
## Whether the frames up to `limit` are a step, and not the way to a pause.
var is_step: bool = false
var told_to_halt: bool = false
var has_node: bool = false
## The data of each DRIVE that the game has yet to carry out.
var drives: Array = []

var _client: RefCounted = Client.new()
var _batches: RefCounted = Batches.new(_client)
var _faults: RefCounted = Faults.new(_client)
var _debugger: RefCounted = DebuggerLink.new()
var _saved_scripts: RefCounted = SavedScripts.new()
## `drive/bridge/desk.gd`, from the first `drive` request on.
var _desk: RefCounted
var _instance: String = Crypto.new().generate_random_bytes(16).hex_encode()
var _node_seen_ms: int = Time.get_ticks_msec()
var _may_enter: bool = false
var _is_running: bool = false
var _is_exiting: bool = false
var _told_to_quit: bool = false
var _frame: int = 0
var _frozen: bool = false
var _held: bool = false
var _stepping: bool = false
## The script error or the breakpoint at which it has paused.
var _reason: String = ""
## The state that it is to lead the session into, once it is there.
var _leads_to: String = ""
var _reported: Dictionary = {}
var _report_due_ms: int = 0


func _init() -> void:
	identity.merge({"knocks": true, "measures_leaks": true})
	# A player with fresh saves was started in them.
	if Identity.variable("fresh").is_empty():
		identity.folder = identity.name
	# A Godot that the game starts is not this player.
	OS.unset_environment(Channel.PLAYER)
	_client.hello_needed.connect(_say_hello)
	_client.attached.connect(_on_node_changed)
	_client.detached.connect(_on_node_changed)
	_client.requested.connect(_on_request)
	_client.set_up.connect(_on_setup)
	_debugger.held.connect(_on_held)
	_debugger.interrupted.connect(_pause.bind(""))


## Attaches before the game's scripts load, so that an error in one of them is reported.
func open() -> void:
	_debugger.open(identity.name)
	_faults.begin()
	_client.wait_until(func() -> bool: return _client.is_attached, FLUSH_MS)


func close() -> void:
	_debugger.close()
	_faults.end()
	_client.wait_until(_client.is_flushed, FLUSH_MS)
	_client.bye("quit")


func poll() -> void:
	_client.poll()
	if _client.is_attached:
		_node_seen_ms = Time.get_ticks_msec()
	_faults.poll()
	if _is_running:
		_pause_at_script_error()
		# An export has no scripts on disk.
		if OS.has_feature("editor") and not _debugger.sends_scripts() and not told_to_halt:
			_saved_scripts.poll()
	if _debugger.take_resume():
		_resume()
		_leads_to = "playing"
	_report_state()


func hear() -> void:
	_client.poll()


func send(message: String, data: Array) -> void:
	match message:
		Channel.PROGRESS:
			_is_running = true
			_frame = data[0]
			_frozen = data[1]
			if not _frozen and limit == Channel.UNLIMITED and not _debugger.is_holding():
				_reason = ""
			_report_state()
		Channel.BATCH:
			_batches.pass_on(data[0], 0)
		Channel.VERDICT:
			_faults.add_verdict(data[0], data[1])
		Channel.DRIVEN:
			_desk.answer(data)
		Channel.HAND:
			_client.notify("hand", data[0])
		Channel.STOP:
			_client.ask("lead", "lead", {"action": "stop"})


func ask(message: String, data: Array) -> String:
	match message:
		Channel.KNOCK:
			poll()
			if told_to_halt and not _may_enter:
				# Godot runs its `_ready` on the way out, with no server. That is no part of a play.
				_faults.end()
				stand()
			var is_alone: bool = Time.get_ticks_msec() - _node_seen_ms > PATIENCE_MS
			return Channel.GO if _may_enter or told_to_halt or is_alone else Channel.WAIT
		Channel.READY:
			_faults.poll()
			_pause_at_script_error()
		Channel.CRASHING:
			_faults.report_crash(data[0])
		Channel.CLOSING:
			_debugger.on_closing()
		Channel.LEAVING:
			_report_exiting()
			var leaks: GDScript = load("res://addons/playsync/shared/leaks.gd")
			_client.notify("report", {"leaks": leaks.of([{"census": data[0], "orphans": 0}])})
	return Channel.GO


## Blocks until the game is to exit.
func stand() -> void:
	_report_exiting()
	_client.wait_until(func() -> bool: return _told_to_quit, STAND_MS)
	_told_to_quit = true


## Has the game exit as if it had been told to.
func leave() -> void:
	told_to_halt = true
	_debugger.release(true)
	_told_to_quit = true


## A player that is closed leaves, and the others play on.
func closing_is_stop() -> bool:
	return false


func _report_exiting() -> void:
	_faults.poll()
	_is_exiting = true
	if _desk:
		_desk.fail_all(_desk.ENDED)
	_report_state()


func _on_node_changed() -> void:
	has_node = _client.is_attached
	flush_needed.emit()


func _on_setup(setup: Dictionary) -> void:
	identity.merge(Identity.news_of_servers(setup), true)


func _on_request(id: Variant, method: String, params: Dictionary) -> void:
	match method:
		"play":
			_play(params)
		"pause":
			_aim(Fields.number(params, "frame", 0))
		"resume":
			_resume()
		"step":
			var next: int = maxi(_frame, limit) + Fields.number(params, "frames", 1)
			_aim(Fields.number(params, "to", next))
			is_step = true
			_debugger.release(false)
		"halt":
			told_to_halt = true
			_debugger.release(true)
		"quit", "stop":
			leave()
		"drive":
			_drive(id, params)
			return
		"ping":
			pass
		_:
			_client.refuse_method(id, method)
			return
	_client.reply(id, "")


func _drive(id: Variant, params: Dictionary) -> void:
	if _desk == null:
		_desk = load("res://addons/playsync/drive/bridge/desk.gd").new(_client)
	var request: Array = _desk.take(id, params, _is_running, _debugger.is_holding())
	if _is_exiting:
		_desk.fail_all(_desk.ENDED)
	elif request:
		drives.append(request)


func _play(params: Dictionary) -> void:
	var hold: bool = Fields.flag(params, "hold")
	if not _may_enter and not _is_running:
		identity.merge(Identity.from_node(params), true)
		_held = hold
		limit = 0 if hold else Channel.UNLIMITED
	elif not hold:
		_resume()
	_may_enter = true


## Runs to `frame` and pauses there. A game that stands still counts as paused all the way.
func _aim(frame: int) -> void:
	_stepping = _state().state in ["held", "paused"]
	_held = false
	limit = frame
	is_step = false


func _resume() -> void:
	_stepping = false
	_leads_to = ""
	limit = Channel.UNLIMITED
	is_step = false
	_debugger.release(false)


## A script error halts an editor's game in the debugger. This is the same, a moment later.
func _pause_at_script_error() -> void:
	var error: String = _faults.take_script_error()
	if error:
		_pause(error)


func _pause(reason: String) -> void:
	if _client.is_attached and not told_to_halt:
		if _reported.state != "paused":
			_leads_to = "paused"
		_reason = reason
		_aim(0)


func _on_held(reason: String) -> void:
	_pause(reason)
	if _desk:
		_desk.fail_all(_desk.HELD)
	# The error goes before the pause that it explains.
	_faults.poll()
	_faults.take_script_error()
	flush_needed.emit()
	if _is_running:
		asked.emit()
	_report_state()
	_client.poll()


func _state() -> Dictionary:
	if _is_exiting:
		return {"state": "exiting", "frame": _frame}
	if not _is_running and not _debugger.is_holding() and not _stepping:
		return {"state": "entering"}
	if not _frozen and not _stepping and not _debugger.is_holding():
		return {"state": "playing", "frame": _frame}
	var state: Dictionary = {"state": "held" if _held else "paused", "frame": _frame}
	if _reason:
		state.reason = _reason
	return state


func _report_state() -> void:
	var state: Dictionary = _state()
	if not _client.is_attached or state == _reported:
		return
	var is_news: bool = state.state != _reported.state or _frozen
	if not is_news and Time.get_ticks_msec() < _report_due_ms:
		return
	if is_news:
		_faults.findings.flush()
	_report_due_ms = Time.get_ticks_msec() + REPORT_EVERY_MS
	_reported = state.duplicate()
	state.play = _faults.findings.play()
	if state.state == _leads_to:
		_leads_to = ""
		state.by = "user"
	_client.notify("state", state)


func _say_hello() -> void:
	_reported = _state()
	var params: Dictionary = {
		"player": true,
		"name": identity.name if identity.name else "player",
		"instance": _instance,
		"engine": "godot",
		"pid": OS.get_process_id(),
		"can": ["pause", "step", "hold", "halt", "quit", "drive", "setup"],
		"play": _faults.findings.play(),
		"output_errors": false,
		"headless": DisplayServer.get_name() == "headless",
	}
	params.merge(_reported)
	_client.hello(params)
