extends RefCounted
## Sends the last values and checks, and the census, when it is freed.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Census := preload("census.gd")
const Channel := preload("../channel.gd")

var census: RefCounted = Census.new()

var _link: RefCounted
var _recorder: RefCounted
var _gate: RefCounted


func _init(link: RefCounted, recorder: RefCounted, gate: RefCounted) -> void:
	_link = link
	_recorder = recorder
	_gate = gate


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_recorder.flush(_gate.frame)
		_link.ask(Channel.LEAVING, [census.take()])
		_link.close()
