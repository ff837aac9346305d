@tool
extends RefCounted
## Keeps an editor in the background from delaying what the node and its games say to each other.
##
## Such an editor sleeps for 100 ms after each frame, and hears nothing meanwhile. During a play,
## Godot's sleep is cut short, and this sleeps in its stead, with an ear on the node.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const LOOK_EVERY_USEC: int = 1000
## An editor that sleeps for less is quick enough as it is.
const LONG_SLEEP_USEC: int = 10_000

var _woke_at_usec: int = 0


## Whether Godot's own sleep, which is usually `sleep_usec`, is to be cut short.
func is_wanted(bridge: RefCounted, sleep_usec: int) -> bool:
	return _awaits_game(bridge) or _stands_in(bridge, sleep_usec)


## Call at the start of a frame. Returns when the next is due, or the node has sent something.
func until_news(bridge: RefCounted, sleep_usec: int) -> void:
	if _stands_in(bridge, sleep_usec) and not _awaits_game(bridge):
		var deadline: int = _woke_at_usec + sleep_usec
		while Time.get_ticks_usec() < deadline and not bridge.client.has_news():
			OS.delay_usec(LOOK_EVERY_USEC)
	_woke_at_usec = Time.get_ticks_usec()


func _stands_in(bridge: RefCounted, sleep_usec: int) -> bool:
	if sleep_usec < LONG_SLEEP_USEC or not bridge.client.is_attached:
		return false
	return bridge.playback.state in ["playing", "paused"]


## Whether a game is about to say something, which only a frame of the editor's can read.
func _awaits_game(bridge: RefCounted) -> bool:
	for game: RefCounted in bridge.games.alive():
		if game.desk.is_waiting() or game.desk.is_mirrored:
			return true
	return false
