extends Node
## A pool: its spare nodes are orphans while the game runs, and no leak.

var _spares: Array[Node] = [Node2D.new(), Node2D.new()]


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		for spare: Node in _spares:
			spare.free()
