extends RefCounted
## Counts a game's physics ticks, and freezes it between two of them.
##
## Freezing pauses the tree, so that the game's sockets are still served, and stops the clock,
## because scene tree timers run through a pause. The game gets its own values back afterwards.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## These three are the autoload's signals.
signal paused
signal stepped
signal resumed(seconds: float)

const Channel := preload("../channel.gd")

## Physics ticks that the game has run.
var frame: int = 0
var frozen: bool = false
## It does not freeze before this tick, for which the game has been given input.
var owed: int = 0

var _tree: SceneTree
var _own_paused: bool = false
var _own_time_scale: float = 1.0
## Whether `paused` has been emitted, and `resumed` has not. That spans a pause's steps.
var _is_paused: bool = false
var _was_held: bool = false
## When the game last ran freely.
var _ran_at_usec: int = Time.get_ticks_usec()


func _init(tree: SceneTree) -> void:
	_tree = tree


## Call at the start of a physics tick: lets it run, unless the game has reached `limit`.
func tick(limit: int, is_step: bool) -> void:
	if frozen or _has_reached(limit):
		_freeze()
		return
	frame += 1
	_run_on(is_step)
	if is_step:
		stepped.emit()


## Call after a frame's physics. Godot reads the time scale once a frame, so a game that
## thawed in `tick` would run its first tick with a delta of zero.
func settle(limit: int, is_step: bool) -> void:
	if _has_reached(limit):
		_freeze()
		return
	if frozen:
		frozen = false
		_tree.paused = _own_paused
		Engine.time_scale = _own_time_scale
	_run_on(is_step)


## Call when the debugger holds the game. No script can be told of that until it is over.
func on_held() -> void:
	_was_held = true


## Tells the game that it is paused, unless it knows.
func announce_pause() -> void:
	if not _is_paused:
		_is_paused = true
		if not _was_held:
			_ran_at_usec = Time.get_ticks_usec()
		paused.emit()
	_was_held = false


func _run_on(is_step: bool) -> void:
	if is_step or _was_held:
		announce_pause()
	if is_step:
		return
	var seconds: float = (Time.get_ticks_usec() - _ran_at_usec) / 1e6
	_ran_at_usec = Time.get_ticks_usec()
	if _is_paused:
		_is_paused = false
		resumed.emit(seconds)


func _has_reached(limit: int) -> bool:
	return limit != Channel.UNLIMITED and frame >= maxi(limit, owed)


## A pause menu runs on while the game is frozen. What it sets takes effect after the thaw.
func _freeze() -> void:
	announce_pause()
	if not frozen or not _tree.paused:
		_own_paused = _tree.paused
	if not frozen or Engine.time_scale != 0.0:
		_own_time_scale = Engine.time_scale
	frozen = true
	_tree.paused = true
	Engine.time_scale = 0.0
