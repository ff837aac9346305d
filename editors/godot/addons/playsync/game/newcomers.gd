extends RefCounted
## Finds the objects that were created after a point in time, and still exist.
##
## Godot cannot list objects, and its counts include what the engine caches. But an instance id
## is a slot in a table and a serial number. New objects fill the free slots, which shows the
## ones in use, and trying serial numbers then finds what is in them. Only ids that Godot
## confirms are used, so if their layout changes this finds less, never something false.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const SLOT_BITS: int = 24
## The top bit marks a reference-counted object. A look-up ignores it.
const SERIAL_MASK: int = (1 << 39) - 1
const MOST_SLOTS: int = 1 << 19
## Serial numbers tried in all: about half a second's worth.
const MOST_TRIES: int = 6_000_000
## Neighbouring slots were mostly filled at about one time, so the search starts close by.
const REACHES: Array[int] = [1 << 6, 1 << 11, 1 << 16, MOST_TRIES]

## Whether the last search found everything.
var is_complete: bool = true

var _old_slots: Dictionary = {}
var _first_serial: int = 0
var _last_serial: int = 0
var _tries: int = 0


## Whatever exists now is old.
func begin() -> void:
	_old_slots = _used_slots()
	_first_serial = _last_serial


## The new objects, but for those whose ids are `known`.
func find(known: Array) -> Array[Object]:
	var slots: Dictionary = _used_slots()
	for slot: int in _old_slots.keys() + known.map(_slot_of):
		slots.erase(slot)
	var found: Array[Object] = []
	for reach: int in REACHES:
		var near: int = _first_serial
		for slot: int in slots.keys():
			var id: int = _search(slot, near, reach)
			if id != 0:
				_fetch(id, found)
				near = _serial_of(id)
				slots.erase(slot)
	is_complete = slots.is_empty()
	return found


## The engine keeps a few reference-counted objects by plain pointer, and frees them itself.
## A script that took the only reference to one would free it first, so it gets one more.
func _fetch(id: int, into: Array[Object]) -> void:
	var object: Object = instance_from_id(id)
	var unshared: Object = RefCounted.new()
	into.append(object)
	into.append(unshared)
	if object is RefCounted and object.get_reference_count() <= unshared.get_reference_count():
		object.reference()
	into.pop_back()


## The id of the object in `slot`, if its serial number is within `reach` of `near`, or 0.
func _search(slot: int, near: int, reach: int) -> int:
	var from: int = maxi(near - reach, _first_serial)
	var to: int = mini(mini(near + reach, _last_serial), from + MOST_TRIES - _tries)
	for id: int in range(from << SLOT_BITS | slot, to << SLOT_BITS, 1 << SLOT_BITS):
		if is_instance_id_valid(id):
			_tries += _serial_of(id) - from
			return id
	_tries += maxi(to - from, 0)
	return 0


func _used_slots() -> Dictionary:
	var fillers: Array[Object] = []
	var free: Dictionary = {}
	var at_end: int = 0
	# With no gap left, each new object gets the slot that the number of objects points to.
	while at_end < 8 and fillers.size() < MOST_SLOTS:
		var count: int = int(Performance.get_monitor(Performance.OBJECT_COUNT))
		fillers.append(Object.new())
		var slot: int = _slot_of(fillers[-1].get_instance_id())
		free[slot] = true
		at_end = at_end + 1 if slot == count else 0
	var last: int = fillers[-1].get_instance_id()
	_last_serial = _serial_of(last)
	# In this order the table hands its slots out as it would have.
	fillers.reverse()
	for filler: Object in fillers:
		filler.free()

	var used: Dictionary = {}
	for slot: int in mini(_slot_of(last), MOST_SLOTS):
		if not free.has(slot):
			used[slot] = true
	return used


func _slot_of(id: int) -> int:
	return id & ((1 << SLOT_BITS) - 1)


func _serial_of(id: int) -> int:
	return (id >> SLOT_BITS) & SERIAL_MASK
