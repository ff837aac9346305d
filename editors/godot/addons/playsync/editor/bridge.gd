@tool
extends RefCounted
## Joins the editor to its node: carries out requests, and reports what happens.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Client := preload("../shared/client.gd")
const Desk := preload("../drive/bridge/desk.gd")
const Fields := preload("../shared/fields.gd")
const Findings := preload("../shared/findings.gd")
const Games := preload("games.gd")
const GameTab := preload("game_tab.gd")
const Leaks := preload("../shared/leaks.gd")
const Playback := preload("playback.gd")
const Preferences := preload("preferences.gd")
const Profile := preload("profile.gd")
const Run := preload("run.gd")
const RunInstances := preload("run_instances.gd")
const ServerWait := preload("server_wait.gd")
const Setup := preload("setup.gd")
const Workspace := preload("workspace.gd")

const REPORT_EVERY_MS: int = 100
const QUIT_AFTER_MS: int = 500

var client: RefCounted = Client.new()
var preferences: RefCounted = Preferences.new()
var games: EditorDebuggerPlugin = Games.new(client)
var run: RefCounted = Run.new(games)
var playback: RefCounted = Playback.new(games, run, ServerWait.new(client))
## The scene that the user chose for the latest run in place of the main one, or "".
var chosen_scene: String = ""
var setup: RefCounted = Setup.new(client, preferences)
var workspace: RefCounted

var _findings: RefCounted
## The latest request to play.
var _play: Dictionary = {}
var _controls: RegEx = RegEx.create_from_string(r"[\x01-\x1f\x7f-\x9f]")
var _profile: Dictionary = {}
var _reported: Dictionary = {}
var _report_due_ms: int = 0
## The leaks of the last run, for a node that was not there to hear of them.
var _leaks: Variant = null
## The run of a node that has heard of them, and would count a repeat as another play.
var _leaks_told_to: String = ""
var _quitting: bool = false
var _quit_at_ms: int = 0


func _init(undo: EditorUndoRedoManager) -> void:
	workspace = Workspace.new(undo)
	# The engine outlives this addon, which can be switched off and on.
	Engine.set_meta("playsync_findings", Engine.get_meta("playsync_findings", {}))
	_findings = Findings.new(client, Engine.get_meta("playsync_findings"))
	client.starts_node = preferences.stored("start_node")
	client.hello_needed.connect(_say_hello)
	client.attached.connect(_on_attached)
	client.requested.connect(_on_request)
	client.noticed.connect(_on_notice)
	setup.offered.connect(_on_offered)
	preferences.changed.connect(_on_preferences_changed)
	games.added.connect(_on_game_added)
	run.began.connect(_findings.begin_play)
	run.killed.connect(_on_killed)
	run.finished.connect(_on_run_finished)
	playback.state_changed.connect(_report_state)
	playback.stepped.connect(_on_stepped)


func poll() -> void:
	# Before, so that a request meets the true state, and after, so that it shows at once.
	playback.poll()
	client.poll()
	if run.phase == Run.Phase.HALTED and (run.is_late() or not client.is_attached):
		run.stop(false, _stops_gently())
	playback.poll()
	_findings.poll()
	setup.poll()
	var now: int = Time.get_ticks_msec()
	if client.is_attached and now >= _report_due_ms:
		_report_due_ms = now + REPORT_EVERY_MS
		if _state() != _reported:
			_report_state(false)
		if Profile.of(preferences) != _profile:
			_say_hello()
	if _quit_at_ms != 0 and now >= _quit_at_ms:
		_quit_at_ms = 0
		# Godot would leave the game running.
		EditorInterface.stop_playing_scene()
		workspace.close()


## The user's Stop. The game ends when the node says that the others stand still too.
## Without a node it is killed, as Godot does.
func stop() -> void:
	if run.phase >= Run.Phase.HALTING:
		run.hurry(_stops_gently())
	elif not client.is_attached:
		run.abort(true)
	elif preferences.is_solo():
		run.stop(true, _stops_gently())
	else:
		run.halt(true)


func measures_leaks() -> bool:
	return client.is_attached and preferences.stored("measure_leaks")


## Call when the editor is about to launch a game. Returns what that game is to know.
func on_build() -> Dictionary:
	var follows: bool = run.phase == Run.Phase.LAUNCHING
	if not follows:
		setup.catch_up()
	var identity: Dictionary = setup.identity(_play if follows else {})
	identity.instances = RunInstances.count()
	identity.players = maxi(identity.players, identity.instances)
	identity.has_node = client.is_attached
	identity.measures_leaks = measures_leaks()
	playback.is_server = identity.role.to_lower() == "server"
	# A game that follows a play is not launched until the servers are ready.
	identity.knocks = client.is_attached and not follows and not playback.is_server
	run.on_build()
	# Players start when the node hears of this run, and the editor's next frame may be slow.
	playback.poll.call_deferred()
	return identity


