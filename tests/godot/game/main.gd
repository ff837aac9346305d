extends Node2D
## Uses what real games use and a leak count might trip over. The file `mode` makes it misbehave.

const Lap := preload("res://lap.gd")
const Samples := preload("res://samples.gd")

const CAR: PackedScene = preload("res://car.tscn")

static var records: Dictionary = {"best": [Lap.new()]}

var _mode: String = FileAccess.get_file_as_string("res://mode")
var _ticks: int = 0
var _loader: Thread = Thread.new()
var _closing: bool = false


func _ready() -> void:
	var me: Node = get_node("/root/Playsync")
	var role: Array = [me.editor_name, me.role, me.index, me.count, ",".join(me.tags)]
	print("I am %s, a %s, %d of %d, tagged %s" % role)
	push_warning("a warning with \u001b[1m control \v characters \\v")
	me.watch("index", me.index)
	_write_ticks()

	add_child(CAR.instantiate())
	create_tween().set_loops().tween_property($Score, "position:x", 9.0, 1.0)
	get_tree().create_tween().tween_callback(print.bind(Lap.new())).set_delay(1000.0)
	get_tree().create_timer(1000.0).timeout.connect(print.bind(Lap.new()))
	$Music.stream = AudioStreamGenerator.new()
	$Music.play()
	match _mode:
		"leak":
			for _i: int in 3:
				Sprite2D.new()
			for _i: int in 5:
				Object.new()
			var lap: Lap = Lap.new()
			lap.other = Lap.new()
			lap.other.other = lap
		"error":
			get_node_or_null("Missing").queue_free()
		"loader":
			_loader.start(_load_until_closed)
		"samples":
			Samples.show_to(me, self)
	_wait_for_ever()


func _notification(what: int) -> void:
	if what == NOTIFICATION_WM_CLOSE_REQUEST:
		_closing = true
	elif what == NOTIFICATION_PREDELETE and _mode == "loader":
		# Long enough for the editor to ask for the remote tree.
		OS.delay_msec(1200)


func _exit_tree() -> void:
	if _mode == "samples":
		$/root/Playsync.check("last", 0, true)
	if _mode == "crash on exit":
		OS.crash("no way out")
	if _loader.is_started():
		_loader.wait_to_finish()
		push_error("the server has gone")


func _physics_process(delta: float) -> void:
	assert(delta > 0.0)
	_ticks += 1
	_write_ticks()
	match [_mode, _ticks]:
		["crash", 20]:
			OS.kill(OS.get_process_id())
		["fatal", 20]:
			OS.crash("out of fuel")
		["assert", 20]:
			assert(_ticks < 0, "no brakes")
		["overflow", 20]:
			_recurse()
		["exception", 20]:
			_throw()
		["samples", _]:
			$/root/Playsync.check("ticks", _ticks, _ticks)
		["noisy", _]:
			push_error("a flat tyre")
			get_node("Pit")
		["status", 20]:
			$/root/Playsync.fail("last place")
			$/root/Playsync.succeed()
			get_tree().quit(3)
		["quit", 20]:
			$/root/Playsync.succeed("first place")
			get_tree().quit()
		["long load", 20]:
			$/root/Playsync.succeed()
			OS.delay_msec(9000)
		["shortcut", 20]:
			var key: InputEventKey = InputEventKey.new()
			key.keycode = KEY_F8
			key.pressed = true
			get_window().window_input.emit(key)
		["breakpoint", 20]:
			breakpoint


func _recurse() -> void:
	_recurse()  # for ever


## Tells the debugger what Godot tells it of an exception in C#.
func _throw() -> void:
	var type: String = "System.InvalidOperationException"
	var file: String = ProjectSettings.globalize_path("res://Kart.cs")
	var error: Array = [0, 0, 0, 0, "", "void Linq.First()", 0, type, type + ": no wheels", false]
	var frames: Array = ["", "void Linq.First()", 0, file, "void Kart.Drive()", 7]
	EngineDebugger.send_message("error", error + [frames.size()] + frames)


func _load_until_closed() -> void:
	while not _closing:
		OS.delay_msec(10)


func _wait_for_ever() -> void:
	await get_tree().create_timer(1000.0).timeout


## The game's own count, to hold against the frame that the addon reports.
func _write_ticks() -> void:
	$/root/Playsync.watch("ticks", _ticks)
	FileAccess.open("res://ticks", FileAccess.WRITE).store_string(str(_ticks))
