extends RefCounted
## What playsync holds down in a game, and until which tick.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

## The input that was held for this request has been released.
signal ended(request: Variant)

const Events := preload("events.gd")

const FOR_EVER: int = 1 << 62

var _gate: RefCounted
var _sender: RefCounted
## By input: its `events`, the ticks `since` and `until`, the frame that it is `seen_in`, whether it
## `is_click` on a control, and the `request` that waits for its release.
var _held: Dictionary = {}
## By input: the tick after which it was last released.
var _released_at: Dictionary = {}


func _init(gate: RefCounted, sender: RefCounted) -> void:
	_gate = gate
	_sender = sender


func inputs() -> Array:
	return _held.keys()


func has(input: String) -> bool:
	return _held.has(input)


## Whether `input` is about to be released.
func is_ending(input: String) -> bool:
	return _held.has(input) and _held[input].until != FOR_EVER


## Whether no tick has seen yet that `input` was released.
func is_just_released(input: String) -> bool:
	return _released_at.get(input, -1) == _gate.frame


## Holds `input` for so many ticks, or for 0 until `end`. `more` has `request` or `is_click`.
func begin(input: String, events: Array, ticks: int, more: Dictionary = {}) -> void:
	var fresh: Array = events.filter(_is_news)
	var earlier: Array = _held[input].events if _held.has(input) else []
	var hold: Dictionary = {"events": events, "since": _gate.frame, "is_click": false}
	hold.until = _gate.frame + ticks if ticks else FOR_EVER
	hold.seen_in = Engine.get_process_frames()
	hold.merge(more, true)
	_held[input] = hold
	_let_go(earlier)
	for event: InputEvent in fresh:
		_sender.send(event)


## Has `input` released as soon as the game has seen it.
func end(input: String) -> void:
	if _held.has(input):
		_held[input].until = _held[input].since + 1


## Releases the `clicks` on controls that are due, and the `others`. Returns whether any was.
func release_due(clicks: bool, others: bool) -> bool:
	var frames: int = Engine.get_process_frames()
	var has_released: bool = false
	for input: String in _held.keys():
		var hold: Dictionary = _held[input]
		var is_due: bool = _gate.frame >= hold.until and frames > hold.seen_in
		if is_due and (clicks if hold.is_click else others):
			has_released = true
			_held.erase(input)
			_released_at[input] = _gate.frame
			_let_go(hold.events)
			ended.emit(hold.get("request"))
	return has_released


## Godot releases all keys, pads and actions when a window loses the focus.
func restore() -> void:
	for hold: Dictionary in _held.values():
		for event: InputEvent in hold.events:
			if not event is InputEventMouse and not Events.is_in_effect(event):
				if _last_of(Events.source_of(event)) == event:
					_sender.send_quietly(event)


## The mouse's buttons stay pressed then, but not their actions.
func restore_mouse() -> void:
	for hold: Dictionary in _held.values():
		if hold.events[-1] is InputEventMouse and not hold.is_click:
			_sender.send_quietly(hold.events[-1])


func _is_news(event: InputEvent) -> bool:
	return event is InputEventJoypadMotion or _last_of(Events.source_of(event)) == null


## The event with which a key, button or axis is held. Several inputs may share one.
func _last_of(source: String) -> InputEvent:
	var found: InputEvent
	for hold: Dictionary in _held.values():
		for event: InputEvent in hold.events:
			if Events.source_of(event) == source:
				found = event
	return found


func _let_go(events: Array) -> void:
	for index: int in range(events.size() - 1, -1, -1):
		if _last_of(Events.source_of(events[index])) == null:
			_sender.send(Events.release_of(events[index]))
