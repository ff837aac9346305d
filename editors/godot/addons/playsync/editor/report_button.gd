@tool
extends Button
## The dock's button that shows the latest play's report in the browser.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Home := preload("../shared/home.gd")

const NO_PROGRAM: String = "playsync was not found; install it, or run it once from a terminal"
const OUTPUT_BYTES: int = 4096

## The `pid`, `stdio` and `stderr` of the command that writes the report, while it runs.
var _command: Dictionary = {}


func _init() -> void:
	text = "Report"
	size_flags_vertical = SIZE_SHRINK_CENTER
	tooltip_text = "Show what happened in the latest play, in the browser."


func _pressed() -> void:
	var program: String = Home.find_program()
	if program:
		_command = OS.execute_with_pipe(program, ["report", "--open", "--home", Home.path()], false)
	disabled = not _command.is_empty()
	if not disabled:
		_complain(NO_PROGRAM)


func _process(_delta: float) -> void:
	if _command.is_empty() or OS.is_process_running(_command.pid):
		return
	if OS.get_process_exit_code(_command.pid) != 0:
		_complain(_command.stderr.get_buffer(OUTPUT_BYTES).get_string_from_utf8().strip_edges())
	_command = {}
	disabled = false


func _complain(why: String) -> void:
	EditorInterface.get_editor_toaster().push_toast(why, EditorToaster.SEVERITY_WARNING)
