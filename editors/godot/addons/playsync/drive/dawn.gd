extends SubViewportContainer
## Says when the engine takes the user's input, which is after a frame's sleep and before its ticks.
##
## Godot has no signal for that moment. So this leaves an event in its buffer, of the internal kind
## that it keeps from all scripts but the filter of a viewport container.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

signal came

## `InputEvent::DEVICE_ID_INTERNAL`.
const INTERNAL: int = -2

var _event: InputEventAction = InputEventAction.new()
var _armed_in: int = 0


func _init() -> void:
	_event.device = INTERNAL
	hide()


func _ready() -> void:
	set_process_input(true)


## Call once a frame, for the next.
func arm() -> void:
	_armed_in = Engine.get_process_frames()
	var accumulates: bool = Input.use_accumulated_input
	Input.use_accumulated_input = true
	Input.parse_input_event(_event)
	Input.use_accumulated_input = accumulates


func _propagate_input_event(event: InputEvent) -> bool:
	if event == _event:
		get_viewport().set_input_as_handled()
		# A game may flush the buffer itself.
		if Engine.get_process_frames() > _armed_in and not Engine.is_in_physics_frame():
			came.emit()
	return false
