extends RefCounted
## Reports a player's errors and its verdict. What it prints, the node reads from its output.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Diagnostics := preload("../shared/diagnostics.gd")
const Fault := preload("../shared/fault.gd")
const Findings := preload("../shared/findings.gd")
const Listener := preload("listener.gd")

## Different script errors that may each pause a play.
const MOST_PAUSES: int = 64

var findings: RefCounted

var _diagnostics: RefCounted = Diagnostics.new()
var _listener: Logger
var _has_ended: bool = false
var _paused_for: Dictionary = {}
var _script_error: String = ""


func _init(client: RefCounted) -> void:
	findings = Findings.new(client, {})
	findings.begin_play()
	_diagnostics.error_found.connect(_on_error)
	_diagnostics.logged.connect(client.log_line)


func begin() -> void:
	_listener = Listener.new()
	OS.add_logger(_listener)


## Nothing that the game does after this is reported.
func end() -> void:
	poll()
	findings.flush()
	_has_ended = true
	if _listener:
		OS.remove_logger(_listener)
		_listener = null


func poll() -> void:
	if _listener:
		_listener.pass_to(_diagnostics)
	findings.poll()


## The errors that led to it go first.
func add_verdict(passed: bool, text: String) -> void:
	if not _has_ended:
		poll()
		findings.add_verdict(passed, text)


## A script error that is new since the last call, as "FILE:LINE: TEXT", or "".
func take_script_error() -> String:
	var error: String = _script_error
	_script_error = ""
	return error


## `stack` is the script's, as from `get_stack`. The node learns of the crash in any case.
func report_crash(stack: Array) -> void:
	poll()
	_diagnostics.report_crash(Diagnostics.CRASHED, stack)
	findings.flush()


func _on_error(error: Dictionary, count: int) -> void:
	findings.add_error(error, count)
	# The debugger does not halt a game for this one either.
	if error.text.begins_with(Fault.NO_AUTOLOAD):
		return
	var text: String = Fault.describe(error)
	if error.kind == "script" and not _paused_for.has(text) and _paused_for.size() < MOST_PAUSES:
		_paused_for[text] = true
		if _script_error.is_empty():
			_script_error = text
