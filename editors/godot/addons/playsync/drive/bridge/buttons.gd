@tool
extends VBoxContainer
## The dock's buttons that mirror this editor's game, and that repeat a play's input at every Run.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("../../shared/fields.gd")
const Home := preload("../../shared/home.gd")

const MIRROR_TIP: String = "What you do in this editor's game happens in the other games too."
const REPEAT_TIP: String = "Writes the latest play's input to lobby.play, and repeats it at Run."
const NO_PROGRAM: String = "playsync was not found; install it, or run it once from a terminal"
const IN_PLAY: PackedStringArray = ["playing", "paused"]
const OUTPUT_BYTES: int = 4096

var _client: RefCounted
var _mirror: Button = Button.new()
var _repeat: Button = Button.new()
var _outcome: Label = Label.new()
## The `pid`, `stdio` and `stderr` of the command that writes the scenario, while it runs.
var _command: Dictionary = {}


func _init(client: RefCounted = null) -> void:
	_client = client
	var row: HFlowContainer = HFlowContainer.new()
	_mirror.text = "Mirror"
	_mirror.toggle_mode = true
	_mirror.toggled.connect(_on_mirror_toggled)
	_repeat.text = "Do This at Every Run"
	_repeat.tooltip_text = REPEAT_TIP
	_repeat.pressed.connect(_on_repeat_pressed)
	_outcome.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	_outcome.custom_minimum_size.x = 120
	row.add_child(_mirror)
	row.add_child(_repeat)
	add_child(row)
	add_child(_outcome)
	_say("")
	hide()
	if client:
		client.answered.connect(_on_answer)


func _process(_delta: float) -> void:
	if _command.is_empty() or OS.is_process_running(_command.pid):
		return
	var has_failed: bool = OS.get_process_exit_code(_command.pid) != 0
	var output: FileAccess = _command.stderr if has_failed else _command.stdio
	_say(output.get_buffer(OUTPUT_BYTES).get_string_from_utf8().strip_edges())
	_command = {}
	_repeat.disabled = false


## `members` are the rows of the node's `status` that are in this editor's session.
func show_status(status: Dictionary, members: Array) -> void:
	visible = not status.is_empty()
	var is_playing: bool = false
	for member: Dictionary in members:
		is_playing = is_playing or (member.id == _client.editor_id and member.state in IN_PLAY)
	var mirror: Dictionary = Fields.object(status, "mirror")
	_mirror.set_pressed_no_signal(not mirror.is_empty())
	_mirror.disabled = mirror.is_empty() and not is_playing
	_mirror.tooltip_text = MIRROR_TIP
	if mirror:
		var followers: String = ", ".join(Fields.list(mirror, "to"))
		_mirror.tooltip_text = "Mirroring %s to %s" % [Fields.text(mirror, "from"), followers]


func _on_mirror_toggled(is_on: bool) -> void:
	var params: Dictionary = {"do": "mirror"}
	if is_on:
		params.who = _client.editor_id
	_client.ask("mirror", "drive", params)


func _on_answer(id: String, _result: Dictionary, error: String) -> void:
	if id == "mirror":
		_say(error)


## Godot makes the project's folder its working directory, which the command inherits.
func _on_repeat_pressed() -> void:
	var program: String = Home.find_program()
	if program:
		_command = OS.execute_with_pipe(program, ["scenario", "--on-play"], false)
	_repeat.disabled = not _command.is_empty()
	_say("" if _command else NO_PROGRAM)


func _say(text: String) -> void:
	_outcome.text = text
	_outcome.visible = not text.is_empty()
