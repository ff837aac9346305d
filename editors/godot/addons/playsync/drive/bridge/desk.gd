@tool
extends RefCounted
## Keeps the node's `drive` requests to one game until they are answered, and answers for a game
## that cannot.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const MOST_OPEN: int = 1024
const LOOPBACK: String = "127.0.0.1"
const COPY_BYTES: int = 1200
const HELD: String = "the debugger holds the game, at a breakpoint or an error; resume it first"
## What a game that the debugger holds does later. Otherwise a key would stay down.
const KEPT: Array = ["release", "mirror"]
const ENDED: String = "has left the play"
const LOADING: String = '{"frame":0,"miss":{"why":"loading"}}'

## Whether the node mirrors from this game.
var is_mirrored: bool = false

var _client: RefCounted
## The node's ids, by our own numbers. A node that is started anew uses the same ids again.
var _open: Dictionary = {}
var _count: int = 0
var _express: PacketPeerUDP
var _secret: PackedByteArray


func _init(client: RefCounted) -> void:
	_client = client
	client.detached.connect(_on_detached)


func is_waiting() -> bool:
	return not _open.is_empty()


## Returns what the game is to be sent, or nothing if the request has been answered.
func take(id: Variant, params: Dictionary, is_running: bool, is_held: bool) -> Array:
	if is_same(params.get("do"), "mirror"):
		is_mirrored = is_same(params.get("on"), true)
	if is_held and params.get("do") in KEPT:
		_client.reply_json(id, "{}")
		return [0, params]
	if is_held:
		_client.reply(id, HELD)
	elif not is_running:
		_client.reply_json(id, LOADING)
	elif _open.size() >= MOST_OPEN:
		_client.reply(id, "the game has %d requests to answer already" % MOST_OPEN)
	else:
		_count += 1
		_open[_count] = id
		return [_count, params]
	return []


## Takes the game's DRIVEN.
func answer(data: Array) -> void:
	if not _open.has(data[0]):
		return
	var id: Variant = _open[data[0]]
	_open.erase(data[0])
	if data[2]:
		_client.reply(id, data[2])
	else:
		_client.reply_json(id, data[1])


func fail_all(why: String) -> void:
	for number: int in _open.keys():
		answer([number, "", why])


## The game has ended, and another may take its place.
func close() -> void:
	fail_all(ENDED)
	is_mirrored = false
	_express = null


## Takes the game's EXPRESS.
func copy_to(port: int, secret: PackedByteArray) -> void:
	_express = PacketPeerUDP.new()
	_secret = secret
	if _express.bind(0, LOOPBACK) != OK or _express.set_dest_address(LOOPBACK, port) != OK:
		_express = null


func send_copy(data: Array) -> void:
	var packet: PackedByteArray = _secret + var_to_bytes(data)
	if _express and packet.size() <= COPY_BYTES:
		_express.put_packet(packet)


func _on_detached() -> void:
	_open.clear()
	is_mirrored = false
