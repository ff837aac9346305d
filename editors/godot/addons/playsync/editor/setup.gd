@tool
extends RefCounted
## What the node says of this editor's part in a play, and the project file that it says it from.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## Another machine has begun a play that this editor may follow.
signal offered(machine: String)

const DataFolder := preload("../shared/data_folder.gd")
const Fields := preload("../shared/fields.gd")
const Home := preload("../shared/home.gd")
const Identity := preload("../shared/identity.gd")

const FILE: String = "res://playsync.toml"
const LOOK_EVERY_MS: int = 500
const CATCH_UP_MS: int = 1000
## What players need from the editor's environment to open a window beside it.
const DISPLAY_VARIABLES: PackedStringArray = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"]

## The `node` and `name` of the machine whose play this editor may follow. Empty without one.
var offer: Dictionary = {}
## What is wrong with the project file, or "".
var mistake: String = ""

var _client: RefCounted
var _preferences: RefCounted
var _setup: Dictionary = {}
## A hash of the file as the node last had it. Its time would miss a second edit in one second.
var _handed_over: String = ""
var _unanswered: int = 0
var _look_at_ms: int = 0


func _init(client: RefCounted, preferences: RefCounted) -> void:
	_client = client
	_preferences = preferences
	client.attached.connect(hand_over)
	client.detached.connect(_on_detached)
	client.set_up.connect(_on_setup)
	client.answered.connect(_on_answer)


func poll() -> void:
	if _client.is_attached and Time.get_ticks_msec() >= _look_at_ms:
		_look_at_ms = Time.get_ticks_msec() + LOOK_EVERY_MS
		if _file_hash() != _handed_over:
			hand_over()


## Has the node take a file that has only just been saved, before a game is told its part.
func catch_up() -> void:
	if _client.is_attached and _file_hash() != _handed_over:
		hand_over()
	# A `play` must not start a second run in the middle of this one's start.
	_client.defers_requests = true
	_client.wait_until(_is_up_to_date, CATCH_UP_MS)
	_client.defers_requests = false


## Gives the node the project's file. An editor that playsync launched came from one already.
func hand_over() -> void:
	_handed_over = _file_hash()
	if _handed_over.is_empty() or Identity.variable("launch"):
		mistake = ""
		return
	var env: Dictionary = {"GODOT": OS.get_executable_path()}
	for variable: String in DISPLAY_VARIABLES:
		if OS.get_environment(variable):
			env[variable] = OS.get_environment(variable)
	_unanswered += int(_client.is_attached)
	_client.ask("project", "project", {"file": ProjectSettings.globalize_path(FILE), "env": env})


## Answers the offer with "once", "always" or "never".
func answer(choice: String) -> void:
	if offer:
		_client.ask("follow", "follow", {"node": offer.get("node"), "answer": choice})


func editor_name() -> String:
	var entry: Dictionary = Fields.object(_setup, "entry")
	return Fields.text(entry, "name") if entry else _preferences.label("name")


## The scene to run when following a play, or "" for the main scene.
func scene() -> String:
	var entry: Dictionary = Fields.object(_setup, "entry")
	return Fields.text(entry, "scene") if entry else Identity.variable("scene")


## What the game is to know. `play` is the request that it follows, or empty for the user's Run.
func identity(play: Dictionary) -> Dictionary:
	var known: Dictionary = Identity.from_launcher()
	known.name = editor_name()
	known.role = _preferences.label("role")
	var told: Dictionary = play if play.has("players") else _setup
	known.merge(Identity.from_node(told), true)
	if told.has("fresh"):
		known.fresh_saves = _fresh_folder(Fields.number(told, "fresh", 0))
	known.servers = Fields.object(_setup, "servers")
	if not _preferences.stored("tile_windows"):
		known.tile = []
	var entry: Dictionary = Fields.object(_setup, "entry")
	if entry:
		known.role = known.role if known.role else Fields.text(entry, "role")
		known.index = Fields.number(entry, "index", 1)
		known.count = Fields.number(entry, "count", 1)
		known.tags = Identity.labels(Fields.list(entry, "tags"))
		known.args = Fields.list(entry, "args")
	return known


## Only the name of an entry is sure to be this editor's alone.
func _fresh_folder(number: int) -> String:
	var game: String = DataFolder.safe_name(editor_name())
	if not _setup.has("entry") and Identity.variable("launch").is_empty():
		game += ".%d" % OS.get_process_id()
	var home: String = DirAccess.open(Home.path()).get_current_dir()
	return home.path_join("fresh/%d" % number).path_join(game)


## A node counts this editor as ready from its `hello`, before the answers to that have been read.
func _is_up_to_date() -> bool:
	if not _client.is_attached:
		return not _client.is_greeting()
	return _unanswered == 0 and not _setup.is_empty()


func _file_hash() -> String:
	return FileAccess.get_md5(FILE) if FileAccess.file_exists(FILE) else ""


func _on_detached() -> void:
	_unanswered = 0
	_on_setup({})


func _on_setup(setup: Dictionary) -> void:
	var before: Dictionary = offer
	_setup = setup
	offer = Fields.object(setup, "offer")
	if offer and offer != before:
		offered.emit(Fields.text(offer, "name"))


func _on_answer(id: String, _result: Dictionary, error: String) -> void:
	if error and (id == "follow" or (id == "project" and error != mistake)):
		push_warning("playsync: " + error)
	if id == "project":
		mistake = error
		_unanswered -= 1
