extends RefCounted
## Shows in a game's window what it waits for. No node can be drawn before the scene has entered.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const BACKGROUND: Color = Color(0.13, 0.14, 0.17)
const DRAW_EVERY_MS: int = 250
## How many lines of its text would fill the window.
const LINES: float = 14.0

var _canvas: RID = RenderingServer.canvas_create()
var _item: RID = RenderingServer.canvas_item_create()
var _draw_at_ms: int = 0


func _init(window: Window) -> void:
	RenderingServer.canvas_item_set_parent(_item, _canvas)
	RenderingServer.viewport_attach_canvas(window.get_viewport_rid(), _canvas)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		RenderingServer.free_rid(_item)
		RenderingServer.free_rid(_canvas)


func draw(window: Window, text: String) -> void:
	if Time.get_ticks_msec() < _draw_at_ms:
		return
	_draw_at_ms = Time.get_ticks_msec() + DRAW_EVERY_MS
	var area: Rect2 = window.get_visible_rect()
	var font_size: int = maxi(roundi(minf(area.size.x, area.size.y) / LINES), 1)
	var start: Vector2 = Vector2(0.0, area.size.y / 2.0 - font_size)
	RenderingServer.canvas_item_clear(_item)
	RenderingServer.canvas_item_add_rect(_item, area, BACKGROUND)
	ThemeDB.fallback_font.draw_multiline_string(
		_item, start, text, HORIZONTAL_ALIGNMENT_CENTER, area.size.x, font_size
	)
	RenderingServer.force_draw()
