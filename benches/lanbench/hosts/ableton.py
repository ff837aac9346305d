"""Ableton Link's start/stop sync."""

import sys
import time

import link

from . import say

peer = link.Link(120)
peer.startStopSyncEnabled = True
peer.setStartStopCallback(lambda playing: say(heard="play" if playing else "stop", at=time.time()))
peer.setNumPeersCallback(lambda count: say(peers=count, at=time.time()))
peer.enabled = True
say(up=True, at=time.time())

for line in sys.stdin:
    state = peer.captureAppSessionState()
    state.setIsPlaying(line.strip() == "play", peer.clock().micros())
    at = time.time()
    peer.commitAppSessionState(state)
    say(sent=line.strip(), at=at)
