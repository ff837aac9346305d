@tool
extends RefCounted
## Makes a game's identity: a dictionary of what the `Playsync` autoload shows, and of its `tile`.
##
## A tile is `[index, count]`: which of the machine's game windows this is, from 1. `[]` is none.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("fields.gd")

const NAME_BYTES: int = 128


## What `playsync launch` says in its variables.
static func from_launcher() -> Dictionary:
	var tile: PackedStringArray = variable("tile").split("/")
	return {
		"name": fit(variable("name")),
		"role": fit(variable("role")),
		"index": maxi(variable("index").to_int(), 1),
		"count": maxi(variable("count").to_int(), 1),
		"tags": labels(variable("tags").split(",")),
		"players": maxi(variable("players").to_int(), 1),
		"server_address": variable("server_address"),
		"server_port": variable("server_port").to_int(),
		"tile": [tile[0].to_int(), tile[1].to_int()] if tile.size() == 2 else [],
	}


## The keys that the node gives in a `play` or a `setup`.
static func from_node(params: Dictionary) -> Dictionary:
	var server: Dictionary = Fields.object(params, "server")
	var tile: Dictionary = Fields.object(params, "tile")
	return {
		"players": maxi(Fields.number(params, "players", 1), 1),
		"server_address": Fields.text(server, "address"),
		"server_port": Fields.number(server, "port", 0),
		"tile": [Fields.number(tile, "index", 1), Fields.number(tile, "count", 1)] if tile else [],
	}


## The keys that a game takes from a `setup` while it runs. It keeps a server that has gone.
static func news_of_servers(setup: Dictionary) -> Dictionary:
	var server: Dictionary = Fields.object(setup, "server")
	var news: Dictionary = {"servers": Fields.object(setup, "servers")}
	if server.has("port"):
		news.server_address = Fields.text(server, "address")
		news.server_port = Fields.number(server, "port", 0)
	return news


static func variable(key: String) -> String:
	return OS.get_environment("PLAYSYNC_" + key.to_upper())


## Those of `texts` that are not blank, each cut to the length that a node takes.
static func labels(texts: Array) -> PackedStringArray:
	var fitted: PackedStringArray = []
	for text: Variant in texts:
		if fit(str(text)):
			fitted.append(fit(str(text)))
	return fitted


static func fit(text: String) -> String:
	text = text.strip_edges().left(NAME_BYTES)
	while text.to_utf8_buffer().size() > NAME_BYTES:
		text = text.left(-1)
	return text
