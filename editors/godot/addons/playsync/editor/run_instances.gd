@tool
extends RefCounted
## Starts the editor's games with what each needs before its first script: its number and its saves.
##
## Godot gives all games of Debug > Customize Run Instances the same variables, but each its own
## feature tags and arguments. So the dialog's rows are changed while the games start, and the
## dialog never saves that.

const Channel := preload("../channel.gd")
const DataFolder := preload("../shared/data_folder.gd")
const Internals := preload("internals.gd")

const OVERRIDES_ARGUMENTS_COLUMN: int = 0
const ARGUMENTS_COLUMN: int = 1
const FEATURE_TAGS_COLUMN: int = 3
const COMMAND: String = "%command%"

var _rows: Tree = Internals.run_instances_tree()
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
	if count() > 1 and _rows and _rows.get_root():
		for row: TreeItem in _rows.get_root().get_children():
			var number: int = row.get_index() + 1
			var tag: String = Channel.INSTANCE_TAG % number
			_set_text(row, FEATURE_TAGS_COLUMN, row.get_text(FEATURE_TAGS_COLUMN) + "," + tag)
			if number > 1:
				_give_log_file(row, "%s#%d" % [identity.name, number])
	if identity.index > 1 and DataFolder.make(identity.name):
		var variable: String = DataFolder.variable()
		if OS.has_environment(variable):
			_undo.append(OS.set_environment.bind(variable, OS.get_environment(variable)))
		else:
			_undo.append(OS.unset_environment.bind(variable))
		DataFolder.enter(identity.name)


func unmark() -> void:
	for undo: Callable in _undo:
		if undo.is_valid():
			undo.call()
	_undo.clear()


## Godot opens its log before this game can move to its own `user://`.
func _give_log_file(row: TreeItem, game: String) -> void:
	var path: String = ProjectSettings.get_setting_with_override("debug/file_logging/log_path")
	var logs: bool = ProjectSettings.get_setting_with_override(
		"debug/file_logging/enable_file_logging"
	)
	var own: String = DataFolder.make(game) if logs and path.begins_with("user://") else ""
	if own.is_empty():
		return
	var file: String = own.path_join(path.trim_prefix("user://"))
	DirAccess.make_dir_recursive_absolute(file.get_base_dir())
	# The dialog has no escape for a quote. A second one closes it, in a step that Godot drops.
	if file.count("'") % 2 == 1:
		file = file.get_base_dir().path_join("'/..").path_join(file.get_file())
	_put_first(row, "--log-file " + file.replace(" ", "%20"))


## The user's own arguments may have a `--`, after which Godot reads no more.
func _put_first(row: TreeItem, arguments: String) -> void:
	var line: String = row.get_text(ARGUMENTS_COLUMN)
	if not row.is_checked(OVERRIDES_ARGUMENTS_COLUMN):
		line = "%s %s" % [ProjectSettings.get_setting("editor/run/main_run_args", ""), line]
		row.set_checked(OVERRIDES_ARGUMENTS_COLUMN, true)
		_undo.append(row.set_checked.bind(OVERRIDES_ARGUMENTS_COLUMN, false))
	var start: int = line.find(COMMAND) + COMMAND.length() if COMMAND in line else 0
	_set_text(row, ARGUMENTS_COLUMN, line.insert(start, " %s " % arguments))


func _set_text(row: TreeItem, column: int, text: String) -> void:
	_undo.append(row.set_text.bind(column, row.get_text(column)))
	row.set_text(column, text)
