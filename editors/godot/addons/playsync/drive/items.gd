extends RefCounted
## Where the items of lists, trees and bars are, in the coordinates of their control.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Words := preload("words.gd")


static func area_of(control: Control, item: Variant) -> Rect2:
	if control is ItemList:
		var area: Rect2 = control.get_item_rect(item, false)
		area.position -= Vector2(control.get_h_scroll_bar().value, control.get_v_scroll_bar().value)
		return area
	if control is Tree:
		return control.get_item_area_rect(item[0], item[1])
	return control.get_tab_rect(item) if control is TabBar else _area_of_menu(control, item)


## The item at a point, as `words.gd` gives it, or nothing.
static func at(control: Control, point: Vector2) -> Dictionary:
	for item: Dictionary in Words.items_of(control):
		if area_of(control, item.item).has_point(point):
			return item
	return {}


## Returns whether it takes a frame until the item can be clicked.
static func scroll_to(control: Control, item: Variant) -> bool:
	if control is ItemList:
		control.force_update_list_size()
		var area: Rect2 = area_of(control, item)
		if not Rect2(Vector2.ZERO, control.size).has_point(area.get_center()):
			var by: Vector2 = area.get_center() - control.size / 2.0
			control.get_h_scroll_bar().value += by.x
			control.get_v_scroll_bar().value += by.y
	elif control is Tree:
		var before: Vector2 = control.get_scroll()
		control.scroll_to_item(item[0])
		# A tree's rows are where it has last drawn them.
		return control.get_scroll() != before
	elif control is TabBar:
		control.ensure_tab_visible(item)
	return false


## A menu bar does not say where its titles are.
static func _area_of_menu(bar: MenuBar, menu: int) -> Rect2:
	var font: Font = bar.get_theme_font(&"font")
	var font_size: int = bar.get_theme_font_size(&"font_size")
	var margins: float = bar.get_theme_stylebox(&"normal").get_minimum_size().x
	var gap: float = bar.get_theme_constant(&"h_separation")
	var area: Rect2 = Rect2(-gap, 0.0, 0.0, bar.get_minimum_size().y)
	for index: int in menu + 1:
		if not bar.is_menu_hidden(index):
			var title: String = bar.atr(bar.get_menu_title(index))
			area.position.x = area.end.x + gap
			area.size.x = font.get_string_size(title, HORIZONTAL_ALIGNMENT_LEFT, -1, font_size).x
			area.size.x += margins
	if bar.is_layout_rtl():
		area.position.x = bar.size.x - area.end.x
	return area
