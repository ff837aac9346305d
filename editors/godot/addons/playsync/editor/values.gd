@tool
extends Tree
## Shows what the session's games watch: a row for each key, and a column for each game.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Fields := preload("../shared/fields.gd")
const Wording := preload("wording.gd")

const MOST_COLUMNS: int = 16
const MOST_ROWS: int = 256
const CELL_CHARACTERS: int = 200
## A column's least width, in heights of the font.
const COLUMN_WIDTH: int = 5
const DIFFERS: String = "≠ "


func _init() -> void:
	hide_root = true
	hide_folding = true
	column_titles_visible = true
	select_mode = Tree.SELECT_ROW
	size_flags_vertical = Control.SIZE_EXPAND_FILL
	custom_minimum_size.y = 80
	create_item()
	hide()


## `editors` are rows of the node's status, each with a `label`. While they run, one may rightly
## lag behind another, so differences are marked only in a pause.
func show_values(editors: Array, is_paused: bool) -> void:
	var games: Array = []
	var notes: PackedStringArray = []
	var names: Array = editors.map(Fields.text.bind("name"))
	for editor: Dictionary in editors:
		# A column is as wide as its title, so the machine is named only where it is needed.
		var own_name: String = Fields.text(editor, "name")
		games.append_array(
			_games_of(editor, own_name if names.count(own_name) == 1 else editor.label)
		)
		if Fields.object(editor, "dropped").has("values"):
			notes.append("%s has too many keys" % editor.label)
	visible = not games.is_empty()
	var left_out: int = maxi(games.size() - MOST_COLUMNS, 0)
	games = games.slice(0, MOST_COLUMNS)
	_show_titles(games)

	var rows: Array = _rows_of(games)
	if left_out > 0:
		notes.append("%d more games" % left_out)
	if rows.size() > MOST_ROWS:
		notes.append("%d more keys" % (rows.size() - MOST_ROWS))
		rows.resize(MOST_ROWS)
	for note: String in notes:
		rows.append([note])
	if games:
		rows.push_front(["(frame)"] + games.map(_frame_of))

	# Items are kept, so that the selection and the scroll position last.
	while get_root().get_child_count() > rows.size():
		get_root().get_child(-1).free()
	while get_root().get_child_count() < rows.size():
		create_item()
	for index: int in rows.size():
		_fill(get_root().get_child(index), rows[index], is_paused and index > 0)


## The node lists what an editor's second game watches under "KEY#2", and so on.
func _games_of(editor: Dictionary, title: String) -> Array:
	var by_number: Dictionary = {}
	var values: Dictionary = Fields.object(editor, "values")
	for key: String in values:
		var number: int = key.substr(key.rfind("#") + 1).to_int()
		var suffix: String = "#%d" % number
		if not key.ends_with(suffix) or number < 2 or number > Fields.number(editor, "games", 1):
			number = 1
			suffix = ""
		if not by_number.has(number):
			var frame: Variant = null if suffix else editor.get("values_frame")
			by_number[number] = {"label": title + suffix, "frame": frame, "values": {}}
		by_number[number]["values"][key.trim_suffix(suffix)] = values[key]
	var numbers: Array = by_number.keys()
	numbers.sort()
	return numbers.map(func(number: int) -> Dictionary: return by_number[number])


func _frame_of(game: Dictionary) -> String:
	return "" if game.frame == null else Wording.value(game.frame)


func _show_titles(games: Array) -> void:
	if columns != games.size() + 1:
		clear()
		columns = games.size() + 1
		create_item()
	for column: int in columns:
		set_column_title(column, games[column - 1].label if column > 0 else "Key")
		set_column_title_alignment(column, HORIZONTAL_ALIGNMENT_LEFT)
		set_column_clip_content(column, true)
		set_column_custom_minimum_width(column, COLUMN_WIDTH * get_theme_font_size("font_size"))


## Each has the key, and then each game's value or "".
func _rows_of(games: Array) -> Array:
	var by_key: Dictionary = {}
	for column: int in games.size():
		var values: Dictionary = games[column]["values"]
		for key: String in values:
			if not by_key.has(key):
				by_key[key] = [key] + games.map(func(_game: Dictionary) -> String: return "")
			by_key[key][column + 1] = Wording.value(values[key])
	var rows: Array = by_key.values()
	rows.sort_custom(func(a: Array, b: Array) -> bool: return a[0].naturalnocasecmp_to(b[0]) < 0)
	return rows


func _fill(item: TreeItem, cells: Array, marks: bool) -> void:
	var given: Array = cells.slice(1).filter(func(cell: String) -> bool: return cell != "")
	var differs: bool = marks and not given.is_empty() and given.count(given[0]) < given.size()
	for column: int in columns:
		var text: String = cells[column] if column < cells.size() else ""
		var mark: String = DIFFERS if differs and column == 0 else ""
		item.set_text(column, mark + text.get_slice("\n", 0).left(CELL_CHARACTERS))
		item.set_tooltip_text(column, text)
		if differs and (column == 0 or text != given[0]):
			item.set_custom_color(column, get_theme_color("warning_color", "Editor"))
		else:
			item.clear_custom_color(column)
