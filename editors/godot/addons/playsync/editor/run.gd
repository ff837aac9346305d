@tool
extends RefCounted
## Starts and ends the editor's game, and knows who did.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## A run is on its way, and what the last one found no longer counts.
signal began
## A game that was to quit had to be killed.
signal killed(why: String)
## A run is over. `leaks` is null if they could not be counted.
signal finished(leaks: Variant)

enum Phase { IDLE, REFRESHING, LAUNCHING, STARTING, RUNNING, HALTING, HALTED, STOPPING }
## What becomes of games once they stand still.
enum Fate { WAIT, QUIT, KILL }

const Internals := preload("internals.gd")
const Leaks := preload("../shared/leaks.gd")
const RunInstances := preload("run_instances.gd")

const REFRESH_MS: int = 120_000
const CONNECT_MS: int = 30_000
const HALT_MS: int = 2000
## How long halted games wait for the others of their play.
const STAND_MS: int = 5000
const STOP_MS: int = 8000
## The most games that Godot's debugger lets connect.
const DEBUGGER_TABS: int = 5

var phase: int = Phase.IDLE
## Counts the runs, so that a restart can be told from the run before it.
var number: int = 0
## Whether the user began the present phase, or for IDLE ended the last run.
var by_user: bool = false
## Why the game did not start, or how it died.
var failure: String = ""
## How the last run ended, if not by a failure or a plain stop.
var ending: String = ""
## The same for the node: "quit", "crashed" or "killed". Empty for a plain stop.
var ended: String = ""

var _games: EditorDebuggerPlugin
var _deadline_ms: int = 0
var _refreshed: bool = false
var _built: bool = false
var _fate: int = Fate.WAIT
## Whether the games ran with the autoload when they were halted.
var _can_quit: bool = false
## The scene that was asked for, or "".
var _scene: String = ""


func _init(games: EditorDebuggerPlugin) -> void:
	_games = games
	EditorInterface.get_resource_filesystem().sources_changed.connect(_on_sources_changed)
	var bar: Node = Internals.run_bar()
	if bar:
		bar.connect("stop_pressed", _on_stop_pressed)
	if EditorInterface.is_playing_scene():
		phase = Phase.RUNNING


## Call when the editor is about to launch a game, whoever asked for it.
func on_build() -> void:
	_built = true


## Whether the present phase has taken longer than it should.
func is_late() -> bool:
	return Time.get_ticks_msec() > _deadline_ms


func poll() -> void:
	for game: RefCounted in _games.all():
		game.process.poll()
	_serve_visitors()
	# Saving and building show progress by running frames, and with them this function.
	if phase == Phase.LAUNCHING:
		return
	var playing: bool = EditorInterface.is_playing_scene()
	var late: bool = is_late()
	if playing and (_built or phase <= Phase.REFRESHING):
		_begin(true)
	elif phase == Phase.REFRESHING and (_refreshed or late):
		_launch()
	elif phase >= Phase.STARTING and not playing:
		_finish()
	elif phase == Phase.STARTING:
		_watch_start(late)
	elif phase == Phase.HALTING and (late or _games.alive().all(_stands)):
		_enter(Phase.HALTED, by_user, STAND_MS)
	elif phase == Phase.HALTED and _fate != Fate.WAIT:
		_end_games()
	elif phase == Phase.STOPPING and _games.any(&"error"):
		_kill("it had a script error while quitting", "")
	elif phase == Phase.STOPPING and late:
		_kill("it did not quit within %d s" % (STOP_MS / 1000.0), "killed")


## Follows a play, with `scene` or else the main scene. Returns why it cannot, or "".
func start(scene: String) -> String:
	if phase != Phase.IDLE and not failure:
		return ""
	_scene = scene
	if scene and not ResourceLoader.exists(scene):
		return "the scene %s does not exist; correct `scene` in playsync.toml" % scene
	if _scene_to_play().is_empty():
		return "the project has no main scene; choose one in Project Settings > Application > Run"
	if not ResourceLoader.exists(_scene_to_play()):
		return "the main scene %s does not exist" % _scene_to_play()
	EditorInterface.stop_playing_scene()
	_forget()
	_enter(Phase.REFRESHING, false, REFRESH_MS)
	# An editor in the background has not imported what a pull or another editor changed.
	_refreshed = false
	EditorInterface.get_resource_filesystem().scan_sources()
	return ""


## The first step of a stop: the games stand still, and keep their connections.
func halt(user: bool) -> void:
	if phase <= Phase.REFRESHING:
		_enter(Phase.IDLE, false, 0)
	elif phase < Phase.HALTING:
		failure = ""
		_fate = Fate.WAIT
		_can_quit = phase == Phase.RUNNING and _games.every(&"has_agent")
		_enter(Phase.HALTING, user, HALT_MS)
		for game: RefCounted in _games.alive():
			game.halt()


## Ends the games once they stand still. If `gently`, they free their scenes first.
func stop(user: bool, gently: bool) -> void:
	halt(user)
	_fate = Fate.QUIT if gently and _can_quit else Fate.KILL


## Ends the games now, as Godot's own Stop does.
func abort(user: bool) -> void:
	halt(user)
	if phase != Phase.IDLE:
		_enter(Phase.STOPPING, by_user, STOP_MS)
		EditorInterface.stop_playing_scene()


