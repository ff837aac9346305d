extends RefCounted
## Follows a point through viewports and windows, and says what would get a click there.
##
## Godot's own search, `gui_find_control`, is closed to scripts, and moving the pointer there to see
## would change the game.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Bindings := preload("bindings.gd")


## The viewport that shows `viewport`, and the point `at` there; or nothing if none does.
static func outward(viewport: Viewport, at: Vector2) -> Dictionary:
	var parent: Node = viewport.get_parent()
	at = viewport.get_final_transform() * at
	if viewport is Window and viewport.is_embedded():
		var embedder: Viewport = parent.get_viewport()
		while not embedder.gui_embed_subwindows:
			embedder = embedder.get_parent().get_viewport()
		return {"viewport": embedder, "at": at + Vector2(viewport.position)}
	if viewport is SubViewport and parent is SubViewportContainer:
		at *= parent.stretch_shrink if parent.stretch else 1
		at = parent.get_global_transform_with_canvas() * at
		return {"viewport": parent.get_viewport(), "at": at}
	return {}


## The same point in the outermost `viewport`, as `at`.
static func outermost(viewport: Viewport, at: Vector2) -> Dictionary:
	var outer: Dictionary = outward(viewport, at)
	return outermost(outer.viewport, outer.at) if outer else {"viewport": viewport, "at": at}


## The innermost `viewport` at a point, the point `at` there, and the `control`, which may be null.
static func innermost(viewport: Viewport, at: Vector2) -> Dictionary:
	var window: Window = window_at(viewport, at)
	if window:
		at -= Vector2(window.position)
		return innermost(window, window.get_final_transform().affine_inverse() * at)
	var control: Control = control_at(viewport, at, null)
	if control is SubViewportContainer:
		var inside: Vector2 = control.get_global_transform_with_canvas().affine_inverse() * at
		inside /= control.stretch_shrink if control.stretch else 1
		for child: Node in control.get_children():
			if child is SubViewport and not child.gui_disable_input:
				return innermost(child, child.get_final_transform().affine_inverse() * inside)
	return {"viewport": viewport, "at": at, "control": control}


## The topmost of the windows that `viewport` embeds at a point.
static func window_at(viewport: Viewport, at: Vector2) -> Window:
	var found: Window
	for window: Window in viewport.get_embedded_subwindows():
		var area: Rect2 = Rect2(window.position, window.size)
		if not window.borderless:
			area = area.grow_side(SIDE_TOP, window.get_theme_constant(&"title_height"))
		if area.has_point(at) and not window.mouse_passthrough:
			found = window
	return found


## The dialog that keeps all input from `node`, or null.
static func dialog_over(node: Node) -> Window:
	var own: Window = node.get_window()
	for window: Node in Bindings.viewports():
		if window is Window and window.visible and window.exclusive and window.transient:
			var is_behind: bool = own != window and not window.is_ancestor_of(own)
			if (is_behind and not own.exclusive) or own.is_ancestor_of(window):
				return window
	return null


## The control that gets a click at a point. `target` counts even if it ignores the mouse.
static func control_at(viewport: Viewport, at: Vector2, target: Control) -> Control:
	var found: Control = null
	for control: Control in viewport.find_children("*", "Control", true, false):
		if not control.is_visible_in_tree() or control.get_viewport() != viewport:
			continue
		var ignores: bool = control.get_mouse_filter_with_override() == Control.MOUSE_FILTER_IGNORE
		if (ignores and control != target) or not _has_point(control, at):
			continue
		if not _is_clipped(control, at) and (found == null or is_above(control, found)):
			found = control
	return found


static func is_above(upper: CanvasItem, lower: CanvasItem) -> bool:
	if layer_of(upper) != layer_of(lower):
		return layer_of(upper) > layer_of(lower)
	var upper_root: CanvasItem = _root_of(upper)
	var lower_root: CanvasItem = _root_of(lower)
	if upper_root != lower_root:
		return upper_root.is_greater_than(lower_root)
	return upper.is_greater_than(lower)


static func layer_of(item: CanvasItem) -> int:
	var layer: CanvasLayer = item.get_canvas_layer_node()
	return layer.layer if layer else 0


## The controls that cut off what of `item` lies outside them, the innermost first.
static func clippers_of(item: CanvasItem) -> Array[Control]:
	var clippers: Array[Control] = []
	while not item.top_level and item.get_parent() is CanvasItem:
		item = item.get_parent()
		if item is Control and item.clip_contents:
			clippers.append(item)
	return clippers


## In the coordinates of its viewport.
static func area_of(control: Control) -> Rect2:
	return control.get_global_transform_with_canvas() * Rect2(Vector2.ZERO, control.size)


static func _root_of(item: CanvasItem) -> CanvasItem:
	while not item.top_level and item.get_parent() is CanvasItem:
		item = item.get_parent()
	return item


static func _is_clipped(control: Control, at: Vector2) -> bool:
	for clipper: Control in clippers_of(control):
		if not _has_point(clipper, at):
			return true
	return false


static func _has_point(control: Control, at: Vector2) -> bool:
	var transform: Transform2D = control.get_global_transform_with_canvas()
	if transform.determinant() == 0.0:
		return false
	var local: Vector2 = transform.affine_inverse() * at
	if control.has_method(&"_has_point"):
		return control.call(&"_has_point", local)
	return Rect2(Vector2.ZERO, control.size).has_point(local)
