extends RefCounted
## What the editor and its game say to each other over Godot's debugger connection.

## The variable in which a game inherits its identity (see `shared/identity.gd`), how many
## `instances` the editor starts, and whether it `has_node`, `measures_leaks` and `knocks`.
const IDENTITY: String = "PLAYSYNC_GODOT_IDENTITY"
## The variable that is "1" in a game that playsync started with no editor.
const PLAYER: String = "PLAYSYNC_PLAYER"
## The feature tag that numbers a game of Run Instances.
const INSTANCE_TAG: String = "playsync_instance_%d"
## The prefix of every message, before a colon.
const PREFIX: String = "playsync"
## A frame to run to that is never reached.
const UNLIMITED: int = -1
## The metadata of an input event that is playsync's, and not the user's.
const INJECTED: StringName = &"_playsync"

## From the game: [number]. Which of several Run Instances it is, or 0. It says this first,
## and gets RUN_TO from then on.
const INSTANCE: String = "instance"
## From the game: it has inherited nothing from the editor, and so is not its child.
const UNRELATED: String = "unrelated"
## From the game: [index, count]. Its window is the editor's, which is to take this tile.
const TILE: String = "tile"
## From the game: its scene is about to enter the tree, and it waits for GO or WAIT.
const KNOCK: String = "knock"
## From the game: its scene is ready, and it waits for RUN_TO if it has had none.
const READY: String = "ready"
## From the game: [frame, frozen, suspended, orphan nodes].
const PROGRESS: String = "progress"
## From the game: [batch]. Its values, checks and frame rate; see `game/recorder.gd`.
const BATCH: String = "batch"
## From the game: [passed, text].
const VERDICT: String = "verdict"
## From the game: [is_closing]. The user has pressed Stop in its window, or closed that.
const STOP: String = "stop"
## From the game: it has run its last frame and sent all that it had, and waits for QUIT.
const STANDING: String = "standing"
## From the game: [script stack]. It is in Godot's crash handler, and waits for GO.
const CRASHING: String = "crashing"
## From the game: []. Its scenes are about to be freed, and it waits for GO.
const CLOSING: String = "closing"
## From the game: [census]. Its scenes are freed, and it waits for GO.
const LEAVING: String = "leaving"
## From the game: [number, result as JSON, error]. The answer to DRIVE.
const DRIVEN: String = "driven"
## From the game: [port, secret]. Where it takes copies of DRIVE; see `drive/express.gd`.
const EXPRESS: String = "express"
## From the game: [params]. What the user has done in it, for the node's `hand`.
const HAND: String = "hand"
## From a player, before anything else: [name]. It only uses the editor's debugger.
const VISITOR: String = "visitor"
## From a player: [for_good]. The debugger is to let it go on.
const RELEASE: String = "release"

## From the editor to a player, again and again: [reason, is_first]. The debugger holds it.
const HELD: String = "held"
## From the editor to a player: it has a session.
const WELCOME: String = "welcome"
## From the editor to a player: the debugger is about to close.
const GOODBYE: String = "goodbye"
## From the editor: [frame, is_step, order]. Freeze at that frame, or now if past it.
const RUN_TO: String = "run_to"
## From the editor: [number, params, order]. A `drive` request of the node's. `order` counts these
## and RUN_TO.
const DRIVE: String = "drive"
## From the editor: [attached]. It has gained or lost its node.
const NODE: String = "node"
## From the editor: [keys]. These keys of its identity say where the servers now are.
const SERVERS: String = "servers"
## From the editor: send BATCH and PROGRESS now.
const ASK: String = "ask"
## From the editor: end this frame, run no other, and say STANDING.
const HALT: String = "halt"
## From the editor, after HALT: exit in good order.
const QUIT: String = "quit"
## From the editor: KNOCK again.
const WAIT: String = "wait"
## From the editor: carry on.
const GO: String = "go"
