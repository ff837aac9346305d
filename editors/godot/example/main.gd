extends Node2D
## Each player steers a dot with the arrow keys, and sees everyone else's.
##
## The dots kick a ball. The server sends only where they were on each tick, and every game
## simulates the ball for itself.

const Ball := preload("ball.gd")

const SAVE: String = "user://dot.cfg"
const SPEED: float = 300.0
const RADIUS: float = 16.0
const VERDICT_TICK: int = 60

var _own: Vector2 = Vector2(randf_range(100, 700), randf_range(100, 350))
## The name and the place of each dot, by its peer's id.
var _dots: Dictionary = {}
var _ball: Ball = Ball.new()
## A planted bug: the tick on which this game's ball slips by a pixel.
var _slip_tick: int = OS.get_environment("DOTS_SLIP").to_int()


func _ready() -> void:
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	var port: int = Playsync.server_port if Playsync.server_port else 7777
	if Playsync.role == "server":
		peer.create_server(port)
		multiplayer.multiplayer_peer = peer
	elif Playsync.role == "client":
		peer.create_client(Playsync.server_address, port)
		multiplayer.multiplayer_peer = peer
	multiplayer.peer_connected.connect(_on_peer_connected)
	multiplayer.peer_disconnected.connect(func(id: int) -> void: _dots.erase(id))
	multiplayer.connection_failed.connect(Playsync.fail.bind("the server did not answer"))

	var save: ConfigFile = ConfigFile.new()
	if save.load(SAVE) == OK:
		_own = save.get_value("dot", "place", _own)


func _exit_tree() -> void:
	var save: ConfigFile = ConfigFile.new()
	save.set_value("dot", "place", _own)
	save.save(SAVE)


func _physics_process(delta: float) -> void:
	_own += Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") * SPEED * delta
	_own = _own.clamp(Vector2.ZERO, get_viewport_rect().size)
	if multiplayer.multiplayer_peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED:
		_move.rpc(Playsync.editor_name, _own)
		# The ball waits until everyone is here.
		if multiplayer.is_server() and (_ball.tick > 0 or _dots.size() >= Playsync.players):
			_step.rpc(_dots.values().map(func(dot: Dictionary) -> Vector2i: return dot.place))
	Playsync.watch("dots", _dots.size())
	queue_redraw()


func _draw() -> void:
	draw_circle(_ball.place, RADIUS / 2, Color.WHITE)
	for dot: Dictionary in _dots.values():
		draw_circle(dot.place, RADIUS, Color.from_hsv(dot.name.hash() % 7 / 7.0, 0.6, 1.0))
		draw_string(ThemeDB.fallback_font, dot.place + Vector2(RADIUS, -RADIUS), dot.name)


func _on_peer_connected(id: int) -> void:
	if multiplayer.is_server():
		_catch_up.rpc_id(id, _ball.tick, _ball.place, _ball.velocity)


@rpc("any_peer", "call_local", "unreliable")
func _move(player: String, place: Vector2) -> void:
	_dots[multiplayer.get_remote_sender_id()] = {"name": player, "place": place}


@rpc("authority", "call_remote", "reliable")
func _catch_up(tick: int, place: Vector2i, velocity: Vector2i) -> void:
	_ball.tick = tick
	_ball.place = place
	_ball.velocity = velocity


@rpc("authority", "call_local", "reliable")
func _step(dots: Array) -> void:
	_ball.step(dots)
	if _ball.tick == _slip_tick:
		_ball.place.x += 1
	Playsync.watch("ball", _ball.place)
	Playsync.check("ball", _ball.tick, {"place": _ball.place, "velocity": _ball.velocity})
	if _ball.tick == VERDICT_TICK:
		Playsync.succeed("%d dots" % dots.size())