## Call when there is no node.
func why_alone() -> String:
	var problem: String = client.problem()
	return "This editor plays alone: %s." % (problem if problem else "run `playsync` to join")


func shut_down() -> void:
	for game: RefCounted in games.all():
		game.process.stop_waiting()
	if playback.is_frozen():
		playback.resume(false)
	client.starts_node = false
	client.bye("quit")


func _on_request(id: Variant, method: String, params: Dictionary) -> void:
	var refusal: String = ""
	match method:
		"play":
			_play = params
			var hold: bool = Fields.flag(params, "hold")
			refusal = "the editor is quitting" if _quitting else playback.play(hold, setup.scene())
		"pause":
			refusal = playback.pause(Fields.number(params, "frame", 0), false)
		"resume":
			refusal = playback.resume(false)
		"step":
			var frames: int = Fields.number(params, "frames", 1)
			refusal = playback.step(frames, Fields.number(params, "to", -1), false)
		"halt":
			run.halt(false)
		"stop":
			run.stop(false, _stops_gently())
		"quit":
			refusal = _quit(Fields.flag(params, "save"))
		"drive":
			_drive(id, params)
			return
		"ping":
			pass
		_:
			client.refuse_method(id, method)
			return
	client.reply(id, refusal)


func _drive(id: Variant, params: Dictionary) -> void:
	var number: int = Fields.number(params, "game", 1)
	for game: RefCounted in games.alive():
		if maxi(game.instance, 1) == number and game.has_agent:
			game.drive(id, params)
			return
	if games.any(&"in_debugger"):
		client.reply(id, Desk.HELD)
	elif run.phase == Run.Phase.RUNNING and not games.any(&"has_agent"):
		client.reply(id, Playback.NO_AGENT)
	else:
		client.reply_json(id, Desk.LOADING)


func _stops_gently() -> bool:
	return measures_leaks() or games.any(&"needs_shutdown")


func _quit(save: bool) -> String:
	if _quitting:
		return ""
	if save:
		run.abort(false)
		var refusal: String = workspace.save()
		if refusal:
			return refusal
	_quitting = true
	_quit_at_ms = Time.get_ticks_msec() + QUIT_AFTER_MS
	return ""


func _say_hello() -> void:
	_profile = Profile.of(preferences)
	_reported = _state()
	var params: Dictionary = _profile.duplicate()
	params.merge(_reported)
	client.hello(params)


func _state() -> Dictionary:
	var state: Dictionary = workspace.facts()
	state.state = playback.state
	if playback.state != "editing":
		state.frame = playback.shown_frame
	if playback.state != "editing" and chosen_scene:
		state.chosen_scene = chosen_scene
	if playback.reason:
		state.reason = playback.reason
	if playback.state == "editing" and run.ended:
		state.ended = run.ended
	if _findings.play() > 0:
		state.play = _findings.play()
	return state


func _report_state(user: bool) -> void:
	if not client.is_attached:
		return
	_findings.flush()
	_reported = _state()
	_report_due_ms = Time.get_ticks_msec() + REPORT_EVERY_MS
	var state: Dictionary = _reported.duplicate()
	if user and not _quitting and not preferences.is_solo():
		state.by = "user"
	client.notify("state", state)


func _report_leaks() -> void:
	_leaks_told_to = client.node_run()
	client.notify("report", {"leaks": _leaks})


func _on_attached() -> void:
	if _leaks != null and playback.state == "editing" and _leaks_told_to != client.node_run():
		_report_leaks()


func _on_notice(text: String) -> void:
	print("playsync: ", _controls.sub(text, " ", true))


func _on_offered(machine: String) -> void:
	_on_notice("%s is playing. To follow it, answer in the Playsync dock." % machine)


func _on_killed(why: String) -> void:
	print("playsync: ", why)


func _on_run_finished(leaks: Variant) -> void:
	_leaks = leaks if measures_leaks() else null
	if _leaks == null:
		return
	_report_leaks()
	if leaks:
		push_warning("playsync: this run leaked. %s" % Leaks.describe(leaks))


func _on_stepped(frames: int) -> void:
	if not preferences.is_solo():
		client.ask("lead", "lead", {"action": "step", "frames": frames, "stepped": true})


func _on_preferences_changed() -> void:
	client.starts_node = preferences.stored("start_node")
	if Profile.of(preferences) != _profile:
		client.bye("reload")


func _on_game_added(game: RefCounted) -> void:
	game.logged.connect(client.log_line)
	game.error_found.connect(_findings.add_error)
	game.tile_wanted.connect(GameTab.place)
	game.stop_wanted.connect(stop, CONNECT_DEFERRED)
	game.judged.connect(_findings.add_verdict)
