extends Node
## Counts each way in which a game can notice its input.

## By action: the ticks and the frames that saw it go down, be down and go up, and its events.
var seen: Dictionary = {}
var space_ticks: int = 0
var lean: float = 0.0
var strength: float = 0.0
var typed: String = ""
var ticks: int = 0
## The tick on which `jump` last went down.
var jumped_at: int = 0


func _init() -> void:
	var space: InputEventKey = InputEventKey.new()
	space.physical_keycode = KEY_SPACE
	var stick: InputEventJoypadMotion = InputEventJoypadMotion.new()
	stick.axis_value = -1.0
	for action: StringName in [&"jump", &"left", &"unbound"]:
		InputMap.add_action(action)
	InputMap.action_add_event(&"jump", space)
	InputMap.action_add_event(&"left", stick)
	forget()


func forget() -> void:
	space_ticks = 0
	for action: String in ["jump", "left", "unbound"]:
		seen[action] = {"ticks": [0, 0, 0], "frames": [0, 0, 0], "events": [0, 0]}


func _physics_process(_delta: float) -> void:
	ticks += 1
	_poll("ticks")
	space_ticks += int(Input.is_key_pressed(KEY_SPACE))
	lean = Input.get_joy_axis(0, JOY_AXIS_LEFT_X)
	strength = Input.get_action_strength(&"left")
	if Input.is_action_just_pressed(&"jump"):
		jumped_at = ticks
	Playsync.watch("space", space_ticks)


func _process(_delta: float) -> void:
	_poll("frames")


func _input(event: InputEvent) -> void:
	for action: String in seen:
		seen[action].events[0] += int(event.is_action_pressed(action))
		seen[action].events[1] += int(event.is_action_released(action))


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed():
		typed += "[%s]" % event.as_text_keycode()


## How many frames see an action down depends on the machine, so only whether any did is kept.
func _poll(kind: String) -> void:
	for action: String in seen:
		var counts: Array = seen[action][kind]
		counts[0] += int(Input.is_action_just_pressed(action))
		counts[1] += int(Input.is_action_pressed(action) and (kind == "ticks" or counts[1] == 0))
		counts[2] += int(Input.is_action_just_released(action))
