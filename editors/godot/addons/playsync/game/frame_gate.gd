extends RefCounted
## Counts a game's physics ticks, and freezes it between two of them.
##
## Freezing pauses the tree, so that the game's sockets are still served, and stops the clock,
## because scene tree timers run through a pause. The game gets its own values back afterwards.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Channel := preload("../channel.gd")

## Physics ticks that the game has run.
var frame: int = 0
var frozen: bool = false

var _tree: SceneTree
var _own_paused: bool = false
var _own_time_scale: float = 1.0


func _init(tree: SceneTree) -> void:
	_tree = tree


## Call at the start of a physics tick: lets it run, unless the game has reached `limit`.
func tick(limit: int) -> void:
	if frozen or _has_reached(limit):
		_freeze()
	else:
		frame += 1


## Call after a frame's physics. Godot reads the time scale once a frame, so a game that
## thawed in `tick` would run its first tick with a delta of zero.
func settle(limit: int) -> void:
	if _has_reached(limit):
		_freeze()
	elif frozen:
		frozen = false
		_tree.paused = _own_paused
		Engine.time_scale = _own_time_scale


func _has_reached(limit: int) -> bool:
	return limit != Channel.UNLIMITED and frame >= limit


## A pause menu runs on while the game is frozen. What it sets takes effect after the thaw.
func _freeze() -> void:
	if not frozen or not _tree.paused:
		_own_paused = _tree.paused
	if not frozen or Engine.time_scale != 0.0:
		_own_time_scale = Engine.time_scale
	frozen = true
	_tree.paused = true
	Engine.time_scale = 0.0
