@tool
extends Tree
## Lists what the node has found wrong with the latest play. A click on a finding opens its place.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("../shared/fields.gd")
const Places := preload("places.gd")
const Wording := preload("wording.gd")

const MOST_ROWS: int = 256

## What the rows say.
var _rows: Array[Dictionary] = []


func _init() -> void:
	hide_root = true
	hide_folding = true
	allow_reselect = true
	scroll_horizontal_enabled = false
	size_flags_vertical = Control.SIZE_EXPAND_FILL
	size_flags_stretch_ratio = 0.5
	custom_minimum_size.y = 80
	item_selected.connect(_on_selected)
	hide()


## `session` is one of the node's status, which lists failures first.
func show_findings(session: Dictionary) -> void:
	var rows: Array[Dictionary] = []
	var desync: Dictionary = Fields.object(session, "desync")
	for finding: Dictionary in Fields.list(session, "findings").slice(0, MOST_ROWS):
		var row: Dictionary = _row(finding)
		# The status has the whole values of the earliest desync.
		if desync and finding.get("kind") == "desync":
			row.tooltip += "\n\n" + Wording.desync(desync)
			desync = {}
		rows.append(row)
	if rows == _rows:
		return
	_rows = rows
	visible = not rows.is_empty()
	clear()
	create_item()
	for row: Dictionary in rows:
		var item: TreeItem = create_item()
		item.set_text(0, row.text)
		item.set_tooltip_text(0, row.tooltip)
		item.set_custom_color(0, get_theme_color(row.color, "Editor"))


func _row(finding: Dictionary) -> Dictionary:
	var file: String = Fields.text(finding, "file")
	var message: String = Fields.text(finding, "message")
	var whose: String = Fields.text(finding, "name")
	whose += ": " if whose else ""
	var tooltip: String = "%s: %s%s" % [Fields.text(finding, "kind"), whose, message]
	for caller: Variant in Fields.list(finding, "stack"):
		tooltip += "\n    " + str(caller)
	# A dock is narrow, so the file's folder is left to the tooltip.
	if file and message.begins_with(file):
		message = file.get_file() + message.trim_prefix(file)
	return {
		"text": whose + message.get_slice("\n", 0),
		"tooltip": tooltip,
		"color": "error_color" if Fields.flag(finding, "fails") else "disabled_font_color",
		"file": file,
		"line": Fields.number(finding, "line", 0),
	}


func _on_selected() -> void:
	var row: Dictionary = _rows[get_selected().get_index()]
	Places.open(row.file, row.line)
