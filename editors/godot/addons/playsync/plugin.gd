@tool
extends EditorPlugin
## Makes this editor play, pause, step and stop with the others in its playsync session.
##
## No script of this addon uses one of its own names as a type, or has an inner class. A game's
## `class_name` or autoload would outrank that name, so types are inferred or the engine's own.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Bridge := preload("editor/bridge.gd")
const Channel := preload("channel.gd")
const Dock := preload("editor/dock.gd")
const Doze := preload("drive/bridge/doze.gd")
const IdentityFile := preload("shared/identity_file.gd")
const Imports := preload("editor/imports.gd")
const Internals := preload("editor/internals.gd")
const Profile := preload("editor/profile.gd")
const Run := preload("editor/run.gd")
const RunButtons := preload("editor/run_buttons.gd")
const RunInstances := preload("editor/run_instances.gd")
const Shipping := preload("drive/bridge/shipping.gd")
const Toolbar := preload("editor/toolbar.gd")

const AUTOLOAD: String = "Playsync"
const AUTOLOAD_PATH: String = "res://addons/playsync/playsync.gd"
const EDITOR_SCRIPTS: PackedStringArray = [
	"res://addons/playsync/editor/",
	"res://addons/playsync/shared/",
	"res://addons/playsync/drive/bridge/"
]
## Arguments with which Godot opens a project for one job, and no user is there.
const JOBS: PackedStringArray = ["--import", "--export", "--build-solutions", "--doctool"]
const COMMAND_LINE_BYTES: int = 1 << 16
## The editor's sleep between frames while a start is imminent. In the background it is 100 ms.
const ALERT_SLEEP_USEC: int = 2000
const RUN_SCENE_SINCE: int = 0x040600

var _bridge: RefCounted
var _buttons: RefCounted
var _imports: RefCounted
var _instances: RefCounted
var _doze: RefCounted
var _shipping: EditorExportPlugin
var _run_bar: Node
var _toolbar: MenuButton
var _dock: Control
## What the games of the latest run are told.
var _identity: Dictionary = {}
## A hash of the scripts that the bridge was made from. Unset once an update has replaced them.
var _sources: int = 0
var _own_sleep_usec: int = 0


func _enable_plugin() -> void:
	if not ProjectSettings.has_setting("autoload/" + AUTOLOAD):
		add_autoload_singleton(AUTOLOAD, AUTOLOAD_PATH)


func _disable_plugin() -> void:
	var target: String = ProjectSettings.get_setting("autoload/" + AUTOLOAD, "")
	var uid: String = ResourceUID.id_to_text(ResourceLoader.get_resource_uid(AUTOLOAD_PATH))
	if target.trim_prefix("*") in [AUTOLOAD_PATH, uid]:
		remove_autoload_singleton(AUTOLOAD)


func _ready() -> void:
	Profile.declare_settings()
	_shipping = Shipping.new()
	add_export_plugin(_shipping)
	EditorInterface.get_resource_filesystem().sources_changed.connect(_on_sources_changed)
	for argument: String in _command_line():
		for job: String in JOBS:
			if argument.begins_with(job):
				set_process(false)


func _process(_delta: float) -> void:
	# The dock is missing after an update from a release that had none.
	if _bridge and (not _sources or _dock == null):
		# Godot reloads scripts under their living objects, whose new variables are then null.
		_bridge.client.bye("reload")
		_remove_bridge()
	if _bridge == null:
		# An editor that is still importing could follow nothing.
		if not EditorInterface.get_resource_filesystem().is_scanning():
			_start()
		return
	_instances.unmark()
	_doze.until_news(_bridge, _usual_sleep_usec())
	_bridge.poll()
	_imports.poll(_bridge.run.phase in [Run.Phase.REFRESHING, Run.Phase.LAUNCHING])
	_buttons.poll()
	_toolbar.refresh()
	_dock.refresh()
	var is_held: bool = _bridge.playback.state == "held"
	_stay_alert(is_held or _doze.is_wanted(_bridge, _usual_sleep_usec()))


## Of several open projects, the node is to have the file of the one that the user is in.
func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_FOCUS_IN and _bridge and _sources:
		_bridge.setup.hand_over()


func _exit_tree() -> void:
	if _shipping:
		remove_export_plugin(_shipping)
	if _bridge:
		_bridge.shut_down()
		_remove_bridge()


