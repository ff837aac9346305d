@tool
extends ConfirmationDialog
## Edits the preferences, and frees itself when it closes.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const LABELS: Dictionary = {"name": "Name", "session": "Session", "role": "Role"}
const SWITCHES: Dictionary = {
	"sync_enter_play": "Sync Enter Play",
	"sync_exit_play": "Sync Exit Play",
	"sync_pause": "Sync Pause and Step",
	"measure_leaks": "Measure Leaks",
	"tile_windows": "Tile Game Windows",
	"start_node": "Start a Node When None Runs",
}

var _preferences: RefCounted
var _fields: Dictionary = {}


func _init(preferences: RefCounted = null) -> void:
	_preferences = preferences
	title = "playsync Preferences"
	confirmed.connect(_on_confirmed)
	canceled.connect(queue_free)


func _ready() -> void:
	var grid: GridContainer = GridContainer.new()
	grid.columns = 2
	add_child(grid)
	for key: String in LABELS:
		_add_row(grid, key, LABELS[key], _text_field(key))
	for key: String in SWITCHES:
		var box: CheckBox = CheckBox.new()
		box.button_pressed = _preferences.stored(key)
		_add_row(grid, key, SWITCHES[key], box)


func _text_field(key: String) -> LineEdit:
	var field: LineEdit = LineEdit.new()
	field.custom_minimum_size.x = 240 * EditorInterface.get_editor_scale()
	field.text = _preferences.stored(key)
	field.placeholder_text = _preferences.fallback(key)
	if _preferences.from_launcher(key):
		field.text = _preferences.from_launcher(key)
		field.editable = false
		field.tooltip_text = "Set by PLAYSYNC_%s." % key.to_upper()
	register_text_enter(field)
	return field


func _add_row(grid: GridContainer, key: String, caption: String, field: Control) -> void:
	var label: Label = Label.new()
	label.text = caption
	field.name = key
	grid.add_child(label)
	grid.add_child(field)
	_fields[key] = field


func _on_confirmed() -> void:
	for key: String in LABELS:
		if _fields[key].editable:
			_preferences.store(key, _fields[key].text)
	for key: String in SWITCHES:
		_preferences.store(key, _fields[key].button_pressed)
	queue_free()
