@tool
extends RefCounted
## Shares a screen among the windows of a play.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")


## Moves `window` to its tile, and shrinks it to fit. `tile` is `[index, count]`, from 1.
##
## `shape` is the size of a game's window, which must be the same for all that share the screen.
## `bar` is the height of what the window has above its game.
static func place(window: Window, tile: Array, shape: Vector2, bar: int = 0) -> void:
	# Until the root has entered the tree, it knows nothing of the main window.
	var id: int = (
		window.get_window_id() if window.is_inside_tree() else DisplayServer.MAIN_WINDOW_ID
	)
	if DisplayServer.window_get_mode(id) != DisplayServer.WINDOW_MODE_WINDOWED:
		DisplayServer.window_set_mode(DisplayServer.WINDOW_MODE_WINDOWED, id)
	var screen: int = DisplayServer.window_get_current_screen(id)
	var area: Rect2i = cell(DisplayServer.screen_get_usable_rect(screen), tile[0], tile[1], shape)
	var frame: Vector2i = DisplayServer.window_get_size_with_decorations(id)
	frame -= DisplayServer.window_get_size(id)
	var inset: Vector2i = DisplayServer.window_get_position(id)
	inset -= DisplayServer.window_get_position_with_decorations(id)
	var room: Vector2 = area.size - frame - Vector2i(0, bar)
	var scale: float = clampf(minf(room.x / shape.x, room.y / shape.y), 0.05, 1.0)
	var size: Vector2i = Vector2i(shape * scale) + Vector2i(0, bar)
	window.min_size = window.min_size.clamp(Vector2i.ZERO, size)
	window.size = size
	window.position = area.position + inset
	if not window.is_inside_tree():
		DisplayServer.window_set_size(size, id)
		DisplayServer.window_set_position(window.position, id)


## Cell `index` of the grid of `count` cells in which windows of that `shape` are largest.
static func cell(screen: Rect2i, index: int, count: int, shape: Vector2) -> Rect2i:
	count = maxi(count, index)
	var grid: Vector2i = Vector2i.ONE
	var best: float = 0.0
	for columns: int in range(1, count + 1):
		var candidate: Vector2i = Vector2i(columns, ceili(float(count) / columns))
		var fit: Vector2 = Vector2(screen.size) / Vector2(candidate) / shape
		if minf(fit.x, fit.y) >= best:
			best = minf(fit.x, fit.y)
			grid = candidate
	@warning_ignore("integer_division")
	var size: Vector2i = screen.size / grid
	var place_in_grid: Vector2i = Vector2i((index - 1) % grid.x, floori((index - 1.0) / grid.x))
	return Rect2i(screen.position + size * place_in_grid, size)


## The size of the game's window, by the project's settings.
static func project_shape() -> Vector2:
	var shape: Vector2 = Vector2(_size("window_width_override"), _size("window_height_override"))
	if shape.x > 0 and shape.y > 0:
		return shape
	return Vector2(maxi(_size("viewport_width"), 1), maxi(_size("viewport_height"), 1))


static func _size(key: String) -> int:
	return ProjectSettings.get_setting_with_override("display/window/size/" + key)
