@tool
extends RefCounted
## Adds to a line of arguments of the Run Instances dialog.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## Those that only an editor takes, and how many values each has.
const EDITOR_ONLY: Dictionary = {
	"-e": 0,
	"--editor": 0,
	"--recovery-mode": 0,
	"--editor-pseudolocalization": 0,
	"--build-solutions": 0,
	"--debug-server": 1,
	"--dap-port": 1,
	"--lsp-port": 1,
}
## What follows one of these is the game's, and not the engine's.
const MARKS: PackedStringArray = ["--", "++"]
const VARIABLES: PackedStringArray = ["index", "count", "server_address", "server_port"]


## The entry's `args` that are for its game, with each `${PLAYSYNC_...}` replaced.
static func of(identity: Dictionary) -> PackedStringArray:
	var arguments: PackedStringArray = []
	var to_skip: int = 0
	for argument: String in identity.get("args", []):
		if to_skip > 0:
			to_skip -= 1
		elif argument in EDITOR_ONLY and _mark_in(arguments) == arguments.size():
			to_skip = EDITOR_ONLY[argument]
		else:
			for key: String in VARIABLES:
				var value: String = str(identity[key]) if identity[key] else ""
				argument = argument.replace("${PLAYSYNC_%s}" % key.to_upper(), value)
			arguments.append(argument)
	return arguments


## The engine's arguments of `line` and of `more`, and then the game's of both.
static func add(line: String, more: PackedStringArray) -> String:
	var words: PackedStringArray = line.split(" ")
	var added: PackedStringArray = []
	for argument: String in more:
		# Godot's own escape.
		added.append(argument.replace(" ", "%20"))
	var mark: int = _mark_in(words)
	var added_mark: int = _mark_in(added)
	var game: PackedStringArray = words.slice(mark)
	game += added.slice(added_mark + 1 if game else added_mark)
	return " ".join(words.slice(0, mark) + added.slice(0, added_mark) + game)


static func _mark_in(words: PackedStringArray) -> int:
	for index: int in words.size():
		if words[index] in MARKS:
			return index
	return words.size()
