extends RefCounted
## Carries out the node's `drive` requests in a game. It is loaded by the first of them.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The node wants the pointer's motion and secret text too, or no longer.
signal mirrored(is_on: bool)

const Channel := preload("../channel.gd")
const Encoder := preload("../game/encoder.gd")
const Fields := preload("../shared/fields.gd")
const Outcome := preload("outcome.gd")

## The node takes lines of 1 MiB.
const ANSWER_BYTES: int = 1_000_000
const CANDIDATES_MS: int = 1000
const IS_PAUSED: String = "the game is paused, so no frame passes; step or resume it"
const IS_FULL: String = "too much input waits for the game's next tick; step or resume it"

var _link: RefCounted
## What reads the requests that have just come.
var _source: RefCounted
var _agent: Node
var _gate: RefCounted
var _tree: SceneTree = Engine.get_main_loop()
var _encoder: RefCounted = Encoder.new()
## Each part is compiled when it is first needed, so that no request holds a frame up for them all.
var _scripts: Dictionary = {}
var _schedule: RefCounted
var _dawn: Node
var _gestures: RefCounted
var _pictures: RefCounted
## By request: what its answer has so far, while its input is on the way.
var _unanswered: Dictionary = {}
## By request: the tick that it waits for.
var _waits: Dictionary = {}
## By missing target: what it could have meant a moment ago.
var _candidates: Dictionary = {}
var _candidates_stale_ms: int = 0
var _order: int = 0
var _is_suspended: bool = false
var _has_lost_focus: bool = false
var _had_node: bool = true


func _init(link: RefCounted, agent: Node) -> void:
	_link = link
	_agent = agent
	_gate = agent.gate
	_tree.physics_frame.connect(_on_physics_frame)
	_tree.root.focus_exited.connect(_on_focus_exited)
	_source = link if link.has_method(&"hear") else _part("express").new(link)


## Call before each frame's `_process`, when the gate has settled.
func on_frame(is_suspended: bool) -> void:
	_is_suspended = is_suspended
	_source.hear()
	if _had_node and not _link.has_node:
		_abandon()
	_had_node = _link.has_node
	while _link.drives:
		_take_request()
	if _schedule:
		_restore()
		if _runs_on():
			_schedule.advance(_schedule.Moment.FRAME)
			_dawn.arm()
	_answer_waiting()


func _part(name: String) -> GDScript:
	if not _scripts.has(name):
		_scripts[name] = load("res://addons/playsync/drive/%s.gd" % name)
	return _scripts[name]


## Whether the next tick will run.
func _runs_on() -> bool:
	return not (_gate.frozen or _is_suspended or _link.told_to_halt or _is_at_limit())


func _is_at_limit() -> bool:
	return _link.limit != Channel.UNLIMITED and _gate.frame >= _link.limit


## An editor's requests have their order, and may come twice; see `express.gd`.
func _is_repeat(request: Array) -> bool:
	return request.size() > 2 and request[2] <= _order


func _take_request() -> void:
	var request: Array = _link.drives.pop_front()
	if _is_repeat(request):
		return
	_order = request[2] if request.size() > 2 else 0
	var outcome: Variant = _carry_out(request[0], request[1])
	if outcome != null:
		_answer(request[0], outcome)


## Returns the outcome, or null if that comes later.
func _carry_out(request: Variant, params: Dictionary) -> Variant:
	var outcome: Variant = {}
	match Fields.text(params, "do"):
		"hold", "press", "release", "click", "type", "point":
			outcome = _give_input(request, params)
		"wait":
			if not Fields.flag(params, "dry"):
				_waits[request] = _gate.frame + Fields.number(params, "frames", 1)
				outcome = null
		"get":
			outcome = _part("reader").read(Fields.text(params, "what"), _agent.recorder.watched())
		"replicated":
			outcome = _part("reader").replicated()
		"tree":
			outcome = _list_tree(Fields.text(params, "target"), Fields.flag(params, "dry"))
		"texts":
			outcome = _part("outline").texts()
		"actions":
			outcome = _part("events").list_actions()
		"call":
			outcome = _part("caller").prepare(params)
			if outcome.has("call") and not Fields.flag(params, "dry"):
				_call.call(request, outcome.call, outcome.secret)
				outcome = null
		"shot":
			_pictures = _pictures if _pictures else _part("pictures").new()
			outcome = _pictures.take(params, _tree.root)
		"mirror":
			if not Fields.flag(params, "dry"):
				mirrored.emit(Fields.flag(params, "on"))
		var unknown:
			outcome = Outcome.error("this addon cannot %s; run `playsync install`" % unknown)
	return outcome


func _list_tree(target: String, is_dry: bool) -> Dictionary:
	var found: Dictionary = _part("reader").find(target, "") if target else {"node": _tree.root}
	if Outcome.has_failed(found):
		return found
	return _part("outline").new().tree(found.node, is_dry)


