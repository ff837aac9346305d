@tool
extends EditorDebuggerPlugin
## The editor's games: one, or several with Debug > Customize Run Instances.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

signal added(game: RefCounted)

const Channel := preload("../channel.gd")
const Game := preload("game.gd")
const RunInstances := preload("run_instances.gd")

var _client: RefCounted
var _by_session: Dictionary = {}


func _init(client: RefCounted = null) -> void:
	_client = client


## Every debugger tab, with or without a process, but those of players.
func all() -> Array[RefCounted]:
	var games: Array[RefCounted] = []
	for game: RefCounted in _by_session.values():
		if game.visitor == null:
			games.append(game)
	return games


## The players that use this editor's debugger.
func visitors() -> Array[RefCounted]:
	var found: Array[RefCounted] = []
	for game: RefCounted in _by_session.values():
		if game.visitor:
			found.append(game.visitor)
	return found


## In the order of their numbers.
func alive() -> Array[RefCounted]:
	var games: Array[RefCounted] = []
	games.assign(all().filter(func(game: RefCounted) -> bool: return game.alive))
	games.sort_custom(func(a: RefCounted, b: RefCounted) -> bool: return a.instance < b.instance)
	return games


## Whether `property` is set in a game that is alive.
func any(property: StringName) -> bool:
	return alive().any(func(game: RefCounted) -> bool: return true if game.get(property) else false)


## Whether `property` is set in every game that is alive, and there is one.
func every(property: StringName) -> bool:
	var games: Array[RefCounted] = alive()
	return (
		not games.is_empty()
		and games.all(func(game: RefCounted) -> bool: return game.get(property))
	)


## The first text that a game of this run has in `property`.
func first(property: StringName) -> String:
	for game: RefCounted in all():
		if game.get(property):
			return game.get(property)
	return ""


func _setup_session(session_id: int) -> void:
	_by_session[session_id] = Game.new(get_session(session_id), _client)
	_by_session[session_id].started.connect(_on_started.bind(session_id))
	added.emit(_by_session[session_id])


## A player says what it is only once it has loaded, and would count as a game until then.
func _on_started(session_id: int) -> void:
	var own: Array = alive().filter(func(game: RefCounted) -> bool: return game.has_agent)
	if own.size() >= RunInstances.count():
		_by_session[session_id].become_visitor()


func _has_capture(prefix: String) -> bool:
	return prefix == Channel.PREFIX


func _capture(message: String, data: Array, session_id: int) -> bool:
	_by_session[session_id].receive(message.get_slice(":", 1), data)
	return true