func _build() -> bool:
	if _bridge:
		_imports.on_build()
		_identity = _bridge.on_build()
		OS.set_environment(Channel.IDENTITY, var_to_str(_identity))
		IdentityFile.write(_identity)
		# Later if it can be, since the compilers of other addons are to have the editor's variables.
		if Engine.get_version_info().hex < RUN_SCENE_SINCE:
			_instances.mark(_identity)
	return true


## Godot calls this from 4.6 on.
func _run_scene(_scene: String, arguments: PackedStringArray) -> PackedStringArray:
	if _bridge and _identity:
		_instances.mark(_identity)
	if DisplayServer.get_name() == "headless":
		arguments.append("--headless")
	return arguments


func _save_external_data() -> void:
	if _bridge:
		_bridge.workspace.on_saved()


func _start() -> void:
	_sources = _hash_sources()
	_bridge = Bridge.new(get_undo_redo())
	_buttons = RunButtons.new(_bridge)
	_doze = Doze.new()
	_imports = Imports.new()
	_instances = RunInstances.new()
	_run_bar = Internals.run_bar()
	if _run_bar:
		_run_bar.connect("play_pressed", _on_games_started)
	_toolbar = Toolbar.new(_bridge)
	_dock = Dock.new(_bridge)
	_bridge.setup.offered.connect(_dock.reveal.unbind(1))
	add_debugger_plugin(_bridge.games)
	add_control_to_container(CONTAINER_TOOLBAR, _toolbar)
	add_control_to_dock(DOCK_SLOT_RIGHT_BL, _dock)


func _remove_bridge() -> void:
	_stay_alert(false)
	_buttons.restore()
	if is_instance_valid(_run_bar):
		_run_bar.disconnect("play_pressed", _on_games_started)
	remove_debugger_plugin(_bridge.games)
	remove_control_from_container(CONTAINER_TOOLBAR, _toolbar)
	_toolbar.free()
	remove_control_from_docks(_dock)
	_dock.free()
	OS.unset_environment(Channel.IDENTITY)
	IdentityFile.remove()
	_buttons = null
	_bridge = null


func _on_games_started() -> void:
	_instances.unmark()
	var is_shared: bool = _bridge.client.is_attached and not _bridge.preferences.is_solo()
	var scene: String = ResourceUID.ensure_path(EditorInterface.get_playing_scene())
	var main: String = ProjectSettings.get_setting_with_override("application/run/main_scene")
	var follows: bool = _bridge.run.phase == Run.Phase.LAUNCHING
	# A player's feature tags may give it another main scene.
	if not is_shared or follows or scene == ResourceUID.ensure_path(main):
		scene = ""
	_bridge.chosen_scene = scene
	_imports.on_run(scene, maxi(Run.DEBUGGER_TABS - RunInstances.count(), 0) if is_shared else 0)


func _on_sources_changed(_any: bool) -> void:
	if _bridge and _sources != _hash_sources():
		_sources = 0


func _hash_sources() -> int:
	var sources: PackedStringArray = []
	for folder: String in EDITOR_SCRIPTS:
		for file: String in DirAccess.get_files_at(folder):
			if file.ends_with(".gd") and ResourceLoader.has_cached(folder + file):
				sources.append(load(folder + file).source_code)
	return hash(sources)


## Godot keeps `--import` and `--build-solutions` from scripts, and only Linux shows them. With
## `--import` or `--quit`, Godot unloads its addons before this one can connect in any case.
func _command_line() -> PackedStringArray:
	var file: FileAccess = FileAccess.open("/proc/self/cmdline", FileAccess.READ)
	if file == null:
		return OS.get_cmdline_args()
	var bytes: Array = Array(file.get_buffer(COMMAND_LINE_BYTES))
	var lines: PackedByteArray = bytes.map(func(byte: int) -> int: return byte if byte else 10)
	return lines.get_string_from_ascii().get_slice("\n--\n", 0).split("\n")


func _usual_sleep_usec() -> int:
	var sleep_usec: int = OS.low_processor_usage_mode_sleep_usec
	return _own_sleep_usec if sleep_usec == ALERT_SLEEP_USEC else sleep_usec


## Godot sets its sleep anew whenever the focus moves, and that value is the one to go back to.
func _stay_alert(alert: bool) -> void:
	var ours: bool = OS.low_processor_usage_mode_sleep_usec == ALERT_SLEEP_USEC
	if alert and not ours:
		_own_sleep_usec = OS.low_processor_usage_mode_sleep_usec
		OS.low_processor_usage_mode_sleep_usec = ALERT_SLEEP_USEC
	elif not alert and ours and _own_sleep_usec != 0:
		OS.low_processor_usage_mode_sleep_usec = _own_sleep_usec
