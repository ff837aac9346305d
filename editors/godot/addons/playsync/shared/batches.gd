@tool
extends RefCounted
## Passes one game's batches of values and checks to the node; see `game/recorder.gd`.
##
## While the node is behind with reading, values wait, and checks are dropped and counted.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

var _client: RefCounted
## The JSON of each value that waits, by the JSON of its key.
var _values: Dictionary = {}
## How many of the game's checks the node has been sent, or told are dropped.
var _accounted: int = 0
var _total: int = 0


func _init(client: RefCounted) -> void:
	_client = client


## `game` is the number of the one that sent it, if the editor runs several.
func pass_on(batch: Dictionary, game: int) -> void:
	_values.merge(batch.get("values", {}), true)
	_total = batch.get("total", _total)
	if not _client.is_attached or (_client.is_busy() and not batch.is_urgent):
		return
	var whose: String = ',"game":%d' % game if game else ""
	var parts: Array = batch.get("checks", [["", 0]])
	# This also counts those in a batch for which the debugger's queue had no room.
	var dropped: int = _total - _accounted
	for part: Array in parts:
		dropped -= part[1]
	_accounted = _total
	for part: Array in parts:
		if part[1] > 0 or dropped > 0:
			var rest: Array = [batch.get("tolerances", "{}"), maxi(dropped, 0), whose]
			var checks: String = '{"checks":[' + part[0]
			_client.notify_json("checks", checks + '],"tolerances":%s,"dropped":%d%s}' % rest)
			dropped = 0
	if _values or batch.has("fps"):
		var pairs: PackedStringArray = []
		for key: String in _values:
			pairs.append(key + ":" + _values[key])
		_values.clear()
		var fps: String = ',"fps":%.1f' % batch.fps if batch.has("fps") else ""
		var values: String = '{"values":{' + ",".join(pairs)
		_client.notify_json("values", values + '},"frame":%d%s%s}' % [batch.frame, fps, whose])
