extends Node
## The game of godot_checks.py: times its checks, and the addon's work in the same frame.
##
## The run has a stage for each load. Each window of frames gives its mean, which includes the
## frames that send, and the median leaves out windows in which something else had the processor.

enum Load { NONE, SMALL, BYTES, UNITS }

const WINDOW_FRAMES: int = 12
const STAGE_FRAMES: int = 50 * WINDOW_FRAMES
const STATE_BYTES: int = 1 << 16

var _keys: Array = range(16).map(func(number: int) -> String: return "unit %d" % number)
var _bytes: PackedByteArray = []
var _units: Dictionary = {}
var _tick: int = 0
var _frame: int = 0
var _began_usec: int = 0
var _spent_usec: int = 0
## The mean of each window, by load.
var _means: Array[Array] = [[], [], [], []]


## The addon connects to this signal in its `_ready`, and so between these two.
func _init() -> void:
	Engine.get_main_loop().process_frame.connect(_before_addon)


func _ready() -> void:
	Engine.max_fps = 60
	get_tree().process_frame.connect(_after_addon)
	_bytes.resize(STATE_BYTES)
	for id: int in 900:
		_units[id] = {"at": Vector3(id, id / 7.0, 1), "hp": id, "v": id / 3.0}


func _physics_process(_delta: float) -> void:
	_tick += 1
	var x: float = _tick / 7.0
	var values: Array = [_tick * 2654435761, x, Vector3(x, -x, 1 / x), [_tick, x, true, "idle"]]
	var began: int = Time.get_ticks_usec()
	match _load():
		Load.SMALL:
			for index: int in _keys.size():
				Playsync.check(_keys[index], _tick, values[index % 4])
		Load.BYTES:
			Playsync.check("bytes", _tick, _bytes)
		Load.UNITS:
			Playsync.check("units", _tick, _units)
	_spent_usec += Time.get_ticks_usec() - began


func _load() -> int:
	return mini(floori(float(_frame) / STAGE_FRAMES), Load.UNITS)


func _before_addon() -> void:
	_began_usec = Time.get_ticks_usec()


func _after_addon() -> void:
	_spent_usec += Time.get_ticks_usec() - _began_usec
	if (_frame + 1) % WINDOW_FRAMES == 0:
		_means[_load()].append(_spent_usec / 1000.0 / WINDOW_FRAMES)
		_spent_usec = 0
	_frame += 1
	if _frame == Load.size() * STAGE_FRAMES:
		Playsync.succeed("%.3f %.3f %.3f %.3f" % _means.map(_median))


func _median(samples: Array) -> float:
	samples.sort()
	return samples[samples.size() >> 1]
