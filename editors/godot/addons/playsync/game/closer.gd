extends RefCounted
## Ends a game in two steps, so that no game sees another leave.
##
## First the game stands still at the end of a frame, with its connections open. When its link lets
## it go, it gets the notice of its window's close button, and exits without another frame.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The game has run its last frame, and is about to stand still.
signal halted

var has_begun: bool = false

var _tree: SceneTree
var _link: RefCounted


func _init(tree: SceneTree, link: RefCounted) -> void:
	_tree = tree
	_link = link


## Call at the start of a frame or of a physics tick, which is then the last.
func close() -> void:
	_begin()
	# Godot calls what a timer defers after all else in the frame, in a paused tree too.
	_tree.create_timer(0.0).timeout.connect(_finish, CONNECT_DEFERRED)


## Call when the user has closed the window, before the game's own scripts hear of that.
func stand_now() -> void:
	_begin()
	_stand()


func _begin() -> void:
	has_begun = true
	_tree.multiplayer_poll = false
	_tree.quit()


func _stand() -> void:
	halted.emit()
	_link.stand()


func _finish() -> void:
	_stand()
	_notify(_tree.root)
	_tree.root.close_requested.emit()


## Unlike `propagate_notification`, this leaves out other windows, as Godot does.
func _notify(node: Node) -> void:
	node.notification(Node.NOTIFICATION_WM_CLOSE_REQUEST)
	for child: Variant in node.get_children(true) if is_instance_valid(node) else []:
		if is_instance_valid(child) and not child is Window:
			_notify(child)
