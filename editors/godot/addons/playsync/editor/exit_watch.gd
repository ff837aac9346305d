@tool
extends RefCounted
## Learns the exit status of a game that is not the editor's child, from `playsync exit-status`.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Home := preload("../shared/home.gd")

const STATUS_BYTES: int = 16

## As `OS.get_process_exit_code` gives it. Null until it is known, which it may never be.
var status: Variant = null

var _helper: Dictionary = {}


func _init(pid: int) -> void:
	var program: String = Home.find_program()
	if program:
		_helper = OS.execute_with_pipe(program, ["exit-status", str(pid)])


## Whether there is no more to learn. Asking is also what removes the helper from the process table.
func is_over() -> bool:
	if _helper and not OS.is_process_running(_helper.pid):
		var text: String = _helper.stdio.get_buffer(STATUS_BYTES).get_string_from_ascii()
		if text.strip_edges().is_valid_int():
			status = text.to_int()
		_helper = {}
	return _helper.is_empty()
