@tool
extends Tree
## Lists a session's editors and players. A click on a file that differs opens it.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("../shared/fields.gd")
const Places := preload("places.gd")
const Wording := preload("wording.gd")

const MOST_ROWS: int = 256
## Of the name, the role and the state.
const COLUMN_RATIOS: PackedInt32Array = [8, 5, 7]
const TROUBLED: PackedStringArray = ["crashed", "frozen", "unreachable"]

## What the rows say.
var _rows: Array = []


func _init() -> void:
	columns = COLUMN_RATIOS.size()
	hide_root = true
	hide_folding = true
	select_mode = Tree.SELECT_ROW
	allow_reselect = true
	scroll_horizontal_enabled = false
	size_flags_vertical = Control.SIZE_EXPAND_FILL
	custom_minimum_size.y = 80
	for column: int in columns:
		set_column_expand_ratio(column, COLUMN_RATIOS[column])
		set_column_clip_content(column, true)
	item_selected.connect(_on_selected)


## `editors` are rows of the node's status, each with a `label`.
func show_rows(editors: Array) -> void:
	var rows: Array = editors.slice(0, MOST_ROWS).map(_row)
	if rows == _rows:
		return
	# Items are kept while they can be, so that a selection lasts while the traffic is counted.
	if rows.map(_detail_count) != _rows.map(_detail_count):
		clear()
		create_item()
		for row: Dictionary in rows:
			var item: TreeItem = create_item()
			for _index: int in row.details.size():
				create_item(item)
	_rows = rows
	for index: int in rows.size():
		_fill_row(get_root().get_child(index), rows[index])


func _detail_count(row: Dictionary) -> int:
	return row.details.size()


func _fill_row(item: TreeItem, row: Dictionary) -> void:
	for column: int in columns:
		item.set_text(column, row.cells[column])
	item.clear_custom_color(2)
	if row.cells[2] in TROUBLED:
		item.set_custom_color(2, get_theme_color("error_color", "Editor"))
	for index: int in row.details.size():
		_fill_detail(item.get_child(index), row.details[index])


func _row(editor: Dictionary) -> Dictionary:
	var details: Array = []
	for key: String in ["reason", "withheld"]:
		if Fields.text(editor, key):
			details.append(_detail(editor[key], "disabled_font_color"))
	var verdict: Dictionary = Fields.object(editor, "verdict")
	if Fields.flag(verdict, "passed"):
		var text: String = "Passed: " + Fields.text(verdict, "text")
		details.append(_detail(text.trim_suffix(": "), "success_color"))
	details.append_array(_network(Fields.object(editor, "network")) + _differences(editor))
	var cells: Array = [editor.label, Fields.text(editor, "role"), Fields.text(editor, "state")]
	return {"cells": cells, "details": details}


func _network(relay: Dictionary) -> Array:
	if relay.is_empty():
		return []
	var conditions: String = Wording.network(relay)
	var color: String = "disabled_font_color" if conditions == "clear" else "warning_color"
	var details: Array = [_detail("Network: " + conditions, color)]
	if Fields.number(relay, "packets", 0) > 0:
		details.append(_detail(Wording.traffic(relay), "disabled_font_color"))
	return details


func _differences(editor: Dictionary) -> Array:
	var files: String = Wording.differing_files([editor])
	if files.is_empty():
		return []
	var detail: Dictionary = _detail("Differs: " + files, "warning_color")
	var paths: Array = Fields.list(editor, "differs")
	if paths:
		detail.file = "res://%s" % paths[0]
	if paths.size() > Wording.NAMED_FILES:
		detail.full += "\n\n" + "\n".join(paths)
	return [detail]


func _detail(text: String, color: String) -> Dictionary:
	return {"text": text, "full": text, "color": color}


func _fill_detail(item: TreeItem, detail: Dictionary) -> void:
	item.set_text(0, detail.text.get_slice("\n", 0))
	item.set_expand_right(0, true)
	item.set_custom_color(0, get_theme_color(detail.color, "Editor"))
	item.set_metadata(0, detail)
	for column: int in columns:
		item.set_tooltip_text(column, detail.full)


func _on_selected() -> void:
	var detail: Variant = get_selected().get_metadata(0)
	if detail:
		Places.open(detail.get("file", ""), 0)
