extends Node2D
## A screen with one of everything that can be clicked, which notes what was.

var clicked: Array[String] = []
var score: int = 0
var size_at_start: Vector2
var is_focused: bool:
	get:
		return DisplayServer.window_is_focused()

var _places: int = 0


func _enter_tree() -> void:
	size_at_start = get_viewport_rect().size


func _ready() -> void:
	_add_buttons()
	_add_containers()
	_add_lists()
	_add_fields()
	_add_dialog()
	_add_bodies()
	_add_synchronizer()


func take_clicks() -> Array[String]:
	var taken: Array[String] = clicked
	clicked = []
	return taken


func describe(at: Vector2i, tint: Color, laps: Array[int], node: Node, scale_by: float) -> String:
	await get_tree().process_frame
	return "%s %s %s %s %s" % [at, tint.to_html(), laps, node.name, scale_by]


func set_own_pause(is_paused: bool) -> void:
	get_tree().paused = is_paused


func limit_frames(a_second: int) -> void:
	Engine.max_fps = a_second


## Does what the user would with the mouse. To the addon, an event of the game's is the user's.
func click_by_hand(control: Control) -> void:
	var event: InputEventMouseButton = InputEventMouseButton.new()
	event.position = get_viewport().get_final_transform() * control.get_global_rect().get_center()
	event.button_index = MOUSE_BUTTON_LEFT
	var motion: InputEventMouseMotion = InputEventMouseMotion.new()
	motion.position = event.position
	Input.parse_input_event(motion)
	await _press_by_hand(event)


func type_by_hand(text: String) -> void:
	for character: String in text:
		var event: InputEventKey = InputEventKey.new()
		event.keycode = character.to_upper().unicode_at(0) as Key
		event.physical_keycode = event.keycode
		event.unicode = character.unicode_at(0)
		await _press_by_hand(event)


func _press_by_hand(event: InputEvent) -> void:
	for is_pressed: bool in [true, false]:
		event = event.duplicate()
		event.pressed = is_pressed
		Input.parse_input_event(event)
		await get_tree().physics_frame
		await get_tree().process_frame
		await get_tree().process_frame


func _add_buttons() -> void:
	var label: Label = Label.new()
	label.text = "Play"
	_place(label)
	_place(_button("Play"))
	_place(_button("Locked")).disabled = true
	_place(_button("Secret door")).hide()
	_place(_button("Twin")).name = "Elder"
	_place(_button("Twin")).name = "Younger"
	var under: Control = _place(_button("Under"))
	var buried: Button = _button("Resume")
	buried.position = under.position
	add_child(buried)
	var lid: ColorRect = ColorRect.new()
	lid.name = "Lid"
	lid.position = under.position
	lid.size = under.size
	add_child(lid)
	_place(_button("Resume")).process_mode = PROCESS_MODE_ALWAYS


func _add_containers() -> void:
	var layer: CanvasLayer = CanvasLayer.new()
	layer.offset = Vector2(600, 500)
	layer.scale = Vector2(1.5, 1.5)
	layer.add_child(_button("Layered"))
	add_child(layer)
	var frame: SubViewportContainer = SubViewportContainer.new()
	frame.stretch = true
	frame.stretch_shrink = 2
	var inner: SubViewport = SubViewport.new()
	var button: Button = _button("Inner")
	button.position = Vector2(25, 10)
	inner.add_child(button)
	frame.add_child(inner)
	_place(frame)
	var rows: VBoxContainer = VBoxContainer.new()
	for number: int in 30:
		rows.add_child(_button("Row %d" % number))
	_place(ScrollContainer.new()).add_child(rows)


func _add_lists() -> void:
	var list: ItemList = _place(ItemList.new())
	var tree: Tree = _place(Tree.new())
	tree.create_item()
	for number: int in 30:
		list.add_item("Item %d" % number)
		tree.create_item().set_text(0, "Leaf %d" % number)
	list.item_selected.connect(func(index: int) -> void: _note(list.get_item_text(index)))
	tree.item_selected.connect(func() -> void: _note(tree.get_selected().get_text(0)))
	var tabs: TabBar = _place(TabBar.new())
	var choice: OptionButton = _place(OptionButton.new())
	choice.name = "Level"
	var bar: MenuBar = _place(MenuBar.new())
	for title: String in ["One", "Two"]:
		tabs.add_tab("Tab " + title)
		choice.add_item("Level " + title)
		var menu: PopupMenu = PopupMenu.new()
		menu.name = "Menu " + title
		menu.add_item("Order " + title)
		menu.index_pressed.connect(_note.bind("Order " + title).unbind(1))
		bar.add_child(menu)
	tabs.tab_changed.connect(func(index: int) -> void: _note(tabs.get_tab_title(index)))
	choice.item_selected.connect(func(index: int) -> void: _note(choice.get_item_text(index)))


func _add_fields() -> void:
	var nickname: LineEdit = _place(LineEdit.new())
	nickname.name = "Nickname"
	nickname.text = "nobody"
	nickname.text_submitted.connect(_note)
	var password: LineEdit = _place(LineEdit.new())
	password.name = "Password"
	password.placeholder_text = "Your password"
	password.secret = true
	password.text_submitted.connect(_note)


func _add_dialog() -> void:
	var dialog: AcceptDialog = AcceptDialog.new()
	dialog.title = "Notice"
	dialog.dialog_text = "Are you there?"
	dialog.confirmed.connect(_note.bind("confirmed"))
	add_child(dialog)
	_place(_button("Ask")).pressed.connect(dialog.popup_centered)


func _add_bodies() -> void:
	get_viewport().physics_object_picking = true
	var layer: CanvasLayer = CanvasLayer.new()
	layer.offset = Vector2(-100, 0)
	var coin: Area2D = Area2D.new()
	coin.name = "Coin"
	coin.position = Vector2(200, 560)
	var circle: CollisionShape2D = CollisionShape2D.new()
	circle.shape = CircleShape2D.new()
	coin.add_child(circle)
	coin.input_event.connect(_on_picked.bind("Coin").unbind(1))
	layer.add_child(coin)
	add_child(layer)
	var crate: Area3D = Area3D.new()
	crate.name = "Crate"
	crate.position = Vector3(0, -6.5, -10)
	var box: CollisionShape3D = CollisionShape3D.new()
	box.shape = BoxShape3D.new()
	crate.add_child(box)
	crate.input_event.connect(_on_picked.bind("Crate").unbind(3))
	add_child(crate)
	add_child(Camera3D.new())


func _add_synchronizer() -> void:
	var config: SceneReplicationConfig = SceneReplicationConfig.new()
	config.add_property(^".:score")
	config.add_property(^"Senses:ticks")
	config.property_set_replication_mode(
		^"Senses:ticks", SceneReplicationConfig.REPLICATION_MODE_NEVER
	)
	var synchronizer: MultiplayerSynchronizer = MultiplayerSynchronizer.new()
	synchronizer.replication_config = config
	add_child(synchronizer)


func _button(text: String) -> Button:
	var button: Button = Button.new()
	button.text = text
	button.focus_mode = Control.FOCUS_NONE
	button.pressed.connect(_note.bind(text))
	return button


func _place(control: Control) -> Control:
	control.position = Vector2(_places % 4 * 200, floorf(_places / 4.0) * 100)
	control.size = Vector2(190, 90)
	_places += 1
	add_child(control)
	return control


func _on_picked(_viewport: Node, event: InputEvent, what: String) -> void:
	if event.is_pressed():
		_note(what)


func _note(what: String) -> void:
	clicked.append(what)
