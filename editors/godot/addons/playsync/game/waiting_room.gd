extends RefCounted
## A game's window before its scene tree has begun: shows what it waits for, and hears the user.
##
## No node can be drawn yet. The game's nodes are taken off the root meanwhile, or they would be
## told of the window's focus before their `_ready`.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

signal input_received(event: InputEvent)
signal closed

const BACKGROUND: Color = Color(0.13, 0.14, 0.17)
const DRAW_EVERY_MS: int = 250
## How many lines of its text would fill the window.
const LINES: float = 14.0

var _root: Window
var _nodes: Array[Node]
var _viewport: RID = RenderingServer.viewport_create()
var _canvas: RID = RenderingServer.canvas_create()
var _item: RID = RenderingServer.canvas_item_create()
var _draw_at_ms: int = 0


func _init(root: Window) -> void:
	_root = root
	_nodes = root.get_children()
	for node: Node in _nodes:
		root.remove_child(node)
	RenderingServer.canvas_item_set_parent(_item, _canvas)
	RenderingServer.viewport_attach_canvas(_viewport, _canvas)
	RenderingServer.viewport_set_update_mode(_viewport, RenderingServer.VIEWPORT_UPDATE_ALWAYS)
	RenderingServer.viewport_set_active(_viewport, true)
	# The root sets its own as it enters the tree.
	DisplayServer.window_set_input_event_callback(input_received.emit)
	DisplayServer.window_set_window_event_callback(_on_window_event)


func leave() -> void:
	for id: RID in [_item, _canvas, _viewport]:
		RenderingServer.free_rid(id)
	for node: Node in _nodes:
		_root.add_child(node)


func poll(text: String) -> void:
	DisplayServer.process_events()
	if Time.get_ticks_msec() >= _draw_at_ms:
		_draw_at_ms = Time.get_ticks_msec() + DRAW_EVERY_MS
		_draw(text)


func _draw(text: String) -> void:
	var size: Vector2i = DisplayServer.window_get_size()
	var area: Rect2 = Rect2(Vector2.ZERO, size)
	var font_size: int = maxi(roundi(mini(size.x, size.y) / LINES), 1)
	var start: Vector2 = Vector2(0.0, size.y / 2.0 - font_size)
	RenderingServer.viewport_set_size(_viewport, size.x, size.y)
	RenderingServer.viewport_attach_to_screen(_viewport, area)
	RenderingServer.canvas_item_clear(_item)
	RenderingServer.canvas_item_add_rect(_item, area, BACKGROUND)
	ThemeDB.fallback_font.draw_multiline_string(
		_item, start, text, HORIZONTAL_ALIGNMENT_CENTER, size.x, font_size
	)
	RenderingServer.force_draw()


func _on_window_event(event: int) -> void:
	if event == DisplayServer.WINDOW_EVENT_CLOSE_REQUEST:
		closed.emit()
