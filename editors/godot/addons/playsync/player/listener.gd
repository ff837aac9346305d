extends Logger
## Hears the engine's errors on any thread, and keeps them for the main one.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fault := preload("../shared/fault.gd")

## Different errors of a kind, and lines of `printerr`, that are kept between two frames. Any more
## are counted.
const MOST_WAITING: int = 1024

var _mutex: Mutex = Mutex.new()
## By kind, and then by what it says: each error and how often it happened.
var _errors: Dictionary = {}
var _lines: PackedStringArray = []


func pass_to(diagnostics: RefCounted) -> void:
	if _errors.is_empty() and _lines.is_empty():
		return
	_mutex.lock()
	var errors: Dictionary = _errors
	var lines: PackedStringArray = _lines
	_errors = {}
	_lines = []
	_mutex.unlock()
	for line: String in lines:
		diagnostics.read_output(line, true)
	for of_a_kind: Dictionary in errors.values():
		for entry: Array in of_a_kind.values():
			diagnostics.report(entry[0], entry[1])


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	script_backtraces: Array[ScriptBacktrace]
) -> void:
	# A player can outlast the debugger of its editor, and Godot then logs this at each breakpoint.
	if error_type == ERROR_TYPE_WARNING or rationale.begins_with("Script Debugger failed to"):
		return
	var frames: Array[Dictionary] = []
	for trace: ScriptBacktrace in script_backtraces:
		for level: int in mini(trace.get_frame_count(), Fault.MOST_FRAMES):
			var source: String = trace.get_frame_file(level)
			frames.append(
				Fault.frame(source, trace.get_frame_line(level), trace.get_frame_function(level))
			)
	_keep(Fault.of(Fault.frame(file, line, function), code, rationale, frames))


func _log_message(message: String, error: bool) -> void:
	if not error:
		return
	_mutex.lock()
	if _lines.size() < MOST_WAITING:
		_lines.append(message.trim_suffix("\n"))
	else:
		_keep(Fault.further("logged"))
	_mutex.unlock()


func _keep(error: Dictionary) -> void:
	var key: String = Fault.describe(error)
	_mutex.lock()
	var kept: Dictionary = _errors.get_or_add(error.kind, {})
	if not kept.has(key) and kept.size() >= MOST_WAITING:
		error = Fault.further(error.kind)
		key = error.text
	# One overflow is heard as a thousand.
	if not kept.has(key) or error.text != Fault.OVERFLOW:
		kept.get_or_add(key, [error, 0])[1] += 1
	_mutex.unlock()
