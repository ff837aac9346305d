"""One bare UDP broadcast, as the legacy script sends it but without its wait: the floor."""

import socket
import sys
import threading
import time

from . import say

PLAY, STOP = b"A:EnteredPlayMode", b"A:ExitingPlayMode"

udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
udp.bind(("", 8052))


def listen() -> None:
    while True:
        datagram = udp.recv(512)
        at = time.time()
        say(heard="play" if datagram == PLAY else "stop", at=at)


threading.Thread(target=listen, daemon=True).start()
say(up=True, at=time.time())

for line in sys.stdin:
    at = time.time()
    udp.sendto(PLAY if line.strip() == "play" else STOP, ("10.52.0.255", 8052))
    say(sent=line.strip(), at=at)
