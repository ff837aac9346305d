@tool
extends RefCounted
## The editor and its game as one player: takes commands, and says what state they are in.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## `user` is set on the first state of the user's own action.
signal state_changed(user: bool)
## The user advanced a paused game.
signal stepped(frames: int)

const Channel := preload("../channel.gd")
const Run := preload("run.gd")

## A step in the debugger lets the game run for an instant, which is not a resume.
const RESUME_AFTER_MS: int = 300
const NO_AGENT: String = "the game runs without the Playsync autoload; run `playsync install`"

var state: String = "editing"
var frame: int = 0
## The frame that the node is told. It stands while any of several instances does.
var shown_frame: int = 0
## Why the editor is not playing, or the script error or breakpoint that paused it.
var reason: String = ""
## Whether the latest run has the role of the server.
var is_server: bool = false

var _games: EditorDebuggerPlugin
var _run: RefCounted
var _server_wait: RefCounted
## Whether this run's game has had to wait for a server. It is in Play from then on.
var _has_waited: bool = false
var _run_number: int = 0
var _limit: int = Channel.UNLIMITED
## Whether the frames up to the limit are a step, and not the way to a pause.
var _is_step: bool = false
var _held: bool = false
var _stepping: bool = false
## The state that the user asked for, until it is reached.
var _wanted: String = ""
## Whether Godot's own debugger or Suspend button holds the game.
var _halted: bool = false
var _halted_at_ms: int = 0
var _halted_frame: int = 0
## Whether the session, not the user, is ending that halt.
var _releasing: bool = false
## Each instance's frame when `shown_frame` last moved.
var _counted: Dictionary = {}


func _init(games: EditorDebuggerPlugin, run: RefCounted, server_wait: RefCounted) -> void:
	_games = games
	_run = run
	_server_wait = server_wait
	games.added.connect(_on_game_added)


func is_in_play() -> bool:
	return state in ["held", "playing", "paused"]


## Whether this addon, not Godot's debugger, keeps the game still.
func is_frozen() -> bool:
	return state in ["held", "paused"] and not _halted


## Each command returns why it failed, or "".
func play(hold: bool, scene: String) -> String:
	if _run.phase >= Run.Phase.HALTING:
		return "the last game is still exiting"
	if is_in_play():
		return "" if hold else resume(false)
	var refusal: String = _run.start(scene)
	if refusal.is_empty():
		_aim(0 if hold else Channel.UNLIMITED, "")
		_held = hold
	return refusal


## Pauses at `at`, or at once if the game is past it.
func pause(at: int, user: bool) -> String:
	var refusal: String = _refusal()
	if refusal.is_empty():
		_stepping = state != "playing"
		_aim(at, "paused" if user else "")
	return refusal


func resume(user: bool) -> String:
	var refusal: String = _refusal()
	if refusal.is_empty():
		_stepping = false
		_server_wait.end()
		_aim(Channel.UNLIMITED, "playing" if user else "")
		_release()
	return refusal


## Advances to the frame `to`, or by `frames` if that is negative.
func step(frames: int, to: int, user: bool) -> String:
	var refusal: String = _refusal()
	if refusal:
		return refusal
	var target: int = to if to >= 0 else maxi(frame, _limit) + frames
	_stepping = state != "playing"
	_aim(target, "", true)
	if target > frame:
		_server_wait.end()
		_release()
	if user:
		stepped.emit(frames)
	return ""


func poll() -> void:
	_run.poll()
	_server_wait.poll()
	var games: Array[RefCounted] = _games.alive()
	var began: bool = _run.number != _run_number
	if began:
		_on_run_began()
	if not games.is_empty():
		frame = games[0].frame
	_watch_halt()

	var next: String = _present_state()
	_count(games, next == "playing" and state == "playing")
	var why: String = _reason_for(next)
	if next == state and why == reason and not (began and _run.by_user):
		return
	var user: bool = next == _wanted
	match next:
		"entering", "exiting":
			user = _run.by_user and (began or next == "exiting")
		"editing":
			user = _run.by_user and _run.phase == Run.Phase.IDLE and state != "exiting"
	if next == _wanted:
		_wanted = ""
	state = next
	reason = why
	state_changed.emit(user)
	if began and _run.by_user:
		_server_wait.begin()


func _count(games: Array[RefCounted], is_running: bool) -> void:
	var frames: Dictionary = {}
	for game: RefCounted in games:
		if is_running and game.has_agent and _counted.get(game.instance) == game.frame:
			return
		frames[game.instance] = game.frame
	_counted = frames
	shown_frame = frame


