extends RefCounted
## The game's end of the conversation with its editor.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The editor wants to know where the game is, even if the debugger holds it.
signal asked
## All values and checks are to be sent now.
signal flush_needed

const Channel := preload("../channel.gd")

## How long the game waits for an editor that doesn't answer.
const PATIENCE_MS: int = 5000
## How long it stands still. An editor that is alive ends it sooner.
const STAND_MS: int = 10_000

var identity: Dictionary
## The frame at which to freeze.
var limit: int = Channel.UNLIMITED
## Whether the frames up to `limit` are a step, and not the way to a pause.
var is_step: bool = false
var told_to_halt: bool = false
var has_node: bool = false
## The data of each DRIVE that the game has yet to carry out.
var drives: Array = []
## The order of the latest DRIVE or RUN_TO.
var orders: int = 0

var _has_limit: bool = false
var _told_to_quit: bool = false
var _answer: String = ""
## Which of several Run Instances this is, or 0.
var _instance: int = 0


## `shared` is the identity that all of the editor's games inherit.
func _init(shared: Dictionary) -> void:
	identity = shared
	has_node = identity.get("has_node", false)
	var instances: int = identity.get("instances", 1)
	for number: int in range(1, instances + 1):
		var has_arrived_as: bool = instances > 1 and identity.get("instance", 0) == number
		if has_arrived_as or OS.has_feature(Channel.INSTANCE_TAG % number):
			_become_instance(number, instances)
	# The editor's first game keeps the project's usual saves.
	if identity.index > 1:
		identity.folder = identity.name


func open() -> void:
	EngineDebugger.register_message_capture(Channel.PREFIX, _on_message)
	send(Channel.INSTANCE, [_instance])
	if identity.has("instance"):
		send(Channel.UNRELATED, [])


## Godot itself reads the debugger's connection.
func poll() -> void:
	pass


func take_drive(data: Array) -> void:
	drives.append(data)
	orders = maxi(orders, data[2])


func close() -> void:
	EngineDebugger.unregister_message_capture(Channel.PREFIX)


func send(message: String, data: Array) -> void:
	EngineDebugger.send_message(Channel.PREFIX + ":" + message, data)


## Sends a message after all that the game has printed. Returns the answer, or "" if none came.
func ask(message: String, data: Array) -> String:
	_answer = ""
	_poll()
	send(message, data)
	var deadline: int = Time.get_ticks_msec() + PATIENCE_MS
	while _answer.is_empty() and Time.get_ticks_msec() < deadline:
		if message == Channel.READY and _has_limit:
			break
		OS.delay_msec(1)
		_poll()
	return _answer


## Blocks until the game is to exit. All that it has printed is sent first.
func stand() -> void:
	_answer = ""
	_poll()
	send(Channel.STANDING, [])
	var deadline: int = Time.get_ticks_msec() + STAND_MS
	while not _told_to_quit and Time.get_ticks_msec() < deadline:
		OS.delay_msec(1)
		_answer = ""
		_poll()


## Has the game exit as if it had been told to.
func leave() -> void:
	told_to_halt = true
	_told_to_quit = true


## Whether closing this game's window ends the play for other games.
func closing_is_stop() -> bool:
	return has_node and _instance == 0


## Of a server's games, the first is the server and the others wait for it as its clients.
func _become_instance(number: int, instances: int) -> void:
	_instance = number
	identity.index = (identity.index - 1) * instances + number
	identity.count *= instances
	if identity.tile:
		identity.tile[0] += number - 1
	if number == 1:
		return
	identity.name += "#%d" % number
	if identity.has("fresh_saves"):
		identity.fresh_saves += "#%d" % number
	if identity.role.to_lower() == "server":
		identity.role = "client"
		identity.knocks = true


## Godot sends its output and reads from the debugger once in 2,048 lines of script.
func _poll() -> void:
	for _line: int in 2048:
		if _answer:
			break


## This can run between any two lines of any script, so it changes nothing in the game.
func _on_message(message: String, data: Array) -> bool:
	match message:
		Channel.RUN_TO:
			limit = data[0]
			is_step = data[1]
			orders = maxi(orders, data[2])
			_has_limit = true
		Channel.GO, Channel.WAIT:
			_answer = message
		Channel.DRIVE:
			take_drive(data)
		Channel.HALT:
			told_to_halt = true
		Channel.QUIT:
			_told_to_quit = true
		Channel.NODE:
			has_node = data[0]
			flush_needed.emit()
		Channel.SERVERS:
			identity.merge(data[0], true)
		Channel.ASK:
			flush_needed.emit()
			asked.emit()
	return true
