extends RefCounted
## Takes copies of an editor's DRIVE messages, as datagrams on the loopback interface.
##
## Godot's debugger passes a message on in 7 ms at each end, and reads it only when a frame is over.
## A copy is used if it is next in order, so one that is lost or late changes nothing.

@warning_ignore_start("return_value_discarded", "unsafe_call_argument", "unsafe_cast")
@warning_ignore_start("unsafe_method_access", "unsafe_property_access")

const Channel := preload("../channel.gd")

const SECRET_BYTES: int = 16

var _link: RefCounted
var _socket: PacketPeerUDP = PacketPeerUDP.new()
var _secret: PackedByteArray = Crypto.new().generate_random_bytes(SECRET_BYTES)


func _init(link: RefCounted) -> void:
	_link = link
	if _socket.bind(0, "127.0.0.1") == OK:
		link.send(Channel.EXPRESS, [_socket.get_local_port(), _secret])


func hear() -> void:
	for _index: int in maxi(_socket.get_available_packet_count(), 0):
		var packet: PackedByteArray = _socket.get_packet()
		if packet.size() > SECRET_BYTES and packet.slice(0, SECRET_BYTES) == _secret:
			var data: Array = bytes_to_var(packet.slice(SECRET_BYTES))
			if data[2] == _link.orders + 1:
				_link.take_drive(data)