func _reason_for(next: String) -> String:
	if next != "paused":
		return _run.ending if next == "editing" and _run.ending else _run.failure
	# Between two steps in the debugger, the last place stands.
	return reason if _halted and not _games.any(&"halted") else _games.first(&"halt_reason")


func _present_state() -> String:
	match _run.phase:
		Run.Phase.IDLE:
			return "editing"
		Run.Phase.HALTING:
			return state
		Run.Phase.HALTED, Run.Phase.STOPPING:
			return "exiting"
		Run.Phase.RUNNING:
			var still: bool = _halted or _stepping or _games.every(&"frozen")
			return ("held" if _held else "paused") if still else "playing"
		Run.Phase.STARTING when _has_waited and not _run.failure:
			var still: bool = _halted or _stepping or _limit == 0
			return ("held" if _held else "paused") if still else "playing"
	return "editing" if _run.failure else ("paused" if _halted else "entering")


## Turns what the user does with Godot's own controls into a pause, a step or a resume.
func _watch_halt() -> void:
	var now: int = Time.get_ticks_msec()
	if not _run.phase in [Run.Phase.STARTING, Run.Phase.RUNNING]:
		_halted = false
	elif _games.any(&"halted") and not _run.failure:
		if not _halted:
			_wanted = "" if state == "paused" else "paused"
			_held = false
		elif frame > _halted_frame and _games.any(&"suspended") and not _releasing:
			stepped.emit(frame - _halted_frame)
		_halted = true
		_halted_at_ms = now
		_halted_frame = frame
	elif _halted and (_releasing or now - _halted_at_ms > RESUME_AFTER_MS):
		_halted = false
		if not _releasing:
			_stepping = false
			_aim(Channel.UNLIMITED, "playing")
		_releasing = false


func _release() -> void:
	_releasing = _halted
	for game: RefCounted in _games.alive():
		game.release()


## Several instances are each at a frame of their own, and all move as far as the first.
func _aim(limit: int, wanted: String, is_step: bool = false) -> void:
	_limit = limit
	_is_step = is_step
	_wanted = wanted
	# A released game is held until it reports that it runs.
	_held = _held and limit == Channel.UNLIMITED
	for game: RefCounted in _games.alive():
		if game.listens:
			var lead: int = game.frame - frame if _stepping and limit > 0 else 0
			game.run_to(maxi(limit + lead, 0) if limit != Channel.UNLIMITED else limit, is_step)


func _refusal() -> String:
	if state == "editing" or _run.phase >= Run.Phase.HALTING:
		return "the editor is not playing"
	return NO_AGENT if _run.phase == Run.Phase.RUNNING and not _games.any(&"has_agent") else ""


func _on_run_began() -> void:
	_run_number = _run.number
	frame = 0
	_has_waited = false
	_server_wait.end()
	_stepping = false
	_halted = false
	_releasing = false
	if _run.by_user:
		_aim(Channel.UNLIMITED, "")


func _on_game_added(game: RefCounted) -> void:
	# Bound to an id, because a game that held itself would never be freed.
	game.knocked.connect(_on_game_knocked.bind(game.get_instance_id()))
	game.greeted.connect(_on_game_greeted.bind(game.get_instance_id()))
	game.loaded.connect(_on_game_loaded.bind(game.get_instance_id()))


func _on_game_knocked(id: int) -> void:
	var game: RefCounted = instance_from_id(id)
	var waits: bool = _server_wait.is_waiting() or _run.phase >= Run.Phase.HALTING
	_has_waited = _has_waited or (waits and _held)
	game.admit(not waits and not _awaits_first_instance(game))


## The first of a server's Run Instances has its `_ready`, and so listens, before the others.
func _awaits_first_instance(game: RefCounted) -> bool:
	if not is_server or game.instance <= 1 or _run.is_late():
		return false
	for other: RefCounted in _games.all():
		if other.instance == 1:
			return other.alive and not other.has_agent
	return true


func _on_game_loaded(id: int) -> void:
	if _run.phase >= Run.Phase.HALTING:
		instance_from_id(id).halt()


## Now, so that its first frame need not wait for one of the editor's.
func _on_game_greeted(id: int) -> void:
	var game: RefCounted = instance_from_id(id)
	game.run_to(_limit, _is_step)
