@tool
extends RefCounted
## Speaks the node's local API: says `hello`, passes requests on, and sends notifications.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## Time to call `hello`.
signal hello_needed
signal attached
signal detached
## The node asks for something. Answer with `reply`.
signal requested(id: Variant, method: String, params: Dictionary)
## The node has a line for the user.
signal noticed(text: String)
## The node says what part this editor has in a play.
signal set_up(setup: Dictionary)
## The answer to `ask`: a result, or why there is none.
signal answered(id: String, result: Dictionary, error: String)

const Fields := preload("fields.gd")
const NodeLink := preload("node_link.gd")
const NodeStarter := preload("node_starter.gd")

const FAILED: int = -32000
const NO_METHOD: int = -32601
const HELLO_MS: int = 10_000
const REFUSED_MS: int = 5000
const LOG_CHARACTERS: int = 2048

var is_attached: bool = false
## Whether `requested` waits for the end of the frame.
var defers_requests: bool = false
## The latest `setup`.
var setup: Dictionary = {}
## What the node calls this editor.
var editor_id: String = ""
## The node's mode: "lan" or "secure".
var mode: String = ""
## Whether to start a node when none runs.
var starts_node: bool = false

var _link: RefCounted = NodeLink.new()
var _starter: RefCounted = NodeStarter.new()
var _refusal: String = ""
var _hello_deadline_ms: int = 0
var _dropped_lines: int = 0


func _init() -> void:
	_link.opened.connect(_on_opened)
	_link.closed.connect(_on_closed)
	_link.missed.connect(_on_missed)
	_link.received.connect(_on_received)


func poll() -> void:
	_starter.poll()
	_link.poll()
	if _hello_deadline_ms != 0 and Time.get_ticks_msec() > _hello_deadline_ms:
		_refusal = "the node does not answer"
		_link.close(REFUSED_MS)
	if _dropped_lines > 0 and is_attached and not _link.is_busy():
		var text: String = "playsync: %d lines were dropped" % _dropped_lines
		_dropped_lines = 0
		log_line("warning", text)


## Blocks, and hears the node, until `condition` holds or the time is up.
func wait_until(condition: Callable, within_ms: int) -> void:
	var deadline: int = Time.get_ticks_msec() + within_ms
	while not condition.call() and Time.get_ticks_msec() < deadline:
		OS.delay_msec(1)
		poll()


## Why there is no node, if more is known than that none runs.
func problem() -> String:
	for text: String in [_refusal, _link.problem, _starter.problem if starts_node else ""]:
		if text:
			return text
	return ""


## Differs for each run of a node.
func node_run() -> String:
	return _link.token


func hello(params: Dictionary) -> void:
	params.token = _link.token
	_link.send({"id": "hello", "method": "hello", "params": params})


## Sends a request, whose answer comes as `answered` with the same `id`.
func ask(id: String, method: String, params: Dictionary = {}) -> void:
	if is_attached:
		_link.send({"id": id, "method": method, "params": params})


## Whether `hello` has been said, and not yet answered.
func is_greeting() -> bool:
	return _hello_deadline_ms != 0


## Whether the node is behind with reading.
func is_busy() -> bool:
	return _link.is_busy()


## Whether the node has sent something that `poll` would read.
func has_news() -> bool:
	return _link.has_news()


func is_flushed() -> bool:
	return _link.is_flushed()


func notify(method: String, params: Dictionary) -> void:
	if is_attached:
		_link.send({"method": method, "params": params})


## The same, with `params` as valid JSON text.
func notify_json(method: String, params: String) -> void:
	if is_attached:
		_link.send_line('{"jsonrpc":"2.0","method":"' + method + '","params":' + params + "}")


## `game` is the number of the one that said it, if the editor runs several.
func log_line(level: String, text: String, game: int = 0) -> void:
	if _link.is_busy():
		_dropped_lines += 1
		return
	var line: Dictionary = {"level": level, "text": text.left(LOG_CHARACTERS)}
	if game > 1:
		line.game = game
	notify("log", line)


## Answers a request: with success if `refusal` is empty.
func reply(id: Variant, refusal: String, code: int = FAILED) -> void:
	if refusal:
		_link.send({"id": id, "error": {"code": code, "message": refusal}})
	else:
		_link.send({"id": id, "result": {"ok": true}})


## Answers a request with `result`, which is valid JSON text.
func reply_json(id: Variant, result: String) -> void:
	_link.send_line('{"jsonrpc":"2.0","id":' + JSON.stringify(id) + ',"result":' + result + "}")


func refuse_method(id: Variant, method: String) -> void:
	reply(id, "no method named " + method.left(64), NO_METHOD)


## Disconnects, for a "reload" or a "quit". The next `poll` connects again.
func bye(reason: String) -> void:
	notify("bye", {"reason": reason})
	_link.close(0)


func _on_opened() -> void:
	_hello_deadline_ms = Time.get_ticks_msec() + HELLO_MS
	hello_needed.emit()


func _on_closed() -> void:
	_hello_deadline_ms = 0
	if is_attached:
		is_attached = false
		_starter.on_node_lost()
		detached.emit()


func _on_missed() -> void:
	_refusal = ""
	if starts_node:
		_starter.start_if_due()


func _on_received(message: Dictionary) -> void:
	var id: Variant = message.get("id")
	var params: Dictionary = Fields.object(message, "params")
	match [message.get("method"), id]:
		[null, "hello"]:
			_on_welcome(message)
		[null, _]:
			var error: String = Fields.text(Fields.object(message, "error"), "message")
			answered.emit(str(id), Fields.object(message, "result"), error)
		["setup", null]:
			setup = params
			set_up.emit(params)
		["notice", null]:
			noticed.emit(str(params.get("text", "")))
		[var method, _] when method != null and id != null and is_attached:
			if defers_requests:
				requested.emit.call_deferred(id, str(method), params)
			else:
				requested.emit(id, str(method), params)


func _on_welcome(message: Dictionary) -> void:
	_hello_deadline_ms = 0
	if message.get("result") is Dictionary:
		_refusal = ""
		mode = str(message.result.get("mode", ""))
		editor_id = str(message.result.get("id", ""))
		is_attached = true
		attached.emit()
		return
	var error: Variant = message.get("error")
	_refusal = "the node refused: %s" % (error.get("message") if error is Dictionary else error)
	_link.close(REFUSED_MS)
