extends RefCounted
## Finds the point at which a user would click a match of `targets.gd`, or says why there is none.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Items := preload("items.gd")
const Layers := preload("layers.gd")
const Outcome := preload("outcome.gd")
const Targets := preload("targets.gd")
const Words := preload("words.gd")

## The places in a target's area that are tried, in case a part of it is covered.
const PLACES: PackedVector2Array = [
	Vector2(0.5, 0.5),
	Vector2(0.15, 0.5),
	Vector2(0.85, 0.5),
	Vector2(0.5, 0.15),
	Vector2(0.5, 0.85)
]
const NO_PLACE: String = "%s is a %s, which has no place on the screen; name a node that has"


## Returns the outermost `viewport` and the point `at` in it, or else a miss or an error. An item of
## a menu has no point, nor yet has one that `is_scrolling`. If `is_dry`, nothing is scrolled.
static func at(found: Dictionary, is_dry: bool) -> Dictionary:
	var node: Node = found.node
	if not Words.is_shown(node):
		return Outcome.miss("hidden")
	if found.get("is_disabled", false) or Words.is_disabled(node):
		return Outcome.miss("disabled")
	var dialog: Window = Layers.dialog_over(node)
	if dialog and not node is PopupMenu:
		return _covered(dialog)
	if node is PopupMenu and found.has("item"):
		return {}
	if node is Control:
		return _at_control(node, found.get("item"), is_dry)
	return _at_other(node)


static func _at_other(node: Node) -> Dictionary:
	var viewport: Viewport = node.get_viewport()
	if node is Node2D:
		var middle: Node2D = _shape_of(node)
		return _reach(node, viewport, middle.get_global_transform_with_canvas().origin)
	if node is Node3D:
		var camera: Camera3D = viewport.get_camera_3d()
		var position: Vector3 = _shape_of(node).global_position
		if camera == null or camera.is_position_behind(position):
			return Outcome.miss("hidden")
		return _reach(node, viewport, camera.unproject_position(position))
	if node is Viewport:
		return _reach(node, viewport, viewport.get_visible_rect().get_center())
	return Outcome.error(NO_PLACE % [node.name, node.get_class()])


## A body's origin is often at its feet, on the edge of what can be clicked.
static func _shape_of(node: Node) -> Node:
	for child: Node in node.get_children():
		if child is CollisionShape2D or child is CollisionShape3D:
			return child
	return node


static func _at_control(control: Control, item: Variant, is_dry: bool) -> Dictionary:
	if not is_dry:
		_scroll_to(control)
		if item != null and Items.scroll_to(control, item):
			return {"is_scrolling": true}
	var area: Rect2 = Layers.area_of(control)
	if item != null:
		var part: Rect2 = control.get_global_transform_with_canvas() * Items.area_of(control, item)
		if area.intersects(part) or not is_dry:
			area = area.intersection(part)
	for clipper: Control in Layers.clippers_of(control):
		if is_dry and clipper is ScrollContainer and not area.intersects(Layers.area_of(clipper)):
			return _at_control(clipper, null, true)
		area = area.intersection(Layers.area_of(clipper))
	area = area.intersection(control.get_viewport().get_visible_rect())
	if not area.has_area():
		return Outcome.miss("hidden")
	var first: Dictionary = {}
	for place: Vector2 in PLACES:
		var spot: Dictionary = _reach(
			control, control.get_viewport(), area.position + area.size * place
		)
		if not Outcome.has_failed(spot):
			return spot
		first = first if first else spot
	return first


static func _scroll_to(control: Control) -> void:
	for clipper: Control in Layers.clippers_of(control):
		var middle: Vector2 = Layers.area_of(control).get_center()
		if clipper is ScrollContainer and not Layers.area_of(clipper).has_point(middle):
			clipper.ensure_control_visible(control)
			# Otherwise its children move at the end of the frame.
			clipper.notification(Container.NOTIFICATION_SORT_CHILDREN)


## Follows the point outward, and checks in each viewport that nothing else gets the click.
static func _reach(node: Node, viewport: Viewport, point: Vector2) -> Dictionary:
	if not viewport.get_visible_rect().has_point(point):
		return Outcome.miss("hidden")
	var cover: Node = _cover_of(node, viewport, point)
	if cover:
		return _covered(cover)
	var outer: Dictionary = Layers.outward(viewport, point)
	if outer.is_empty():
		return {"viewport": viewport, "at": point}
	return _reach(
		viewport if viewport is Window else viewport.get_parent(), outer.viewport, outer.at
	)


static func _cover_of(node: Node, viewport: Viewport, point: Vector2) -> Node:
	var window: Window = Layers.window_at(viewport, point)
	if window or node is Viewport:
		return null if window == node else window
	var control: Control = Layers.control_at(viewport, point, node as Control)
	if control == null or control == node or node.is_ancestor_of(control):
		return null
	if node is Control:
		return control
	var is_in_front: bool = (
		Layers.is_above(control, node) if node is CanvasItem else Layers.layer_of(control) >= 0
	)
	return control if is_in_front and control.mouse_filter == Control.MOUSE_FILTER_STOP else null


static func _covered(cover: Node) -> Dictionary:
	var outcome: Dictionary = Outcome.miss("covered")
	outcome.miss.by = Targets.name_of({"node": cover}, Targets.Use.CLICK)
	return outcome
