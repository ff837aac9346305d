@tool
extends RefCounted
## Reads a game's output, its errors and why it is halted: from the messages of Godot's debugger,
## or from a player's own logger.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

signal logged(level: String, text: String)
## `error` is one of `fault.gd`, and has happened `count` more times.
signal error_found(error: Dictionary, count: int)

const Fault := preload("fault.gd")

const CRASHED: String = "the game crashed"
const STDERR: int = 1
## Godot sends these as errors when it drops messages. They are no fault of the game's.
const OVERFLOWS: PackedStringArray = ["TOO_MANY_ERRORS", "TOO_MANY_WARNINGS", "TOO_MANY_MESSAGES"]
const OUTPUT_OVERFLOW: String = "[output overflow, print less text!]"

## Where and why the debugger holds the game. Empty for the Pause button.
var halt_reason: String = ""
## The same, if that is a script error.
var halt_error: String = ""
## Whether the debugger holds it in the middle of a script.
var in_script: bool = false
## Whether it has halted, and has yet to say where.
var awaits_stack: bool = false
## Whether it has halted on a full stack, where any further call would halt it again.
var is_overflowed: bool = false
var first_error: String = ""

var _is_halted: bool = false
var _halt_text: String = ""
var _halt_is_error: bool = false
## The text of the last halt's error, which Godot also sends as a message.
var _duplicate: String = ""
## The engine's reason for the crash that is about to come.
var _fatal: String = ""


func read(message: String, data: Array) -> void:
	match [message, data]:
		["debug_enter", [var can_continue, var text, var has_stack, ..]]:
			_on_halt(text, not can_continue, has_stack)
		["stack_dump", _] when awaits_stack:
			_on_halt_located(_frames(data.slice(1), 1, 2))
		["output", [var texts, var types]]:
			for i: int in texts.size():
				read_output(texts[i], types[i] == STDERR)
		["error", [_, _, _, _, var file, var function, var line, var code, var text, _, _, ..]]:
			var origin: Dictionary = Fault.frame(file, line, function)
			var error: Dictionary = Fault.of(origin, code, text, _frames(data.slice(11), 2, 1))
			_on_error(error, data[9] or code in OVERFLOWS)


func read_output(text: String, is_stderr: bool) -> void:
	var level: String = "info"
	if is_stderr:
		level = "warning" if text == OUTPUT_OVERFLOW else "error"
	for line: String in text.split("\n"):
		logged.emit(level, line)


## An error counts even if the game is gone before it has said where that was.
func on_ended() -> void:
	if awaits_stack:
		_on_halt_located([])


func on_continued() -> void:
	on_ended()
	_is_halted = false
	is_overflowed = false
	halt_reason = ""
	halt_error = ""


## A `crash` is the engine's last word, and goes into the report of that crash.
func report(error: Dictionary, count: int) -> void:
	if error.kind == "crash":
		_fatal = error.text
	elif error.kind == "logged" and error.get("file", "").begins_with(Fault.ADDON):
		logged.emit("warning", Fault.describe(error))
	else:
		if first_error.is_empty():
			first_error = Fault.describe(error)
		error_found.emit(error, count)


## `stack` is the script's at the time, as from `get_stack`.
func report_crash(text: String, stack: Array) -> void:
	error_found.emit(Fault.in_frames("crash", text + (": " + _fatal if _fatal else ""), stack), 1)


## The debugger shows one thread at a time, and asks for the stack of that one only.
func _on_halt(text: String, is_error: bool, has_stack: bool) -> void:
	if _is_halted:
		return
	_is_halted = true
	# Godot offers to continue from an overflow, as from a breakpoint.
	is_overflowed = text.begins_with("Stack overflow")
	_halt_text = text.replace("Parser Error: ", "Parse Error: ")
	_halt_is_error = is_error or is_overflowed
	_duplicate = _halt_text if is_error else ""
	in_script = has_stack or is_error
	awaits_stack = true
	if not has_stack:
		_on_halt_located([])


## A halt's own message cannot be relied on: it is late for a parse error, and lost in a flood.
func _on_halt_located(frames: Array) -> void:
	awaits_stack = false
	var error: Dictionary = Fault.in_frames("script", _halt_text, frames)
	halt_reason = Fault.describe(error) if _halt_text and in_script else ""
	if _halt_is_error:
		halt_error = halt_reason
		report(error, 1)


func _on_error(error: Dictionary, is_warning: bool) -> void:
	if is_warning:
		logged.emit("warning", Fault.describe(error))
	elif error.kind == "script" and error.text == _duplicate:
		_duplicate = ""
	else:
		report(error, 1)


## The debugger sends three items for each frame: the file, and the other two at these places.
func _frames(items: Array, line: int, function: int) -> Array:
	var frames: Array = []
	for at: int in range(0, items.size() - 2, 3):
		frames.append(Fault.frame(items[at], items[at + line], items[at + function]))
	return frames
