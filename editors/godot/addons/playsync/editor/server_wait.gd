@tool
extends RefCounted
## Knows whether the session still waits for a server, after Run was pressed in this editor.
##
## The node's `hold` does not say whether it is for a server, which `_ready` must wait for, or
## for a start together, which `_ready` must come before. Its status does.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const ASK_EVERY_MS: int = 200
## How long a game waits for a node that doesn't answer.
const PATIENCE_MS: int = 5000

var _client: RefCounted
var _deadline_ms: int = 0
var _ask_at_ms: int = 0
var _unanswered: int = 0


func _init(client: RefCounted) -> void:
	_client = client
	client.answered.connect(_on_answer)


## Call once the node has been told of the press.
func begin() -> void:
	_deadline_ms = Time.get_ticks_msec() + PATIENCE_MS
	_ask()


func end() -> void:
	_deadline_ms = 0


func is_waiting() -> bool:
	return _client.is_attached and Time.get_ticks_msec() < _deadline_ms


func poll() -> void:
	if not _client.is_attached:
		_unanswered = 0
	elif is_waiting() and _unanswered == 0 and Time.get_ticks_msec() >= _ask_at_ms:
		_ask()


func _ask() -> void:
	_unanswered += 1
	_ask_at_ms = Time.get_ticks_msec() + ASK_EVERY_MS
	_client.ask("servers", "status")


## Only the answer to the latest question is sure to be about this play.
func _on_answer(id: String, status: Dictionary, _error: String) -> void:
	if id != "servers":
		return
	_unanswered = maxi(_unanswered - 1, 0)
	if _unanswered == 0 and _deadline_ms != 0:
		_deadline_ms = Time.get_ticks_msec() + PATIENCE_MS if _awaits_server(status) else 0


func _awaits_server(status: Dictionary) -> bool:
	var editors: Dictionary = {}
	for editor: Dictionary in status.get("editors", []):
		editors[editor.id] = editor
	var me: Dictionary = editors.get(_client.editor_id, {})
	for session: Dictionary in status.get("sessions", []):
		if session.name == me.get("session") and not _is_server(me):
			var awaited: Array = session.get("waiting_for", [])
			return awaited.any(func(id: String) -> bool: return _is_server(editors.get(id, {})))
	return false


func _is_server(editor: Dictionary) -> bool:
	return str(editor.get("role")).to_lower() == "server"
