@tool
extends Node
## The game of drive.py: counts its input, dates its ticks, and times the addon's part of a frame.
##
## It is an autoload, so that in the editor it can make that sleep as one in the background does.

const BACKGROUND_SLEEP_USEC: int = 100_000
const FOREGROUND_SLEEP_USEC: int = 6900
const TIMED_FRAMES: int = 300

var jumps: int = 0
var clicks: int = 0

## When each tick began, in seconds of the system's clock.
var _tick_times: PackedFloat64Array = []
var _jump_tick: int = 0
var _began_usec: int = 0
var _spent_usec: Array[int] = []


## The addon connects to this signal in its `_ready`, and so between these two.
func _init() -> void:
	Engine.get_main_loop().process_frame.connect(_before_addon)


func _ready() -> void:
	if Engine.is_editor_hint():
		return
	InputMap.add_action(&"jump")
	var button: Button = Button.new()
	button.name = "Go"
	button.size = Vector2(40, 40)
	button.pressed.connect(func() -> void: clicks += 1)
	add_child(button)
	await get_tree().process_frame
	get_tree().process_frame.connect(_after_addon)
	if not has_node("/root/Playsync"):
		return
	print("unused: %.3f %.3f" % [await _time_unused_part(), await time_addon()])


func _physics_process(_delta: float) -> void:
	if Engine.is_editor_hint():
		if OS.low_processor_usage_mode_sleep_usec == FOREGROUND_SLEEP_USEC:
			OS.low_processor_usage_mode_sleep_usec = BACKGROUND_SLEEP_USEC
		return
	_tick_times.append(Time.get_unix_time_from_system())
	if Input.is_action_just_pressed(&"jump"):
		jumps += 1
		_jump_tick = _tick_times.size()


## 1 if the first tick after `time` saw the latest jump.
func ticks_until_jump(time: float) -> int:
	return _jump_tick - _tick_times.bsearch(time)


func await_tick() -> void:
	await get_tree().physics_frame
	await get_tree().process_frame


func limit_frames(a_second: int) -> void:
	Engine.max_fps = a_second


## The median of the next frames, in milliseconds.
func time_addon() -> float:
	_spent_usec.clear()
	while _spent_usec.size() < TIMED_FRAMES:
		await get_tree().process_frame
	_spent_usec.sort()
	return _spent_usec[TIMED_FRAMES >> 1] / 1000.0


## All that the addon's frame has for driving, until the game is driven, is this one test.
func _time_unused_part() -> float:
	var agent: Node = get_node("/root/Playsync")._agent
	var spent_usec: Array[int] = []
	while spent_usec.size() < TIMED_FRAMES:
		await get_tree().process_frame
		var began: int = Time.get_ticks_usec()
		assert(not (agent._driver or agent._link.drives))
		spent_usec.append(Time.get_ticks_usec() - began)
	spent_usec.sort()
	return spent_usec[TIMED_FRAMES >> 1] / 1000.0


func _before_addon() -> void:
	_began_usec = Time.get_ticks_usec()


func _after_addon() -> void:
	if _spent_usec.size() < TIMED_FRAMES:
		_spent_usec.append(Time.get_ticks_usec() - _began_usec)
