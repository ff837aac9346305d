@tool
extends RefCounted
## The connection to the local node: JSON-RPC lines over a socket that never blocks.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## Connected: time to send `hello`.
signal opened
signal closed
## An attempt found no node.
signal missed
signal received(message: Dictionary)

const Fields := preload("fields.gd")
const Home := preload("home.gd")

const RETRY_MS: int = 1000
## A status with the values of many games is the longest line.
const LINE_BYTES: int = 1 << 24
## Unsent bytes past which log lines are dropped, and past which the node is given up.
const BUSY_BYTES: int = 1 << 18
const STUCK_BYTES: int = 1 << 21
const READ_BYTES: int = 1 << 16
const NEWLINE: int = 10

## The secret for `hello`.
var token: String = ""
## Why no connection is tried, or "".
var problem: String = ""

var _socket: StreamPeerTCP
var _open: bool = false
var _retry_at_ms: int = 0
var _dead_token: String = ""
var _inbox: PackedByteArray = []
var _outbox: PackedByteArray = []
## Godot writes control characters into JSON as they are, or as \v. Neither is valid.
var _controls: RegEx = RegEx.create_from_string(r"[\x01-\x1f]|\\v")
## A number with an exponent or many digits, outside any string.
var _long_numbers: RegEx = RegEx.create_from_string(
	r'"(?:[^"\\]++|\\.)*+"(*SKIP)(*FAIL)|-?[\d.]++[eE][-+]?\d+|-?[\d.]{15,}'
)


func poll() -> void:
	if _socket == null:
		if Time.get_ticks_msec() >= _retry_at_ms:
			_dial()
		return
	_socket.poll()
	match _socket.get_status():
		StreamPeerTCP.STATUS_CONNECTING:
			pass
		StreamPeerTCP.STATUS_CONNECTED:
			if not _open:
				_open = true
				_socket.set_no_delay(true)
				opened.emit()
			_flush()
			_read()
		_:
			close(RETRY_MS)


## Whether the node is behind with reading.
func is_busy() -> bool:
	return _outbox.size() > BUSY_BYTES


func has_news() -> bool:
	var is_up: bool = _open and _socket.get_status() == StreamPeerTCP.STATUS_CONNECTED
	return is_up and _socket.get_available_bytes() > 0


func is_flushed() -> bool:
	return _outbox.is_empty()


func send(message: Dictionary) -> void:
	message.jsonrpc = "2.0"
	# With real backslashes spelled out, every one that is left begins an escape.
	var line: String = JSON.stringify(message, "", false).replace("\\\\", "\\u005c")
	send_line(_controls.sub(line, "\ufffd", true))


func send_line(json: String) -> void:
	if _open:
		_outbox.append_array(json.to_utf8_buffer())
		_outbox.append(NEWLINE)
		_flush()


## Hangs up, and tries again after `wait_ms`.
func close(wait_ms: int) -> void:
	var was_open: bool = _open
	_socket = null
	_open = false
	_inbox.clear()
	_outbox.clear()
	_retry_at_ms = Time.get_ticks_msec() + wait_ms
	(closed if was_open else missed).emit()


func _dial() -> void:
	var node: Dictionary = Home.read("node.json")
	problem = ""
	if Home.is_newer(node):
		problem = "the node is newer than this addon; run `playsync install` again"
		_retry_at_ms = Time.get_ticks_msec() + RETRY_MS
		return
	var port: int = int(node.port) if node.get("port") is float else 0
	token = str(node.get("token", ""))
	if port < 1 or port > 65535 or token == _dead_token:
		close(RETRY_MS)
		return
	_socket = StreamPeerTCP.new()
	if _socket.connect_to_host("127.0.0.1", port) != OK:
		# Godot prints an error for this, so that node is not tried a second time.
		_dead_token = token
		close(RETRY_MS)


func _flush() -> void:
	if not _open or _outbox.is_empty() or _socket.get_status() != StreamPeerTCP.STATUS_CONNECTED:
		return
	var written: Array = _socket.put_partial_data(_outbox)
	_outbox = _outbox.slice(written[1])
	if written[0] != OK or _outbox.size() > STUCK_BYTES:
		close(RETRY_MS)


func _read() -> void:
	if not _open or _socket.get_status() != StreamPeerTCP.STATUS_CONNECTED:
		return
	var available: int = mini(_socket.get_available_bytes(), READ_BYTES)
	if available > 0:
		_inbox.append_array(_socket.get_partial_data(available)[1])
	var end: int = _inbox.find(NEWLINE)
	while end >= 0:
		var line: String = _inbox.slice(0, end).get_string_from_utf8()
		_inbox = _inbox.slice(end + 1)
		# Godot reads every number as a float, and games compare 64-bit seeds and hashes.
		if '"values":' in line:
			line = _long_numbers.sub(line, '"%s$0"' % Fields.LONG_NUMBER, true)
		var json: JSON = JSON.new()
		if json.parse(line) == OK and json.data is Dictionary:
			received.emit(json.data)
		end = _inbox.find(NEWLINE)
	if _inbox.size() > LINE_BYTES:
		close(RETRY_MS)
