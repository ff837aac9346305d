extends Node
## The `Playsync` autoload: tells game code its part, and takes its values and its verdict.
##
## It works in a game that the editor started, and in a development build that playsync started as
## a player. Anywhere else, as in a shipped game, it does nothing and keeps these defaults.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The play has paused this game. A clock of its own should stand still until `resumed`.
signal paused
## One frame of a step begins. The game stays paused, and a clock of its own should give one tick.
signal stepped
## The game runs freely again, `seconds` of real time after it last did.
signal resumed(seconds: float)
## A server's port has changed, as it does when a host leaves its menu.
signal server_changed

const Channel := preload("channel.gd")

## Its name on the dashboard.
var editor_name: String = ""
## Its role, such as "server" or "client".
var role: String = ""
## Which copy this is, from 1: of an entry in `playsync.toml`, or of the editor's Run Instances.
var index: int = 1
## How many such copies there are.
var count: int = 1
## Its tags in `playsync.toml`.
var tags: PackedStringArray = []
## How many games take part in this play on all machines, the server included.
var players: int = 1
## An address at which this machine reaches the session's server. Empty without one.
var server_address: String = ""
## The port that the server serves on. 0 while that is not known.
var server_port: int = 0

var _servers: Dictionary = {}
var _agent: Node
var _recorder: RefCounted


func _init() -> void:
	# Not preloads: a shipped game never so much as loads the rest of the addon.
	var link: RefCounted
	if OS.is_debug_build() and OS.get_environment(Channel.PLAYER) == "1":
		link = load("res://addons/playsync/player/member.gd").new()
	elif OS.has_feature("editor") and EngineDebugger.is_active():
		var identity: Variant = str_to_var(OS.get_environment(Channel.IDENTITY))
		if identity == null:
			identity = load("res://addons/playsync/shared/identity_file.gd").take()
		if identity is Dictionary:
			link = load("res://addons/playsync/game/editor_link.gd").new(identity)
	if link == null:
		return
	_take(link.identity)
	_agent = load("res://addons/playsync/game/agent.gd").new(link)
	_recorder = _agent.recorder
	_agent.told.connect(_take)
	_agent.gate.paused.connect(paused.emit)
	_agent.gate.stepped.connect(stepped.emit)
	_agent.gate.resumed.connect(resumed.emit)
	add_child(_agent)


## An address at which this game reaches the server of that name. Empty if there is none.
func address_of(server: String) -> String:
	return _servers.get(server, {}).get("address", "")


## The port at which this game reaches the server of that name. 0 while that is not known.
func port_of(server: String) -> int:
	return int(_servers.get(server, {}).get("port", 0))


## Says that this play went well, for `playsync run --verdict`. The game runs on.
func succeed(text: String = "") -> void:
	if is_instance_valid(_agent):
		_agent.give_verdict(true, text)


## Says that this play went wrong, and why. A later `succeed` does not undo it.
func fail(text: String) -> void:
	if is_instance_valid(_agent):
		_agent.give_verdict(false, text)


## Shows `value` beside the other games' for `key`. It is never judged.
func watch(key: String, value: Variant) -> void:
	if _recorder:
		_recorder.watch(key, value)


## Says that every game that checks `key` on `tick` must have this `value`, or else it is a desync.
## `tick` is the game's own number for that moment of its simulation, from 0. A later call for
## the same tick corrects this one. Numbers that lie within `tolerance` of each other are equal.
func check(key: String, tick: int, value: Variant, tolerance: float = 0.0) -> void:
	if _recorder:
		_recorder.check(key, tick, value, tolerance)


func _take(identity: Dictionary) -> void:
	var old: Array = [server_port, _servers]
	_servers = identity.get("servers", _servers)
	editor_name = identity.name
	role = identity.role
	index = identity.index
	count = identity.count
	tags = identity.tags
	players = identity.get("players", players)
	server_address = identity.get("server_address", server_address)
	server_port = identity.get("server_port", server_port)
	if [server_port, _servers] != old:
		server_changed.emit()