## Call when the user presses Stop while the run is ending.
func hurry(gently: bool) -> void:
	if phase == Phase.HALTED:
		stop(true, gently)
	else:
		_enter(Phase.STOPPING, by_user, STOP_MS)
		_kill("Stop was pressed again", "killed")


func _serve_visitors() -> void:
	var visitors: Array[RefCounted] = _games.visitors()
	var has_had_game: bool = _games.all().any(func(game: RefCounted) -> bool: return game.connected)
	var is_over: bool = has_had_game and _games.alive().is_empty() and not _built
	for visitor: RefCounted in visitors:
		visitor.poll()
		if is_over or phase >= Phase.HALTED:
			visitor.say_goodbye()
	# Godot ends a run when its debugger has no session left.
	if visitors and is_over and phase >= Phase.STARTING:
		EditorInterface.stop_playing_scene()


func _stands(game: RefCounted) -> bool:
	return game.stands


func _end_games() -> void:
	var games: Array[RefCounted] = _games.alive()
	_enter(Phase.STOPPING, by_user, STOP_MS)
	if _fate == Fate.KILL:
		EditorInterface.stop_playing_scene()
	elif games.any(func(game: RefCounted) -> bool: return game.is_halted_in_script()):
		_kill("it was halted in the debugger", "")
	else:
		for game: RefCounted in games:
			game.quit()


func _kill(why: String, how: String) -> void:
	ending = "the game was killed: " + why
	ended = how
	EditorInterface.stop_playing_scene()
	killed.emit(ending)


func _launch() -> void:
	phase = Phase.LAUNCHING
	if _scene:
		EditorInterface.play_custom_scene(_scene)
	elif _main_scene():
		EditorInterface.play_main_scene()
	else:
		EditorInterface.play_current_scene()
	if EditorInterface.is_playing_scene():
		_begin(false)
	else:
		failure = "Godot did not start the game: its build failed, or a dialog is open"
		_enter(Phase.IDLE, false, 0)


func _begin(user: bool) -> void:
	number += 1
	_built = false
	# A run that follows a play began with `start`.
	if user and phase != Phase.REFRESHING:
		_forget()
	for game: RefCounted in _games.all():
		if not game.alive:
			game.reset()
	_enter(Phase.STARTING, user, CONNECT_MS)


func _forget() -> void:
	failure = ""
	ending = ""
	ended = ""
	began.emit()


func _watch_start(late: bool) -> void:
	failure = ""
	var started: int = (
		_games.all().filter(func(game: RefCounted) -> bool: return game.running).size()
	)
	if _games.every(&"running") and (late or started >= mini(RunInstances.count(), DEBUGGER_TABS)):
		phase = Phase.RUNNING
	elif _games.any(&"error"):
		failure = _failed_to_start(_games.first(&"error"))
	elif late and _games.alive().is_empty():
		failure = _failed_to_start("it never connected to the editor's debugger")
	# The user's own game stays in the debugger, where they can look at the error.
	if failure and not by_user:
		_enter(Phase.IDLE, false, 0)
		EditorInterface.stop_playing_scene()


func _finish() -> void:
	var games: Array[RefCounted] = _games.all()
	var user: bool = by_user
	if phase < Phase.HALTING:
		failure = _cause_of_death(games)
		user = failure.is_empty()
		if user and _has_vanished():
			ending = "the game quit"
			ended = "quit"
	elif _games.first(&"death"):
		ending = _games.first(&"death")
	if _games.first(&"death"):
		ended = "crashed"
	var counted: bool = games.any(func(game: RefCounted) -> bool: return game.has_agent)
	# A game that an error cut short had no chance to free anything.
	var is_broken: bool = failure or _games.first(&"error") or _games.first(&"death")
	_enter(Phase.IDLE, user, 0)
	var leaks: Variant = null
	if counted and not is_broken:
		leaks = Leaks.of(games)
	finished.emit(leaks)


## Why the game ended, if not by the user's or its own wish.
func _cause_of_death(games: Array[RefCounted]) -> String:
	if not _has_vanished():
		return ""
	if not games.any(func(game: RefCounted) -> bool: return game.running or game.has_agent):
		var error: String = _games.first(&"first_error")
		return _failed_to_start(error if error else _games.first(&"death"))
	return _games.first(&"death")


## Whether every game of the run ended by itself.
func _has_vanished() -> bool:
	var games: Array = _games.all().filter(func(game: RefCounted) -> bool: return game.connected)
	return not games.is_empty() and games.all(func(game: RefCounted) -> bool: return game.vanished)


func _failed_to_start(cause: String) -> String:
	return "the game failed to start" + (": " + cause if cause else "")


func _scene_to_play() -> String:
	if _scene:
		return _scene
	var open: Node = EditorInterface.get_edited_scene_root()
	return open.scene_file_path if _main_scene().is_empty() and open else _main_scene()


func _main_scene() -> String:
	return ProjectSettings.get_setting("application/run/main_scene", "")


func _enter(next: int, user: bool, within_ms: int) -> void:
	phase = next
	by_user = user
	_deadline_ms = Time.get_ticks_msec() + within_ms


## The editor also sends this signal when its last game has gone by itself.
func _on_stop_pressed() -> void:
	for game: RefCounted in _games.alive():
		game.dismiss()


func _on_sources_changed(_any: bool) -> void:
	_refreshed = true
