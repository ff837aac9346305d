extends RefCounted
## The state of a game's connection, by the names under which it can be read.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const PEERS: String = "multiplayer:peers"


## Godot logs an error if it is asked for the peers or the id of a closed connection.
static func facts() -> Dictionary:
	var tree: SceneTree = Engine.get_main_loop()
	var api: MultiplayerAPI = tree.get_multiplayer()
	if tree.current_scene and tree.current_scene.is_inside_tree():
		api = tree.current_scene.multiplayer
	var peer: MultiplayerPeer = api.multiplayer_peer
	var is_open: bool = (
		peer and peer.get_connection_status() == MultiplayerPeer.CONNECTION_CONNECTED
	)
	return {
		PEERS: api.get_peers().size() if is_open else 0,
		"multiplayer:id": api.get_unique_id() if is_open else 0,
		"multiplayer:connected": is_open and not peer is OfflineMultiplayerPeer,
	}
