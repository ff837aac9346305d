@tool
extends VBoxContainer
## The dock: the session, who is in it, their values, what went wrong, and an offer to follow.
##
## Much of its text comes from other machines, so it is only ever shown as plain text.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Buttons := preload("../drive/bridge/buttons.gd")
const Fields := preload("../shared/fields.gd")
const FindingList := preload("finding_list.gd")
const Members := preload("members.gd")
const ReportButton := preload("report_button.gd")
const Values := preload("values.gd")
const Wording := preload("wording.gd")

const ASK_EVERY_MS: int = 250
## When to ask again if the node has not answered.
const PATIENCE_MS: int = 5000
const ANSWERS: Dictionary = {"once": "This Time", "always": "Always", "never": "Never"}
const SECOND_SERVER: String = "It has a server, so first set Role to client in the playsync menu."
const NOTE_LINES: int = 6

var _bridge: RefCounted
var _session: Label = _paragraph()
var _solo: CheckButton = CheckButton.new()
var _offer: VBoxContainer = VBoxContainer.new()
var _question: Label = _paragraph()
var _notes: Label = _paragraph()
var _buttons: Control
var _checks: Label = _line()
var _joins: Label = _paragraph()
var _findings: Tree = FindingList.new()
var _members: Tree = Members.new()
var _values: Tree = Values.new()
## This editor's session, from the latest status.
var _shown: Dictionary = {}
var _differing_files: String = ""
var _join_problems: PackedStringArray = []
var _is_second_server: bool = false
var _ask_at_ms: int = 0


func _init(bridge: RefCounted = null) -> void:
	_bridge = bridge
	name = "Playsync"
	auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	_add_heading()
	_add_offer()
	_buttons = Buttons.new(bridge.client if bridge else null)
	add_child(_buttons)
	add_child(_notes)
	add_child(_joins)
	add_child(_split(_findings, _split(_members, _values)))
	add_child(_checks)
	_show_joins([])
	_show_checks()
	if bridge:
		bridge.client.answered.connect(_on_answer)
		bridge.client.detached.connect(_show_status.bind({}))


func _notification(what: int) -> void:
	if what == NOTIFICATION_THEME_CHANGED:
		_notes.add_theme_color_override("font_color", get_theme_color("warning_color", "Editor"))


## Call once a frame. A dock that is not shown asks the node for nothing.
func refresh() -> void:
	if not is_visible_in_tree():
		return
	if _bridge.client.is_attached and Time.get_ticks_msec() >= _ask_at_ms:
		_ask_at_ms = Time.get_ticks_msec() + PATIENCE_MS
		_bridge.client.ask("dock", "status")
	var session: String = _shown.get("name", _bridge.preferences.label("session"))
	_session.text = session + (": %s" % _shown.state if _shown.has("state") else "")
	_solo.set_pressed_no_signal(_bridge.preferences.stored("solo"))
	_offer.visible = not _bridge.setup.offer.is_empty()
	_question.text = "%s is playing. Follow it?" % Fields.text(_bridge.setup.offer, "name")
	if _offer.visible and _is_second_server:
		_question.text += " " + SECOND_SERVER
	_notes.text = "\n".join(_present_notes())
	_notes.tooltip_text = _notes.text
	_notes.visible = not _notes.text.is_empty()


## Brings the dock to the front of its tabs, without taking the keyboard.
func reveal() -> void:
	var page: Node = self
	while page and not page.get_parent() is TabContainer:
		page = page.get_parent()
	if page:
		page.show()


func _add_heading() -> void:
	var heading: HBoxContainer = HBoxContainer.new()
	_session.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	_solo.text = "Solo"
	_solo.tooltip_text = "Neither follow nor lead the other editors."
	_solo.toggled.connect(_on_solo_toggled)
	heading.add_child(_session)
	heading.add_child(ReportButton.new())
	heading.add_child(_solo)
	add_child(heading)


func _add_offer() -> void:
	var buttons: HFlowContainer = HFlowContainer.new()
	for answer: String in ANSWERS:
		var button: Button = Button.new()
		button.text = ANSWERS[answer]
		button.pressed.connect(_on_offer_answered.bind(answer))
		buttons.add_child(button)
	_offer.add_child(_question)
	_offer.add_child(buttons)
	_offer.hide()
	add_child(_offer)


