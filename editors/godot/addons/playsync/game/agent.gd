extends Node
## The addon's part inside a running game: obeys its link, and tells it where the game is.
##
## The link leads to the game's editor, or for a player straight to the node.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The scene is about to enter the tree, or the game has been told more of its servers.
signal told(identity: Dictionary)

const Census := preload("census.gd")
const Channel := preload("../channel.gd")
const Closer := preload("closer.gd")
const FrameGate := preload("frame_gate.gd")
const GameWindow := preload("game_window.gd")
const LastWord := preload("last_word.gd")
const Recorder := preload("recorder.gd")

const USER_DATA: String = "res://addons/playsync/game/user_data.gd"
const PROGRESS_EVERY_MS: int = 100
const KNOCK_EVERY_MS: int = 10
const SLOW_FRAME_MS: int = 100
const VERDICT_CHARACTERS: int = 2048

var gate: RefCounted = FrameGate.new(Engine.get_main_loop())
var recorder: RefCounted

var _link: RefCounted
var _closer: RefCounted
var _last_word: RefCounted
var _window: RefCounted
var _netfox: RefCounted
## Those of `drive/`, each from when it is first needed.
var _driver: RefCounted
var _hand: RefCounted
var _knocks: bool
var _stop: Shortcut = _usual_stop_shortcut()
## The text of the first success and of the first failure, by whether it passed.
var _verdicts: Dictionary = {}
var _told: int = 0
var _announced: bool = false
var _suspended: bool = false
var _listened_at_ms: int = 0
var _sent: Array = []
var _sent_at_ms: int = 0


func _init(link: RefCounted) -> void:
	_link = link
	# A project may turn printing off, and Godot then keeps errors from a player's logger too.
	Engine.print_to_stdout = true
	Engine.print_error_messages = true
	_closer = Closer.new(Engine.get_main_loop(), link)
	_closer.halted.connect(_on_halted)
	recorder = Recorder.new(link)
	_last_word = LastWord.new(link, recorder, gate)
	_window = GameWindow.new(link)
	_knocks = link.identity.get("knocks", false)
	process_mode = PROCESS_MODE_ALWAYS
	_window.input_received.connect(_on_input_while_waiting)
	_window.closed.connect(_on_closed_while_waiting)
	Engine.get_main_loop().root.child_order_changed.connect(_on_root_changed)
	if link.identity.has("fresh_saves"):
		load(USER_DATA).move_to_fresh(link.identity.fresh_saves)
	elif link.identity.has("folder"):
		load(USER_DATA).move_to(link.identity.folder)
	link.flush_needed.connect(_flush)
	link.asked.connect(_send_progress)
	link.asked.connect(gate.on_held)
	link.open()
	if link.identity.measures_leaks:
		_last_word.census.begin()


## The scene has loaded, and no node has had its `_ready`, which is where games connect.
func _enter_tree() -> void:
	_window.size_if_headless(get_tree().root)
	_wait()
	_tell()


func _ready() -> void:
	# First, so that a step's tick has run when the step is reported.
	if get_tree().root.has_node("NetworkTimeSynchronizer"):
		_netfox = load("res://addons/playsync/game/netfox.gd").new(get_tree(), gate)
	# These signals come before any node's turn, and also while the tree is paused.
	get_tree().physics_frame.connect(_on_physics_frame)
	get_tree().process_frame.connect(_on_process_frame)


## Godot crashes if the editor asks for the scene tree after its root is freed, and the census would
## give it time to. So the editor stops asking now, and what it has sent is dealt with.
func _exit_tree() -> void:
	_send_verdicts()
	_send_progress()
	_link.ask(Channel.CLOSING, [])


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		# Tweens are the last thing that a scene tree lets go of, after all nodes and timers.
		var tree: SceneTree = Engine.get_main_loop()
		tree.create_tween().set_meta("playsync", _last_word)
	elif what == NOTIFICATION_CRASH:
		_flush()
		_link.ask(Channel.CRASHING, [get_stack()])
	elif what == NOTIFICATION_WM_CLOSE_REQUEST and not _closer.has_begun:
		if get_tree().auto_accept_quit and _link.closing_is_stop():
			_link.send(Channel.STOP, [true])
			_closer.stand_now()
			# Godot begins one more frame after a window is closed.
			_link.limit = 0


## Only the first success and the first failure are sent, so a game may give one every frame.
func give_verdict(passed: bool, text: String) -> void:
	if OS.get_thread_caller_id() != OS.get_main_thread_id():
		give_verdict.call_deferred(passed, text)
	elif not _verdicts.has(passed):
		_verdicts[passed] = text.left(VERDICT_CHARACTERS)
		_send_verdicts()


## Godot adds the main scene last. Its window can be served only until the tree begins.
func _on_root_changed() -> void:
	if Engine.get_main_loop().current_scene:
		_wait()


