@tool
extends MenuButton
## The menu beside the run buttons: whether a node is there, Solo, Pause and Step.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

enum Item { SOLO, PAUSE, STEP, PREFERENCES }

const PreferencesDialog := preload("preferences_dialog.gd")

const CAPTION: String = "playsync: "
const STATUSES: PackedStringArray = ["connected", "secure", "solo", "no node"]

var _bridge: RefCounted


func _init(bridge: RefCounted = null) -> void:
	_bridge = bridge
	name = "PlaysyncMenu"
	var menu: PopupMenu = get_popup()
	menu.add_check_item("Solo", Item.SOLO)
	menu.set_item_tooltip(Item.SOLO, "Neither follow nor lead the other editors.")
	menu.add_item("Pause", Item.PAUSE)
	menu.add_item("Step One Frame", Item.STEP)
	menu.add_item("Preferences...", Item.PREFERENCES)
	menu.id_pressed.connect(_on_chosen)


## The run buttons are laid out from this menu, so a change in its width would move them.
func _notification(what: int) -> void:
	if what == NOTIFICATION_THEME_CHANGED:
		_fit_widest_status.call_deferred()


## Setting a property to the value that it has costs no redraw.
func refresh() -> void:
	var state: String = _bridge.playback.state
	var menu: PopupMenu = get_popup()
	text = CAPTION + _status()
	tooltip_text = _explanation()
	menu.set_item_checked(Item.SOLO, _bridge.preferences.stored("solo"))
	menu.set_item_text(Item.PAUSE, "Resume" if state in ["held", "paused"] else "Pause")
	menu.set_item_disabled(Item.PAUSE, not _bridge.playback.is_in_play())
	menu.set_item_disabled(Item.STEP, state != "paused")


func _fit_widest_status() -> void:
	var shown: String = text
	var width: float = 0.0
	for status: String in STATUSES:
		text = CAPTION + status
		width = maxf(width, get_minimum_size().x)
	text = shown
	custom_minimum_size.x = width


func _status() -> String:
	if not _bridge.client.is_attached:
		return "no node"
	if _bridge.preferences.is_solo():
		return "solo"
	return "secure" if _bridge.client.mode == "secure" else "connected"


func _explanation() -> String:
	if _bridge.client.is_attached:
		var labels: Array = [_bridge.setup.editor_name(), _bridge.preferences.label("session")]
		return 'This editor is "%s" in the session "%s".' % labels
	return _bridge.why_alone()


func _on_chosen(item: int) -> void:
	match item:
		Item.SOLO:
			_bridge.preferences.store("solo", not _bridge.preferences.stored("solo"))
		Item.PAUSE:
			if _bridge.playback.state == "playing":
				_bridge.playback.pause(0, true)
			else:
				_bridge.playback.resume(true)
		Item.STEP:
			_bridge.playback.step(1, -1, true)
		Item.PREFERENCES:
			EditorInterface.popup_dialog_centered(PreferencesDialog.new(_bridge.preferences))
