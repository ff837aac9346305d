extends RefCounted
## Keeps what a game watches and checks, from any thread, and passes it to its link in batches.
##
## A call only copies what the game could change afterwards. A worker thread makes the JSON.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Channel := preload("../channel.gd")

const CHECKS_EVERY_MS: int = 50
const VALUES_EVERY_MS: int = 100
const FPS_EVERY_MS: int = 1000
## As many as the node keeps.
const MOST_KEYS: int = 64
const KEY_CHARACTERS: int = 128
## A checked value with more items is packed by the engine, which is many times faster than a walk.
const WALKED_ITEMS: int = 128
## How `var_to_bytes` begins an object, of which it keeps only the id.
const OBJECT_HEADER: int = TYPE_OBJECT | 1 << 16
## What a check, and an item in it, are reckoned to take.
const CHECK_BYTES: int = 64
const ITEM_BYTES: int = 16
## With this much waiting, a batch goes early; the frame waits for the worker; checks are dropped.
const BATCH_BYTES: int = 1 << 16
const BACKLOG_BYTES: int = 1 << 21
const QUEUE_BYTES: int = 1 << 26
const NO_TASK: int = -1

var _link: RefCounted
## `encoder.gd` and `snapshot.gd`, from the first value on. Many games have none.
var _encoder: RefCounted
var _snapshot: GDScript
var _mutex: Mutex = Mutex.new()
var _watched: Dictionary = {}
var _has_new_values: bool = false
## Each has the key, the tick, the value, and whether that is packed.
var _checks: Array = []
var _tolerances: Dictionary = {}
var _bytes: int = 0
## All checks of this run, those that were dropped included.
var _total: int = 0
var _total_sent: int = 0
var _warned: Dictionary = {}
## The batch that the worker has.
var _batch: Dictionary = {}
var _task: int = NO_TASK
## The debugger can call for a flush between any two lines, and so in the middle of another.
var _is_sending: bool = false
var _checks_due_ms: int = 0
var _values_due_ms: int = 0
var _fps_since_ms: int = 0
var _fps_since_frame: int = 0


func _init(link: RefCounted) -> void:
	_link = link


func watch(key: String, value: Variant) -> void:
	if not _link.has_node:
		return
	if _encoder == null:
		_load_encoder()
	if typeof(value) > TYPE_NODE_PATH:
		var room: Array = [_encoder.VALUE_BYTES]
		value = _snapshot.of(value, room)
		if room[0] < 0:
			value = _encoder.TOO_LARGE
	_mutex.lock()
	if _watched.has(key) or (_watched.size() < MOST_KEYS and key.length() <= KEY_CHARACTERS):
		_watched[key] = value
		_has_new_values = true
	else:
		var limits: Array = [MOST_KEYS, KEY_CHARACTERS]
		_warn(key, "is not watched; use at most %d keys, of up to %d characters" % limits)
	_mutex.unlock()


## The latest value of each key.
func watched() -> Dictionary:
	_mutex.lock()
	var values: Dictionary = _watched.duplicate()
	_mutex.unlock()
	return values


func check(key: String, tick: int, value: Variant, tolerance: float) -> void:
	if not _link.has_node:
		return
	if _encoder == null:
		_load_encoder()
	var entry: Array = [key, tick, value, false]
	var bytes: int = _copy_value(entry) if typeof(value) > TYPE_NODE_PATH else 0
	_mutex.lock()
	if tick < 0:
		_warn(key, "is not checked on a negative tick; count ticks from 0")
	elif bytes < 0:
		_warn(key, "is too large to check, or holds itself; check its parts, or a hash")
	elif _bytes >= QUEUE_BYTES:
		_warn(key, "found the queue of checks full; check less in one frame, or a hash")
	elif tolerance == 0.0 or _keep_tolerance(key, tolerance):
		_checks.append(entry)
		_bytes += CHECK_BYTES + bytes
	_total += 1
	_mutex.unlock()