func _wait() -> void:
	var root: Window = Engine.get_main_loop().root
	if not root.child_order_changed.is_connected(_on_root_changed):
		return
	root.child_order_changed.disconnect(_on_root_changed)
	Engine.print_error_messages = true
	while _knocks and _link.ask(Channel.KNOCK, []) == Channel.WAIT and not _link.told_to_halt:
		_window.show_waiting(root)
		OS.delay_msec(KNOCK_EVERY_MS)
	_window.end_waiting(root)


func _on_input_while_waiting(event: InputEvent) -> void:
	_take_over_stop_shortcut()
	if _is_stop(event):
		_link.send(Channel.STOP, [false])


func _on_closed_while_waiting() -> void:
	if _link.closing_is_stop():
		_link.send(Channel.STOP, [false])
	else:
		_link.leave()


func _on_physics_frame() -> void:
	# Ticks come before a frame's network poll, so a game that was slow hears of a halt before that.
	if not _announced or Time.get_ticks_msec() - _listened_at_ms > SLOW_FRAME_MS:
		_listen()
	if can_process():
		gate.tick(_link.limit, _is_step())


func _on_process_frame() -> void:
	_listen()
	_tell()
	_window.poll(get_tree().root)
	if can_process():
		gate.settle(_link.limit, _is_step())
	else:
		gate.announce_pause()
	# Only the Suspend button of the editor's Game tab can stop this node from processing.
	_suspended = not can_process()
	if _driver or _link.drives:
		_drive()
	var progress: Array = _progress()
	var changed: bool = progress.slice(1, 3) != _sent.slice(1, 3)
	var due: bool = Time.get_ticks_msec() - _sent_at_ms >= PROGRESS_EVERY_MS
	var stands_anew: bool = gate.frozen and progress != _sent
	if changed or stands_anew:
		_flush()
	else:
		recorder.poll(gate.frame)
	if changed or stands_anew or (due and progress != _sent):
		_send_progress()


## The Game tab's Next Frame lifts a suspension for one frame.
func _is_step() -> bool:
	return _link.is_step or _suspended


func _listen() -> void:
	Engine.print_error_messages = true
	if not _announced:
		_announced = true
		# Before the first tick, because a hold can be called for while the game is loading.
		_link.ask(Channel.READY, [])
		_take_over_stop_shortcut()
		get_tree().root.window_input.connect(_on_window_input)
	_listened_at_ms = Time.get_ticks_msec()
	_link.poll()
	if _link.told_to_halt and not _closer.has_begun:
		_closer.close()


func _drive() -> void:
	if _driver == null:
		_driver = load("res://addons/playsync/drive/driver.gd").new(_link, self)
		_driver.mirrored.connect(_on_mirrored)
	_driver.on_frame(_suspended)


func _on_mirrored(is_on: bool) -> void:
	if is_on or _hand:
		_loaded_hand().is_mirrored = is_on


func _loaded_hand() -> RefCounted:
	if _hand == null:
		_hand = load("res://addons/playsync/drive/hand.gd").new(_link, gate)
	return _hand


func _tell() -> void:
	if _told != _link.identity.hash():
		_told = _link.identity.hash()
		told.emit(_link.identity)


func _on_halted() -> void:
	_flush()
	_send_verdicts()
	_send_progress()


## A repeat is harmless, and Godot's debugger drops messages for which it has no room.
func _send_verdicts() -> void:
	for passed: bool in _verdicts:
		_link.send(Channel.VERDICT, [passed, _verdicts[passed]])


## Godot's own handler has the game killed, and a game with no debugger has none.
func _take_over_stop_shortcut() -> void:
	var input: Signal = Engine.get_main_loop().root.window_input
	for connection: Dictionary in input.get_connections():
		var bound: Array = connection.callable.get_bound_arguments()
		if str(connection.callable).ends_with("::_handle_input") and bound.size() == 1:
			input.disconnect(connection.callable)
			_stop = bound[0]


func _usual_stop_shortcut() -> Shortcut:
	var key: InputEventKey = InputEventKey.new()
	key.meta_pressed = OS.has_feature("macos")
	key.keycode = KEY_PERIOD if key.meta_pressed else KEY_F8
	var stop: Shortcut = Shortcut.new()
	stop.events = [key]
	return stop


func _is_stop(event: InputEvent) -> bool:
	var is_press: bool = event is InputEventKey and event.is_pressed() and not event.is_echo()
	return is_press and _stop != null and _stop.matches_event(event)


func _on_window_input(event: InputEvent) -> void:
	if event.has_meta(Channel.INJECTED):
		return
	if _is_stop(event):
		_link.send(Channel.STOP, [false])
	elif _hand or (_link.has_node and event.is_pressed()):
		_loaded_hand().see(event, get_tree().root)


func _flush() -> void:
	recorder.flush(gate.frame)


func _progress() -> Array:
	return [gate.frame, gate.frozen, _suspended, Census.orphan_count()]


func _send_progress() -> void:
	_sent = _progress()
	_sent_at_ms = Time.get_ticks_msec()
	_link.send(Channel.PROGRESS, _sent)