static func _split(upper: Control, lower: Control) -> VSplitContainer:
	var split: VSplitContainer = VSplitContainer.new()
	split.size_flags_vertical = Control.SIZE_EXPAND_FILL
	split.add_child(upper)
	split.add_child(lower)
	return split


static func _paragraph() -> Label:
	var label: Label = Label.new()
	label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	label.max_lines_visible = NOTE_LINES
	label.mouse_filter = Control.MOUSE_FILTER_PASS
	# Without a width to wrap at, a label asks for the height of one letter a line.
	label.custom_minimum_size.x = 120
	return label


static func _line() -> Label:
	var label: Label = Label.new()
	label.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	label.mouse_filter = Control.MOUSE_FILTER_PASS
	return label


func _present_notes() -> PackedStringArray:
	if not _bridge.client.is_attached:
		return [_bridge.why_alone()]
	var notes: PackedStringArray = []
	var pause: Dictionary = Fields.object(_shown, "paused_by")
	if pause:
		notes.append("Paused by %s: %s" % [pause.get("name"), pause.get("reason")])
	elif _shown.get("state") == "paused" and _shown.get("leader"):
		notes.append("Paused from %s" % _shown.leader)
	if _differing_files:
		notes.append("Files differ: " + _differing_files)
	notes.append_array(Fields.list(_shown, "problems"))
	notes.append_array(_join_problems)
	if _bridge.setup.mistake:
		notes.append(_bridge.setup.mistake)
	return notes


func _show_status(status: Dictionary) -> void:
	_ask_at_ms = Time.get_ticks_msec() + ASK_EVERY_MS
	var editors: Array = Fields.list(status, "editors")
	var own_id: String = _bridge.client.editor_id
	var session: Variant = _find(editors, "id", own_id).get("session")
	_shown = _find(Fields.list(status, "sessions"), "name", session)
	var peers: Array = Fields.list(status, "peers")
	var machines: Array = peers + [Fields.object(status, "node")]
	if _shown:
		_shown.leader = Fields.text(_find(machines, "id", _shown.get("by")), "name")
	var members: Array = editors.filter(_has.bind("session", session))
	var servers: Array = members.filter(_has.bind("role", "server"))
	_is_second_server = servers.size() > 1 and servers.any(_has.bind("id", own_id))
	for editor: Dictionary in members:
		var peer: Dictionary = _find(peers, "id", editor.get("node"))
		var whose: String = "@" + Fields.text(peer, "name") if peer else ""
		editor.label = Fields.text(editor, "name") + (" (you)" if editor.id == own_id else whose)
	members.sort_custom(_comes_before)
	_differing_files = Wording.differing_files(members)
	_buttons.show_status(status, members)
	_findings.show_findings(_shown)
	_members.show_rows(members)
	_values.show_values(members, _shown.get("state") == "paused")
	_show_joins(Fields.list(status, "invited"))
	_show_checks()


## The machines that run this project's players.
func _show_joins(invited: Array) -> void:
	var lines: PackedStringArray = []
	_join_problems.clear()
	for join: Dictionary in invited:
		if Fields.text(join, "problem"):
			_join_problems.append("%s; %s" % [join.message, join.problem])
		elif join.state != "away":
			lines.append(join.message)
	_joins.text = "\n".join(lines)
	_joins.visible = not lines.is_empty()


func _show_checks() -> void:
	_checks.visible = _shown.has("checks")
	_checks.text = Wording.checks(Fields.object(_shown, "checks"))
	_checks.tooltip_text = _checks.text


## Servers first, then by name.
func _comes_before(a: Dictionary, b: Dictionary) -> bool:
	if (a.get("role") == "server") != (b.get("role") == "server"):
		return a.get("role") == "server"
	return a.label.naturalnocasecmp_to(b.label) < 0


func _find(objects: Array, key: String, value: Variant) -> Dictionary:
	var found: Array = objects.filter(_has.bind(key, value))
	return found[0] if found else {}


func _has(object: Dictionary, key: String, value: Variant) -> bool:
	return value != null and object.get(key) == value


func _on_answer(id: String, result: Dictionary, _error: String) -> void:
	if id == "dock":
		_show_status(result)


func _on_solo_toggled(solo: bool) -> void:
	_bridge.preferences.store("solo", solo)


func _on_offer_answered(answer: String) -> void:
	_bridge.setup.answer(answer)
