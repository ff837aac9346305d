extends Node
## Hosts or joins, and fails if it sees another game leave. The file `mode` plants a fault.

const FAULT_TICK: int = 20
const EXCEPTION: String = """System.InvalidOperationException: no rope
   at System.Linq.ThrowHelper.ThrowNoElementsException()
   at Kite.Rise() in {0}Kite.cs:line 12
   at Kite._Process(Double delta) in {0}Kite.cs:line 7"""

var _mode: String = FileAccess.get_file_as_string("res://mode")
var _is_guest: bool = Playsync.role == "client"
var _tick: int = 0
var _nothing: Node
var _map: PackedByteArray = []
var _units: Dictionary = {}


func _ready() -> void:
	print("a line of the game's own")
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	if _is_guest:
		peer.create_client(Playsync.server_address, Playsync.server_port)
	else:
		peer.create_server(Playsync.server_port)
	multiplayer.multiplayer_peer = peer
	if _mode == "":
		multiplayer.peer_disconnected.connect(Playsync.fail.bind("a peer left").unbind(1))
		multiplayer.server_disconnected.connect(Playsync.fail.bind("the server left"))
	elif _is_guest and _mode in ["no script", "wrong base"]:
		var child: Node = Node.new()
		add_child(child)
		child.set_script(load("res://gone.gd" if _mode == "no script" else "res://sprite.gd"))
	_map.resize(1 << 16)
	for number: int in 1000:
		var id: int = 999 - number if _is_guest else number
		_units[id] = {"place": Vector3(id, id / 7.0, 1), "health": id}


## A game that says goodbye at once is the first to be seen leaving.
func _notification(what: int) -> void:
	if what == NOTIFICATION_WM_CLOSE_REQUEST:
		multiplayer.multiplayer_peer.close()


func _exit_tree() -> void:
	if _is_guest and _mode == "crash on exit":
		OS.crash("no way out")


func _process(_delta: float) -> void:
	Playsync.watch("peers", multiplayer.get_peers().size())
	if Playsync.editor_name == "slow":
		OS.delay_msec(150)
	if not _is_guest and FileAccess.file_exists("res://close"):
		DirAccess.remove_absolute("res://close")
		get_window().propagate_notification.call_deferred(NOTIFICATION_WM_CLOSE_REQUEST)


func _physics_process(_delta: float) -> void:
	_tick += 1
	_check()
	if _tick != FAULT_TICK:
		return
	match [_mode, _is_guest]:
		["overflow", true]:
			_recurse()
		["error", true]:
			_open_chest()
		["flood", true]:
			for number: int in 3000:
				push_error("flat tyre %d" % number)
			_open_chest()
		["exception", true]:
			_throw()
		["quit", true]:
			get_tree().quit()
		["lose", false]:
			Playsync.fail("lost")
			get_tree().quit()


func _check() -> void:
	var is_odd: bool = _is_guest and _tick == FAULT_TICK
	match _mode:
		"sound":
			Playsync.check("map", _tick, _map)
			Playsync.check("units", _tick, _units)
			Playsync.check("near", _tick, Vector2(1.001 if _is_guest else 1.0, 0), 0.01)
			Playsync.check("guess", _tick, -1 if is_odd else _tick)
			if _is_guest and _tick == FAULT_TICK + 3:
				Playsync.check("guess", FAULT_TICK, FAULT_TICK)
		"slips":
			_map[7] = int(is_odd)
			_units[500].place.x = 1e-9 if is_odd else 0.0
			Playsync.check("map", _tick, _map)
			Playsync.check("units", _tick, _units)
			Playsync.check("near", _tick, 0.1 if is_odd else 0.0, 0.01)
		"apart":
			Playsync.check("map", 2 * _tick + int(_is_guest), _map)


func _recurse() -> void:
	_recurse()


func _open_chest() -> void:
	_take()


func _take() -> void:
	_nothing.queue_free()


## Tells the addon's logger what Godot tells it of an exception in C#.
func _throw() -> void:
	var listener: Logger = Playsync.get("_agent").get("_link").get("_faults").get("_listener")
	var function: String = "void Godot.NativeInterop.ExceptionUtils.LogException(System.Exception)"
	var text: String = EXCEPTION.format([ProjectSettings.globalize_path("res://")])
	var traces: Array[ScriptBacktrace] = []
	listener.call("_log_error", function, "", 0, text, "", false, Logger.ERROR_TYPE_ERROR, traces)
