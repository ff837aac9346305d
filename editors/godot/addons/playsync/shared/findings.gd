@tool
extends RefCounted
## The number of the latest play, and its errors and its verdict.
##
## Each error goes to the node with its running total, so that a repeat does no harm.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fault := preload("fault.gd")

## Different errors of one kind that are kept. Any more are sent as they come.
const MOST_OF_A_KIND: int = 64
const TEXT_CHARACTERS: int = 2048
const REPEATS_EVERY_MS: int = 500

var _client: RefCounted
## The `play`, the `verdict`, and the `errors` by kind and then by what they say.
var _kept: Dictionary
## The errors whose totals have grown since they were sent, by kind and what they say.
var _grown: Dictionary = {}
var _due_ms: int = 0


## `kept` is empty, or what an earlier object of this class has filled.
func _init(client: RefCounted, kept: Dictionary) -> void:
	_client = client
	_kept = kept
	_kept.merge({"play": 0, "errors": {}, "verdict": {}})
	client.attached.connect(_send_all)


## From 1, or 0 before the first play.
func play() -> int:
	return _kept.play


func begin_play() -> void:
	flush()
	_grown.clear()
	_kept.merge({"play": play() + 1, "errors": {}, "verdict": {}}, true)


func add_error(error: Dictionary, count: int) -> void:
	error.text = error.text.left(TEXT_CHARACTERS)
	var key: String = Fault.describe(error)
	var known: Dictionary = _kept.errors.get_or_add(error.kind, {})
	if not known.has(key) and known.size() >= MOST_OF_A_KIND:
		if _client.is_attached and not _client.is_busy():
			_client.notify("error", error.merged({"play": play(), "count": count}))
			return
		error = Fault.further(error.kind)
		key = error.text
	if not known.has(key):
		known[key] = error.merged({"play": play(), "total": count})
		_client.notify("error", known[key])
	else:
		known[key].total += count
		_grown[error.kind + key] = known[key]


## The first failure stands, and otherwise the first success.
func add_verdict(passed: bool, text: String) -> void:
	if _kept.verdict.is_empty() or (_kept.verdict.passed and not passed):
		_kept.verdict = {"passed": passed, "play": play()}
		if text:
			_kept.verdict.text = text.left(TEXT_CHARACTERS)
		_client.notify("verdict", _kept.verdict)


## Sends the totals that have grown, now and then.
func poll() -> void:
	if _grown and Time.get_ticks_msec() >= _due_ms and not _client.is_busy():
		flush()


func flush() -> void:
	_due_ms = Time.get_ticks_msec() + REPEATS_EVERY_MS
	for error: Dictionary in _grown.values():
		_client.notify("error", error)
	_grown.clear()


func _send_all() -> void:
	_grown.clear()
	for known: Dictionary in _kept.errors.values():
		for error: Dictionary in known.values():
			_client.notify("error", error)
	if _kept.verdict:
		_client.notify("verdict", _kept.verdict)