## A method that awaits something is answered when it has returned.
func _call(request: Variant, method: Callable, is_secret: bool) -> void:
	var result: Variant = await method.call()
	_answer(request, _part("reader").plain(result, "its result").merged({"secret": is_secret}))


func _give_input(request: Variant, params: Dictionary) -> Variant:
	if _schedule == null:
		_schedule = _part("schedule").new(_gate, _tree.root)
		_schedule.finished.connect(_on_finished)
		_dawn = _part("dawn").new()
		_dawn.came.connect(_on_dawn)
		_agent.add_child(_dawn)
	var act: String = params["do"]
	if _schedule.is_full() and act != "release":
		return Outcome.error(IS_FULL)
	var outcome: Dictionary
	if act in ["hold", "press", "release"]:
		outcome = _hold_or_release(act, params, request)
	else:
		_gestures = _gestures if _gestures else _part("gestures").new(_schedule, _gate, _tree.root)
		outcome = _gestures.call(act, params, request)
	if Outcome.has_failed(outcome) or Fields.flag(params, "dry") or act in ["hold", "release"]:
		return outcome
	_unanswered[request] = outcome
	return null


func _hold_or_release(act: String, params: Dictionary, request: Variant) -> Dictionary:
	var input: Dictionary = Fields.object(params, "input")
	var is_all: bool = act == "release" and input.is_empty()
	var outcome: Dictionary = {} if is_all else _part("events").of(input)
	if Outcome.has_failed(outcome) or Fields.flag(params, "dry"):
		return outcome
	var lane: String = "%s:%s" % [Fields.text(input, "kind"), Fields.text(input, "name")]
	lane = lane if lane.begins_with("action:") else lane.to_lower()
	if is_all:
		_schedule.release_all()
	elif act == "release":
		_schedule.release(lane)
	else:
		var ticks: int = maxi(Fields.number(params, "frames", 1), 1) if act == "press" else 0
		_schedule.hold(lane, outcome.events, ticks, request)
	return {}


func _answer_waiting() -> void:
	var is_paused: bool = (_gate.frozen and _is_at_limit()) or _is_suspended
	for request: Variant in _waits.keys():
		var is_over: bool = _gate.frame >= _waits[request]
		if is_over or is_paused:
			_waits.erase(request)
			_answer(request, {} if is_over else Outcome.error(IS_PAUSED))
	if is_paused:
		for request: Variant in _unanswered.keys():
			_on_finished(request, {})


func _on_finished(request: Variant, outcome: Dictionary) -> void:
	if _unanswered.has(request):
		outcome = outcome.merged(_unanswered[request])
		_unanswered.erase(request)
		_answer(request, outcome)


func _answer(request: Variant, outcome: Dictionary) -> void:
	if outcome.has("sought"):
		outcome.miss.candidates = _candidates_for(outcome.sought)
	var result: Dictionary = {"frame": _gate.frame}
	for key: String in ["value", "secret", "miss"]:
		if outcome.has(key):
			result[key] = outcome[key]
	var json: String = _encoder.escaped(JSON.stringify(result, "", false, true))
	if json.to_utf8_buffer().size() > ANSWER_BYTES:
		outcome = Outcome.error("the answer is over 1 MB; ask for a part of it")
	var error: String = outcome.get("error", "")
	_link.send(Channel.DRIVEN, [request, "" if error else json, error])


## In a large game, listing them takes several frames' time, and the node asks again and again.
func _candidates_for(target: String) -> Array:
	if Time.get_ticks_msec() >= _candidates_stale_ms:
		_candidates_stale_ms = Time.get_ticks_msec() + CANDIDATES_MS
		_candidates.clear()
	if not _candidates.has(target):
		_candidates[target] = _part("targets").candidates_for(target)
	return _candidates[target]


func _abandon() -> void:
	_unanswered.clear()
	_waits.clear()
	mirrored.emit(false)
	if _schedule:
		_schedule.abandon()


func _restore() -> void:
	_schedule.holds.restore()
	if _has_lost_focus:
		_has_lost_focus = false
		_schedule.holds.restore_mouse()


func _on_focus_exited() -> void:
	# It also loses the focus to a dialog that it embeds, which releases nothing.
	_has_lost_focus = _has_lost_focus or not DisplayServer.window_is_focused()


func _on_physics_frame() -> void:
	if _schedule and not _schedule.is_idle() and not _gate.frozen and not _is_suspended:
		_restore()
		_on_tick_end.call_deferred()


func _on_tick_end() -> void:
	_schedule.advance(_schedule.Moment.TICK_END if _runs_on() else _schedule.Moment.LAST_TICK_END)


func _can_be_at_dawn(request: Array) -> bool:
	return _is_repeat(request) or request[1].get("do") in ["hold", "press", "release"]


## Input that has come during the frame's sleep can still reach the tick that follows it.
func _on_dawn() -> void:
	_source.hear()
	if not _runs_on() or _link.limit != Channel.UNLIMITED:
		return
	while _link.drives and _can_be_at_dawn(_link.drives[0]):
		_take_request()
	_schedule.advance(_schedule.Moment.DAWN)
