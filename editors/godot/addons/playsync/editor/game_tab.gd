@tool
extends RefCounted
## Tiles the floating window in which Godot embeds a game. Such a game cannot move itself.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Internals := preload("internals.gd")
const Tiles := preload("../shared/tiles.gd")


## A game that is embedded in the editor's main window stays there.
static func place(tile: Array) -> void:
	var game: Control = Internals.embedded_game()
	if game == null or game.get_window() == game.get_tree().root:
		return
	var window: Window = game.get_window()
	if window.visible:
		Tiles.place(window, tile, Tiles.project_shape(), window.size.y - int(game.size.y))
