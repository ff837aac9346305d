@tool
extends RefCounted
## Starts a node when none runs.
##
## `--auto` makes it take the flags of its last run, so that secure mode never falls back, and
## exit when it has long been unused.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Home := preload("home.gd")

## Time for someone who has just stopped their node to start it with other flags.
const AFTER_LOSS_MS: int = 10_000
const AFTER_ATTEMPT_MS: int = 60_000
## The shell exits at once, so the node is no child of the editor and holds none of its pipes.
const DETACH: String = '"$0" "$@" </dev/null >/dev/null 2>&1 &'

## Why no node could be started, or "".
var problem: String = ""

var _not_before_ms: int = 0
var _shell_pid: int = -1


func on_node_lost() -> void:
	_not_before_ms = Time.get_ticks_msec() + AFTER_LOSS_MS


func start_if_due() -> void:
	if Time.get_ticks_msec() < _not_before_ms:
		return
	_not_before_ms = Time.get_ticks_msec() + AFTER_ATTEMPT_MS
	var program: String = Home.find_program()
	if program.is_empty():
		problem = "playsync was not found; install it, or run it once from a terminal"
		return
	var command: PackedStringArray = [program, "node", "--auto", "--home", Home.path()]
	var pid: int
	if OS.has_feature("windows"):
		pid = OS.create_process(program, command.slice(1))
	else:
		pid = OS.create_process("/bin/sh", PackedStringArray(["-c", DETACH]) + command)
		_shell_pid = pid
	problem = "" if pid > 0 else "%s could not be started" % program


## Asking after the shell is what removes it from the process table.
func poll() -> void:
	if _shell_pid > 0 and not OS.is_process_running(_shell_pid):
		_shell_pid = -1
