extends RefCounted
## Keeps input in order, and gives it to the game when both a tick and a frame will see it.
##
## Godot dates a press to the present frame and to the next tick. So input is given before a frame's
## `_process`, at the end of a tick, or when the user's is, and never in a pause.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## A request is done. `outcome` is empty, or has a miss or an error.
signal finished(request: Variant, outcome: Dictionary)

enum Moment { FRAME, TICK_END, LAST_TICK_END, DAWN }

const Holds := preload("holds.gd")
const Sender := preload("sender.gd")

## The lane of an act that all later ones wait for.
const ALL: String = ""
const MOST_ACTS: int = 1024

var sender: RefCounted
var holds: RefCounted

var _gate: RefCounted
## Each has a `step`, which takes the act and returns whether it is done, and a `lane`, in which it
## keeps its order. It may have a `request`, an `outcome`, and a moment besides FRAME as `also_at`.
var _acts: Array[Dictionary] = []


func _init(gate: RefCounted, root: Window) -> void:
	_gate = gate
	sender = Sender.new(root)
	holds = Holds.new(gate, sender)
	holds.ended.connect(_on_hold_ended)


func is_full() -> bool:
	return _acts.size() >= MOST_ACTS


func is_idle() -> bool:
	return _acts.is_empty() and holds.inputs().is_empty()


func add(act: Dictionary) -> void:
	act.was_paused = _gate.frozen
	_acts.append(act)


## Holds `input` for so many ticks, or for 0 until it is released.
func hold(input: String, events: Array, ticks: int, request: Variant) -> void:
	var act: Dictionary = {"step": _hold, "lane": input, "events": events, "ticks": ticks}
	act.holder = request
	# All ticks of a shorter press might come before the next frame's `_process`.
	if ticks == 0 or ticks > Engine.max_physics_steps_per_frame:
		act.also_at = Moment.DAWN
	add(act)


func release(input: String) -> void:
	add({"step": _release, "lane": input, "also_at": Moment.DAWN})


func release_all() -> void:
	var inputs: Array = holds.inputs()
	for act: Dictionary in _acts:
		if act.lane != ALL and not act.lane in inputs:
			inputs.append(act.lane)
	for input: String in inputs:
		release(input)


func abandon() -> void:
	_acts.clear()
	release_all()


## Whether `input` can be pressed anew for `act`. A tick is to see a release, unless it is stepped.
func is_free(input: String, act: Dictionary) -> bool:
	return not holds.is_ending(input) and (act.was_paused or not holds.is_just_released(input))


## Call only if the game is not frozen. After LAST_TICK_END it will be.
func advance(moment: int) -> void:
	sender.is_buffering = moment == Moment.DAWN
	var is_last: bool = moment == Moment.LAST_TICK_END
	var clicks: bool = is_last or moment == Moment.FRAME
	var has_acted: bool = holds.release_due(clicks, not is_last)
	if moment != Moment.TICK_END and _run_acts(moment):
		has_acted = true
		holds.release_due(clicks, not is_last)
	sender.is_buffering = false
	if has_acted and not is_last:
		_gate.owed = _gate.frame + 1


func _run_acts(moment: int) -> bool:
	var has_acted: bool = false
	var blocked: Array[String] = []
	var index: int = 0
	while index < _acts.size() and not ALL in blocked:
		var act: Dictionary = _acts[index]
		var is_its_moment: bool = moment == Moment.FRAME or moment == act.get("also_at")
		var has_turn: bool = is_its_moment and not act.lane in blocked
		has_acted = has_acted or has_turn
		if has_turn and act.step.call(act):
			_acts.remove_at(index)
			finished.emit(act.get("request"), act.get("outcome", {}))
		else:
			blocked.append(act.lane)
			index += 1
	return has_acted


func _hold(act: Dictionary) -> bool:
	if not is_free(act.lane, act):
		return false
	holds.begin(act.lane, act.events, act.ticks, {"request": act.holder})
	return true


func _release(act: Dictionary) -> bool:
	holds.end(act.lane)
	return true


func _on_hold_ended(request: Variant) -> void:
	finished.emit(request, {})
