extends RefCounted
## Pauses and steps netfox, which takes its ticks from the wall clock and has no pause of its own.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

enum State { RUNNING, PAUSED, RESUMING }

## What is used of `NetworkTime`, and of `NetworkTimeSynchronizer`.
const OF_TIME: PackedStringArray = [
	"_clock", "_last_process_time", "_next_tick_time", "_was_paused"
]
const OF_SYNCHRONIZER: PackedStringArray = ["_clock", "_awaiting_samples"]

var _time: Node
var _synchronizer: Node
var _state: State = State.RUNNING
var _owed_ticks: int = 0


func _init(tree: SceneTree, gate: RefCounted) -> void:
	_time = tree.root.get_node_or_null("NetworkTime")
	_synchronizer = tree.root.get_node("NetworkTimeSynchronizer")
	if not _has_all(_time, OF_TIME) or not _has_all(_synchronizer, OF_SYNCHRONIZER):
		push_warning("playsync: the clock of this version of netfox runs on through a pause")
		return
	gate.paused.connect(_on_paused)
	gate.stepped.connect(_on_stepped)
	gate.resumed.connect(_on_resumed)
	tree.process_frame.connect(_on_process_frame)


func _has_all(node: Node, properties: PackedStringArray) -> bool:
	for property: String in properties:
		if node == null or not property in node:
			return false
	return true


func _on_paused() -> void:
	_state = State.PAUSED
	_set_running(false)
	_hold_clocks()


func _on_stepped() -> void:
	_owed_ticks += 1


## The frame in which a game thaws has a delta of 0, by which netfox divides.
func _on_resumed(_seconds: float) -> void:
	_state = State.RESUMING


func _on_process_frame() -> void:
	if _state == State.RUNNING:
		return
	_hold_clocks()
	while _owed_ticks > 0:
		_owed_ticks -= 1
		_run_tick()
		_hold_clocks()
	if _state == State.RESUMING:
		_state = State.RUNNING
		_set_running(true)


func _set_running(is_running: bool) -> void:
	_time.set_process(is_running)
	_time.set_physics_process(is_running)


## Takes the real time since netfox last looked out of both its clocks.
func _hold_clocks() -> void:
	if not _time.is_initial_sync_done():
		return
	var now: float = _time._clock.get_raw_time()
	_synchronizer._clock.adjust(_time._clock.last_step - now)
	_time._clock.last_step = now
	# A ping that spans the pause would measure it.
	_synchronizer._awaiting_samples.clear()
	_time._was_paused = false


## Half a tick past the next one's time, netfox runs just that one, whatever it is ahead or behind.
func _run_tick() -> void:
	if not _time.is_initial_sync_done():
		return
	var after: float = _time._clock.get_time() + _time.ticktime
	_time._last_process_time = _time._next_tick_time + _time.ticktime / 2.0
	_time._clock.time = _time._last_process_time
	_time._process(_time.get_process_delta_time())
	if _time.sync_to_physics:
		_time._physics_process(_time.get_physics_process_delta_time())
	_time._clock.time = after
	_time._last_process_time = after
	_synchronizer._clock.adjust(_time.ticktime)
