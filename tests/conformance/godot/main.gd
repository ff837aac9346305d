extends Node
## The conformance game; see ../README.md.

var _stage: String = OS.get_environment("STAGE")
var _side: int = int(OS.get_environment("SIDE"))
var _done: int = 0
var _grumbles: bool = false
var _space_ticks: int = 0


func _physics_process(_delta: float) -> void:
	_space_ticks += int(Input.is_key_pressed(KEY_SPACE))
	Playsync.watch("space", _space_ticks)
	if FileAccess.file_exists(_stage + "/gone"):
		Playsync.fail("left alone")
	var file: String = "%s/orders%d" % [_stage, _side]
	var orders: PackedStringArray = FileAccess.get_file_as_string(file).split("\n", false)
	if _done < orders.size():
		_obey(orders[_done].split(" "))
		_done += 1


func _exit_tree() -> void:
	FileAccess.open(_stage + "/gone", FileAccess.WRITE)
	if _grumbles:
		push_error("too late")


func _obey(words: PackedStringArray) -> void:
	match words[0]:
		"error":
			for _time: int in 3:
				push_error("no path")
		"fail":
			Playsync.fail("off the track")
		"check":
			_check(int(words[1]))
		"grumble":
			_grumbles = true
		"exit":
			Playsync.fail("gave up")
			get_tree().quit(int(words[1]))


func _check(tick: int) -> void:
	var bytes: PackedByteArray = []
	var numbers: PackedInt32Array = []
	bytes.resize(65536)
	numbers.resize(16384)
	bytes[-1] = _side if tick == 29 else 0
	numbers[-1] = bytes[-1]
	Playsync.check("near", tick, _side / 10.0, 0.25)
	Playsync.check("far", tick, _side, 0.25)
	Playsync.check("bytes", tick, bytes)
	Playsync.check("numbers", tick, numbers)
