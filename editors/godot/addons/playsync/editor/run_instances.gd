@tool
extends RefCounted
## Gives each of the editor's games its number, feature tags, arguments and saves as it starts.
##
## Godot gives all games of Debug > Customize Run Instances the same variables, but each its own
## feature tags and arguments. So the dialog's fields are changed while the games start, and the
## dialog never saves that.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Arguments := preload("arguments.gd")
const Channel := preload("../channel.gd")
const DataFolder := preload("../shared/data_folder.gd")
const Internals := preload("internals.gd")

const OVERRIDES_ARGUMENTS_COLUMN: int = 0
const ARGUMENTS_COLUMN: int = 1
const FEATURE_TAGS_COLUMN: int = 3

var _rows: Tree = Internals.run_instances_tree()
var _main_fields: Array[Node] = Internals.run_instances_fields()
## Calls that put back what `mark` has changed.
var _undo: Array[Callable] = []


## How many games a run starts.
static func count() -> int:
	var settings: EditorSettings = EditorInterface.get_editor_settings()
	if not settings.get_project_metadata("debug_options", "multiple_instances_enabled", false):
		return 1
	return maxi(settings.get_project_metadata("debug_options", "run_instance_count", 1), 1)


## Call just before Godot starts the games of `identity`, and `unmark` once it has.
func mark(identity: Dictionary) -> void:
	unmark()
	var arguments: PackedStringArray = Arguments.of(identity)
	var tags: String = "," + ",".join(identity.tags)
	if count() > 1 and _rows and _rows.get_root():
		for row: TreeItem in _rows.get_root().get_children():
			var number: int = row.get_index() + 1
			var own: String = tags + "," + Channel.INSTANCE_TAG % number
			_set_text(row, FEATURE_TAGS_COLUMN, row.get_text(FEATURE_TAGS_COLUMN) + own)
			_add_arguments(row, _log_file(identity, number) + arguments)
	elif _main_fields.size() == 2:
		_set_field(_main_fields[0], Arguments.add(_main_fields[0].text, arguments))
		_set_field(_main_fields[1], _main_fields[1].text + tags)
	var variable: String = DataFolder.variable()
	if OS.has_environment(variable):
		_undo.append(OS.set_environment.bind(variable, OS.get_environment(variable)))
	else:
		_undo.append(OS.unset_environment.bind(variable))
	if identity.has("fresh_saves"):
		DataFolder.make_fresh(identity.fresh_saves)
		DataFolder.enter_folder(identity.fresh_saves)
	elif identity.index > 1 and DataFolder.make(identity.name):
		DataFolder.enter(identity.name)


func unmark() -> void:
	for undo: Callable in _undo:
		if undo.is_valid():
			undo.call()
	_undo.clear()


## Godot opens its log before a further instance can move to its own `user://`.
func _log_file(identity: Dictionary, number: int) -> PackedStringArray:
	var path: String = _setting("debug/file_logging/log_path")
	var logs: bool = _setting("debug/file_logging/enable_file_logging")
	if number == 1 or not logs or not path.begins_with("user://"):
		return []
	var own: String = (
		DataFolder.make_fresh("%s#%d" % [identity.fresh_saves, number])
		if identity.has("fresh_saves")
		else DataFolder.make("%s#%d" % [identity.name, number])
	)
	if own.is_empty():
		return []
	var file: String = own.path_join(path.trim_prefix("user://"))
	DirAccess.make_dir_recursive_absolute(file.get_base_dir())
	# The dialog has no escape for a quote. A second one closes it, in a step that Godot drops.
	if file.count("'") % 2 == 1:
		file = file.get_base_dir().path_join("'/..").path_join(file.get_file())
	return ["--log-file", file]


## The row takes over the Main Run Args, which may have a `--`.
func _add_arguments(row: TreeItem, arguments: PackedStringArray) -> void:
	var line: String = row.get_text(ARGUMENTS_COLUMN)
	if not row.is_checked(OVERRIDES_ARGUMENTS_COLUMN):
		line = "%s %s" % [_setting("editor/run/main_run_args"), line]
		row.set_checked(OVERRIDES_ARGUMENTS_COLUMN, true)
		_undo.append(row.set_checked.bind(OVERRIDES_ARGUMENTS_COLUMN, false))
	_set_text(row, ARGUMENTS_COLUMN, Arguments.add(line, arguments))


func _setting(key: String) -> Variant:
	return ProjectSettings.get_setting_with_override(key)


func _set_field(field: LineEdit, text: String) -> void:
	_undo.append(field.set_text.bind(field.text))
	field.text = text


func _set_text(row: TreeItem, column: int, text: String) -> void:
	_undo.append(row.set_text.bind(column, row.get_text(column)))
	row.set_text(column, text)
