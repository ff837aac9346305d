@tool
extends RefCounted
## Turns an error as Godot tells it into one as the node takes it, on any thread.
##
## An error has a `kind` and a `text`, and a `file`, a `line` and a `stack` if they are known.
## A frame has a `source`, a `line` and a `function`, as from `get_stack`.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const ADDON: String = "res://addons/playsync/"
const MOST_FRAMES: int = 16
const OVERFLOW: String = "Stack overflow. Check for infinite recursion in your script."
## No script can run on a full stack, so a logger hears of an overflow only as the stack unwinds.
const UNDERFLOW: String = "Stack underflow! (Engine Bug)"
## The class through which Godot reports what a C# script has thrown or wrongly called.
const CSHARP_REPORTER: String = "Godot.NativeInterop.ExceptionUtils."
## The engine's functions, by file, whose errors mean that a script was not loaded or attached.
const SCRIPT_LOADERS: Dictionary = {
	"gdscript.cpp": ["load_source_code", "instance_create", "_create_instance"],
	"csharp_script.cpp": ["load", "can_instantiate", "instance_create"],
	"object.cpp": ["set_script"],
}
## Two more such errors come from functions that raise others too.
const NO_AUTOLOAD: String = "Failed to instantiate an autoload"
const NO_LOADER: String = "(expected type: Script)"

## The two ways in which an error in a scene or resource file names its place.
static var _file_place: RegEx = RegEx.create_from_string(
	r"(?|^(res://.+?):(\d+) - | \[Resource file (res://.+):(\d+)\]$)"
)
static var _csharp_frame: RegEx = RegEx.create_from_string(
	r"(?m)^ +at (.+?) in (.+):line (\d+)\r?$"
)
static var _csharp_type: RegEx = RegEx.create_from_string(r"^[\w.+`]+(\[.*\])?$")


## "FILE:LINE: TEXT", or the text alone.
static func describe(error: Dictionary) -> String:
	var place: String = error.get("file", "") + (":%d" % error.line if error.has("line") else "")
	return place + ": " + error.text if place else error.text


static func frame(source: String, line: int, function: String) -> Dictionary:
	return {"source": source, "line": line, "function": function}


## Stands for the errors of a kind for which there is no room.
static func further(kind: String) -> Dictionary:
	return {"kind": kind, "text": "further errors"}


## An error in the innermost of `frames` that is in one of the game's scripts.
static func in_frames(kind: String, text: String, frames: Array) -> Dictionary:
	var error: Dictionary = {"kind": kind, "text": text}
	var stack: PackedStringArray = []
	for each: Dictionary in frames:
		var place: Dictionary = _place(each)
		if place and not place.file.begins_with(ADDON) and stack.size() < MOST_FRAMES:
			if stack.is_empty():
				error.merge(place)
			if each.function:
				stack.append("%s:%d in %s" % [place.file, each.line, each.function])
	if stack:
		error.stack = stack
	return error


## `origin` is the frame that raised it, which for an error of the engine's is in C++.
static func of(origin: Dictionary, code: String, rationale: String, frames: Array) -> Dictionary:
	var text: String = rationale if rationale else code
	if text == UNDERFLOW:
		return {"kind": "script", "text": OVERFLOW}
	if code.begins_with("FATAL:"):
		return {"kind": "crash", "text": text}
	if _is_csharp_reporter(origin) or frames.any(_is_csharp_reporter):
		return _printed_exception(text, frames)
	# To a debugger, Godot gives a C# exception's type as the code.
	if rationale.begins_with(code + ": ") and _csharp_type.search(code):
		return in_frames("script", text, frames)

	var is_script: bool = _is_gdscript(origin.source) or _is_unloaded_script(origin, text)
	var error: Dictionary = in_frames("script" if is_script else "logged", text, frames)
	var place: Dictionary = _place(origin)
	var in_file: RegExMatch = _file_place.search(text)
	if in_file:
		place = _place(frame(in_file.get_string(1), in_file.get_string(2).to_int(), ""))
		error.text = text.replace(in_file.get_string(), "")
	elif place.is_empty() and frames:
		place = _place(frames[0])
	# With no script behind it, the engine's own source is all that says what failed.
	if place.is_empty() and not error.has("file") and origin.source:
		place = {"file": origin.source, "line": maxi(origin.line, 1)}
	if place:
		error.erase("line")
		error.merge(place, true)
	return error


## Without a debugger, Godot logs an exception as .NET prints it, with its stack in the text.
static func _printed_exception(text: String, callers: Array) -> Dictionary:
	var frames: Array = []
	for found: RegExMatch in _csharp_frame.search_all(text):
		frames.append(frame(found.get_string(2), found.get_string(3).to_int(), found.get_string(1)))
	var message: String = text.trim_prefix("Unhandled exception\n").get_slice("\n   at ", 0)
	return in_frames("script", message.strip_edges(), frames if frames else callers)


## C# names its files by their whole paths.
static func _place(of_frame: Dictionary) -> Dictionary:
	var file: String = of_frame.source
	if file.ends_with(".cs") and file.is_absolute_path():
		file = ProjectSettings.localize_path(file)
	if not file.begins_with("res://"):
		return {}
	return {"file": file, "line": of_frame.line} if of_frame.line > 0 else {"file": file}


static func _is_csharp_reporter(of_frame: Dictionary) -> bool:
	return CSHARP_REPORTER in of_frame.function


## Some compilers put a function's class before its name.
static func _is_unloaded_script(origin: Dictionary, text: String) -> bool:
	var file: String = origin.source
	var function: String = origin.function
	var loaders: Array = SCRIPT_LOADERS.get(file.get_file(), [])
	if function.substr(function.rfind(":") + 1) in loaders:
		return true
	return text.begins_with(NO_AUTOLOAD) or text.ends_with(NO_LOADER)


## Whether GDScript raised an error that names `file`. `push_error` names the engine's source.
static func _is_gdscript(file: String) -> bool:
	return file.ends_with(".gd") or "::GDScript" in file or file == "<built-in>"
