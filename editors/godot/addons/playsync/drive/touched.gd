extends RefCounted
## Names the control that a user clicks or types into, so that a replay finds it again.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Items := preload("items.gd")
const Layers := preload("layers.gd")
const Targets := preload("targets.gd")
const Words := preload("words.gd")

## In a control that has more than this share of its viewport, the place of a click matters.
const LARGEST_SHARE: float = 0.2

## Whether the latest press or release was in a menu, which acts on the release.
var is_in_menu: bool:
	get:
		return _menu_frame == Engine.get_process_frames()

var _menu_frame: int = -1


## The targets whose clicks repeat this press or release. None if only its place says what it is.
func clicked(window: Window, at: Vector2, is_press: bool) -> PackedStringArray:
	var hit: Dictionary = Layers.innermost(window, at)
	if hit.viewport is PopupMenu:
		_menu_frame = Engine.get_process_frames()
		return PackedStringArray() if is_press else _path_in(hit.viewport)
	_menu_frame = -1
	var control: Control = hit.control
	if not is_press or control == null:
		return []
	control = _receiver_of(control)
	var local: Vector2 = control.get_global_transform_with_canvas().affine_inverse() * hit.at
	var found: Dictionary = Items.at(control, local).merged({"node": control})
	if not found.has("item") and not _is_one_thing(control) or Words.is_disabled(control):
		return []
	var target: String = _stable_name(found, Targets.Use.CLICK)
	return PackedStringArray([target] if target else [])


func field(control: Control) -> String:
	var whole: Node = control.get_parent() if control.get_parent() is SpinBox else control
	var target: String = _stable_name({"node": whole}, Targets.Use.TYPE)
	if target:
		return target
	var middle: Vector2 = Layers.area_of(control).get_center()
	var place: Dictionary = Layers.outermost(control.get_viewport(), middle)
	if place.viewport.get_parent():
		return Targets.path_to(control)
	return "%d,%d" % [place.at.x, place.at.y]


## An icon passes its clicks on to the button that it is in.
func _receiver_of(control: Control) -> Control:
	var outer: Node = control
	while outer is Control and outer.mouse_filter != Control.MOUSE_FILTER_STOP:
		if outer is BaseButton:
			break
		outer = outer.get_parent()
	return outer if outer is BaseButton else control


func _is_one_thing(control: Control) -> bool:
	if control is BaseButton or Words.is_field(control):
		return true
	var has_parts: bool = control is ItemList or control is Tree or control is TabBar
	if has_parts or control is Range or control is RichTextLabel:
		return false
	var share: float = Layers.area_of(control).get_area() / control.get_viewport_rect().get_area()
	return share <= LARGEST_SHARE


## Godot numbers the nodes that have no name, and differently in each game.
func _stable_name(found: Dictionary, use: int) -> String:
	var target: String = Targets.name_of(found, use)
	return "" if target.begins_with("@") or "/@" in target else target


## A submenu may have opened under the resting pointer, so the way to it is clicked too.
func _path_in(menu: PopupMenu) -> PackedStringArray:
	var targets: PackedStringArray = []
	var index: int = menu.get_focused_item()
	if index < 0 or menu.get_item_submenu_node(index):
		return targets
	while menu and menu.visible and index >= 0:
		var text: String = menu.atr(menu.get_item_text(index)).strip_edges()
		targets.insert(0, text)
		var inner: PopupMenu = menu
		menu = menu.get_parent() as PopupMenu
		index = -1
		for item: int in menu.item_count if menu else 0:
			index = item if menu.get_item_submenu_node(item) == inner else index
	return targets