## Call once a frame. Sends what is due.
func poll(frame: int) -> void:
	var now: int = Time.get_ticks_msec()
	var is_due: bool = now >= _checks_due_ms or _bytes >= BATCH_BYTES
	var has_work: bool = is_due if _task == NO_TASK else WorkerThreadPool.is_task_completed(_task)
	if not has_work and _bytes < BACKLOG_BYTES:
		return
	_is_sending = true
	_finish_task()
	if is_due and _link.has_node:
		_checks_due_ms = now + CHECKS_EVERY_MS
		_batch = _take(frame, false)
		_count_frames(now)
		if _batch.has("checks") or _batch.has("values"):
			_task = WorkerThreadPool.add_task(_encoder.encode.bind(_batch), true)
		elif _batch.has("fps"):
			_link.send(Channel.BATCH, [_batch])
	_is_sending = false


## Sends all checks and every value now: the game stands still or ends, or the node is a new one.
func flush(frame: int) -> void:
	if _is_sending:
		return
	_is_sending = true
	_finish_task()
	if _link.has_node and (_total > 0 or _watched):
		var batch: Dictionary = _take(frame, true)
		_encoder.encode(batch)
		_link.send(Channel.BATCH, [batch])
	_is_sending = false


func _load_encoder() -> void:
	var script: GDScript = load("res://addons/playsync/game/encoder.gd")
	_mutex.lock()
	if _encoder == null:
		_snapshot = script.Snapshot
		_encoder = script.new()
	_mutex.unlock()


## Gives a check a value that the game cannot change. Returns its bytes, or -1 if it cannot.
func _copy_value(entry: Array) -> int:
	var value: Variant = entry[2]
	if value is PackedByteArray:
		entry[2] = value.duplicate()
		return value.size()
	var room: Array = [WALKED_ITEMS]
	entry[2] = _snapshot.of(value, room)
	if room[0] >= 0:
		return (WALKED_ITEMS - room[0]) * ITEM_BYTES
	if room[0] <= _snapshot.TOO_DEEP:
		return -1
	var packed: PackedByteArray = var_to_bytes(value)
	if packed and not packed.to_int32_array().has(OBJECT_HEADER):
		entry[2] = packed
		entry[3] = true
		return packed.size()
	room[0] = _snapshot.MOST_ITEMS
	entry[2] = _snapshot.of(value, room)
	return (_snapshot.MOST_ITEMS - room[0]) * ITEM_BYTES if room[0] >= 0 else -1


## Returns whether it is one.
func _keep_tolerance(key: String, tolerance: float) -> bool:
	if tolerance < 0.0 or not is_finite(tolerance):
		_warn(key, "is not checked; give a tolerance that is a finite number from 0")
		return false
	_tolerances[key] = tolerance
	return true


func _finish_task() -> void:
	if _task != NO_TASK:
		WorkerThreadPool.wait_for_task_completion(_task)
		_task = NO_TASK
		_link.send(Channel.BATCH, [_batch])


func _take(frame: int, is_urgent: bool) -> Dictionary:
	var now: int = Time.get_ticks_msec()
	var batch: Dictionary = {"frame": frame, "is_urgent": is_urgent}
	_mutex.lock()
	if is_urgent or (_has_new_values and now >= _values_due_ms):
		batch["values"] = _watched.duplicate()
		_has_new_values = false
		_values_due_ms = now + VALUES_EVERY_MS
	# A flush repeats the total, in case the debugger dropped the batch before it.
	if _checks or _total != _total_sent or (is_urgent and _total > 0):
		batch["checks"] = _checks
		batch["total"] = _total
		batch["tolerances"] = _tolerances
		_total_sent = _total
		_checks = []
		_tolerances = {}
		_bytes = 0
	_mutex.unlock()
	return batch


func _count_frames(now: int) -> void:
	if now - _fps_since_ms < FPS_EVERY_MS and _fps_since_ms != 0:
		return
	var frames: int = Engine.get_process_frames() - _fps_since_frame
	if _fps_since_ms != 0:
		_batch["fps"] = frames * 1000.0 / (now - _fps_since_ms)
	_fps_since_ms = now
	_fps_since_frame += frames


## Each problem is named once a run.
func _warn(key: String, problem: String) -> void:
	if not _warned.has(problem):
		_warned[problem] = true
		push_warning('playsync: "%s" %s' % [key.left(KEY_CHARACTERS), problem])
