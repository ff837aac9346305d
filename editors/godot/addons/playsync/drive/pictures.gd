extends RefCounted
## Takes pictures of a game's window, and gives them out in parts.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("../shared/fields.gd")
const Outcome := preload("outcome.gd")

const PART_BYTES: int = 384 << 10
const MOST_BYTES: int = 32 << 20
const QUALITY: float = 0.75
const HEADLESS: String = (
	"a headless game draws no picture; run it without --headless, and on a Linux machine that has"
	+ " no display put `xvfb-run` before the command that starts playsync"
)

var _png: PackedByteArray = []


func take(params: Dictionary, root: Window) -> Dictionary:
	if DisplayServer.get_name() == "headless":
		return Outcome.error(HEADLESS)
	if params.get("from") is float:
		return _part(_png, Fields.number(params, "from", 0))
	return {} if Fields.flag(params, "dry") else _take_anew(params, root)


func _take_anew(params: Dictionary, root: Window) -> Dictionary:
	var image: Image = _capture(root)
	if image == null or image.is_empty():
		return Outcome.error("the game's renderer gave no picture")
	if params.get("width") is float:
		return _part(_jpeg(image, maxi(Fields.number(params, "width", 1), 1)), 0)
	_png = image.save_png_to_buffer()
	if _png.size() > MOST_BYTES:
		_png = []
		return Outcome.error("the picture is over 32 MiB; make the game's window smaller")
	return _part(_png, 0)


func _capture(root: Window) -> Image:
	# Godot does not draw a minimised window.
	if not DisplayServer.window_can_draw() or Engine.get_frames_drawn() == 0:
		RenderingServer.force_draw(false)
	var image: Image = root.get_texture().get_image()
	if image and not image.is_empty():
		image.convert(Image.FORMAT_RGBA8 if root.transparent_bg else Image.FORMAT_RGB8)
		if root.use_hdr_2d and RenderingServer.get_current_rendering_method() != "gl_compatibility":
			image.linear_to_srgb()
	return image


func _jpeg(image: Image, width: int) -> PackedByteArray:
	if image.get_width() > width:
		var height: int = roundi(float(image.get_height()) * width / image.get_width())
		image.resize(width, maxi(height, 1), Image.INTERPOLATE_TRILINEAR)
	var jpeg: PackedByteArray = image.save_jpg_to_buffer(QUALITY)
	return jpeg if jpeg.size() <= PART_BYTES else _jpeg(image, image.get_width() >> 1)


func _part(bytes: PackedByteArray, from: int) -> Dictionary:
	var part: PackedByteArray = bytes.slice(mini(from, bytes.size()), from + PART_BYTES)
	return {"value": {"size": bytes.size(), "data": Marshalls.raw_to_base64(part) if part else ""}}
