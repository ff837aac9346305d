//! Finds the errors that engines write to their output.
//!
//! Most write a message and then a stack trace, and it takes the trace to tell an engine's error
//! from a line that merely looks like one.

pub(super) mod trace;

use playsync_node::logs::{Line, Part, Scanned};
use playsync_protocol::errors::{ErrorKind, PlayError};

use self::trace::{Frame, Owner};
use super::{ALL, cargo};

/// The message on a line of its own that .NET gives before an exception that ends the game.
const UNHANDLED: &str = "Unhandled exception";
const STACK_FRAMES: usize = 16;
/// Further lines that a message with a heading may have before its trace.
const MESSAGE_LINES: u8 = 8;

/// Reads one program's output, in order.
#[derive(Debug, Default)]
pub(crate) struct Scanner {
    message: Message,
}

/// The latest message, and what its trace has told so far.
#[derive(Debug, Default)]
pub(crate) struct Message {
    pub text: String,
    pub kind: Option<ErrorKind>,
    level: Option<&'static str>,
    /// Where the error is shown: the innermost frame of the game's code, or failing that of any.
    place: Option<Frame>,
    stack: Vec<Frame>,
    /// Whether it began with an engine's heading, such as `ERROR: `.
    pub has_heading: bool,
    pub has_trace: bool,
    lines_left: u8,
    is_taken: bool,
}

impl Scanner {
    /// Classifies `lines`, and returns the errors that are complete. The end of a trace can
    /// decide what its message is, so the last one waits for the next, or for a scan of no lines.
    pub(crate) fn scan(&mut self, lines: Vec<Line>) -> (Vec<Scanned>, Vec<PlayError>) {
        let mut errors = Vec::new();
        if lines.is_empty() {
            errors.extend(self.finish());
        }
        let classify = |line: Line| {
            if self.message.is_traced_by(&line.text) {
                self.message.add_trace(&line.text);
                return Scanned { line, part: Part::Trace, level: self.message.level };
            }
            let (message, prefix) = Message::new(&line.text);
            let level = message.level;
            let is_awaited = self.message.text == UNHANDLED;
            let can_go_on = !self.message.has_trace && self.message.lines_left > 0;
            if can_go_on && (level.is_none() || is_awaited) {
                self.message.lines_left -= 1;
                if is_awaited {
                    self.message.text = message.text;
                }
            } else {
                errors.extend(std::mem::replace(&mut self.message, message).take_error());
            }
            Scanned { line, part: Part::Message { prefix }, level }
        };
        let lines = lines.into_iter().map(classify).collect();
        (lines, errors)
    }

    /// The error that the output ends with, if any.
    pub(crate) fn finish(&mut self) -> Option<PlayError> {
        self.message.take_error()
    }
}

impl Message {
    /// The message that `line` begins, and the length of the engine's prefix.
    fn new(line: &str) -> (Self, usize) {
        if let Some((level, text)) = cargo::logged(line) {
            let kind = (level == "error").then_some(ErrorKind::Logged);
            let text = text.to_owned();
            let level = Some(level);
            return (Self { text, kind, level, has_trace: true, ..Self::default() }, 0);
        }
        let headed = ALL.iter().find_map(|engine| engine.after_heading(line));
        let (text, kind) =
            headed.unwrap_or((line, is_exception(line).then_some(ErrorKind::Script)));
        let message = Self {
            text: text.to_owned(),
            kind,
            level: kind.map(|_| "error").or(headed.map(|_| "warning")),
            has_heading: headed.is_some(),
            lines_left: if headed.is_some() { MESSAGE_LINES } else { 0 },
            ..Self::default()
        };
        (message, line.len() - text.len())
    }

    fn is_traced_by(&self, line: &str) -> bool {
        ALL.iter().any(|engine| engine.is_trace(line, self))
            || self.has_trace && trace::is_divider(line)
    }

    fn add_trace(&mut self, line: &str) {
        for engine in ALL {
            engine.read_trace(line, self);
        }
        self.has_trace = true;
        let Some(frame) = Frame::parse(line) else { return };
        let owner = frame.owner();
        // A backtrace begins with the frame that its `at:` has named.
        let is_repeat = line.trim().starts_with("[0]") && self.stack.last() == Some(&frame);
        if owner != Owner::Engine && !is_repeat && self.stack.len() < STACK_FRAMES {
            self.stack.push(frame.clone());
        }
        if self.place.as_ref().is_none_or(|known| known.owner() < owner) {
            self.place = Some(frame);
        }
    }

    fn take_error(&mut self) -> Option<PlayError> {
        let kind = self.kind.filter(|_| self.has_trace && !self.is_taken)?;
        self.is_taken = true;
        let mut error = PlayError::new(kind, &self.text);
        (error.file, error.line) = self.place.take().map(|place| (place.file, place.line)).unzip();
        for Frame { function, file, line } in &self.stack {
            error.stack.push(format!("{file}:{line} in {function}"));
        }
        Some(error)
    }
}

/// What says, among a program's `lines` and `errors`, that its bridge failed to load.
pub(crate) fn bridge_fault(lines: &[Scanned], errors: &[PlayError]) -> Option<String> {
    let texts: Vec<_> = lines.iter().map(|scanned| scanned.line.text.as_str()).collect();
    ALL.iter().find_map(|engine| engine.bridge_fault(&texts, errors))
}

/// Whether `line` begins with the name of an exception, as in `System.IO.IOException: …`.
pub(super) fn is_exception(line: &str) -> bool {
    let name = line.split_once(": ").map_or(line, |(name, _)| name);
    // Some of .NET's have a code, as in `System.Net.Sockets.SocketException (111): …`.
    let name = name.split_once(" (").map_or(name, |(name, _)| name);
    name.ends_with("Exception") && !name.contains(' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(output: &str) -> Vec<Line> {
        output.lines().map(|text| Line { time_ms: 0, text: text.to_owned() }).collect()
    }

    fn scan(scanner: &mut Scanner, output: &str) -> (Vec<Scanned>, Vec<String>) {
        let (lines, mut errors) = scanner.scan(lines(output));
        errors.extend(scanner.finish());
        (lines, errors.iter().map(|error| format!("{} {error}", error.kind)).collect())
    }

    #[test]
    fn a_csharp_exception_in_godot_is_a_script_error_unless_the_game_caught_it() {
        let output = "\
ERROR: System.InvalidOperationException: no wind
 ---> System.IO.IOException: no map
   at System.IO.File.Open(String path)
   at Sky.Load() in /kites (old)/Sky.cs:line 4
   --- End of inner exception stack trace ---
   at Kite._Process(Double delta) in /kites (old)/Kite.cs:line 12
   at Godot.Node.InvokeGodotClassMethod(godot_string_name& method) in /godot/Node.cs:line 2401
   at: void Godot.NativeInterop.ExceptionUtils.LogException(System.Exception) (/godot/ExceptionUtils.cs:113)
ERROR: Unhandled exception
System.Net.Sockets.SocketException (111): refused
   at Net.Dial() in C:\\kites\\Net.cs:line 7
   at: void Godot.NativeInterop.ExceptionUtils.LogUnhandledException(System.Exception) (:0)
ERROR: System.IO.IOException: caught
   at Saves.Read() in /kites/Saves.cs:line 20
   at: void Saves.Load() (/kites/Saves.cs:24)
System.IO.IOException: printed
   at Saves.Read() in /kites/Saves.cs:line 20";
        let expected = [
            "script /kites (old)/Sky.cs:4: System.InvalidOperationException: no wind",
            r"script C:\kites\Net.cs:7: System.Net.Sockets.SocketException (111): refused",
            "logged /kites/Saves.cs:20: System.IO.IOException: caught",
        ];
        assert_eq!(scan(&mut Scanner::default(), output).1, expected);
        let stack = &Scanner::default().scan(lines(output)).1[0].stack;
        assert_eq!(
            stack,
            &["/kites (old)/Sky.cs:4 in Sky.Load", "/kites (old)/Kite.cs:12 in Kite._Process"]
        );
    }

    #[test]
    fn an_exception_that_unity_code_caught_is_what_it_was_logged_as() {
        let place = "Assets/Saves.cs:20: IOException: no save";
        for (call, kind) in [
            ("Log (object)", None),
            ("LogWarning(Object)", None),
            ("LogError (object)", Some("logged")),
            ("LogException (System.Exception)", Some("script")),
        ] {
            let mut scanner = Scanner::default();
            let start = "IOException: no save\n  at Saves.Load () [0x00010] in Assets/Saves.cs:20 ";
            assert_eq!(scanner.scan(lines(start)).1, []);
            let rest =
                format!("   --- End of inner exception stack trace ---\nUnityEngine.Debug:{call}");
            let expected = Vec::from_iter(kind.map(|kind| format!("{kind} {place}")));
            assert_eq!(scan(&mut scanner, &rest).1, expected, "{call}");
        }
    }

    #[test]
    fn godots_errors_are_placed_in_the_games_script() {
        let output = "\
ERROR: no save file
and a second line
   at: push_error (core/variant/variant_utility.cpp:1024)
   GDScript backtrace (most recent call first):
       [0] load_game (res://save (old).gd:7)
       [1] _ready (res://main.gd:3)
WARNING: slow
     at: push_warning (core/variant/variant_utility.cpp:1034)
hello
USER SCRIPT ERROR: Assertion failed: planted
          at: _process (res://main.gd:5)
ERROR: 1 resources still in use at exit.
   at: clear (core/io/resource.cpp:810)";
        let (lines, errors) = scan(&mut Scanner::default(), output);
        let expected = [
            "logged res://save (old).gd:7: no save file",
            "script res://main.gd:5: Assertion failed: planted",
            "logged core/io/resource.cpp:810: 1 resources still in use at exit.",
        ];
        assert_eq!(errors, expected);
        let levels = [0, 5, 6, 7, 8].map(|index| lines[index].level.unwrap_or("none"));
        assert_eq!(levels, ["error", "error", "warning", "warning", "none"]);
    }

    #[test]
    fn a_godot_script_that_does_not_load_is_a_script_error_and_a_texture_is_not() {
        let output = r"ERROR: Attempt to open script 'res://gone.gd' resulted in error 'File not found'.
   at: load_source_code (modules/gdscript/gdscript.cpp:1127)
ERROR: Script inherits from native type 'Sprite2D', so it can't be assigned to an object of type 'Node'.
   at: GDScript::instance_create (modules\gdscript\gdscript.cpp:415)
ERROR: Failed to instantiate an autoload, can't load from path: res://gone.gd.
   at: start (main/main.cpp:4434)
ERROR: No loader found for resource: res://Kart.cs (expected type: Script)
   at: _load (core/io/resource_loader.cpp:358)
ERROR: Failed loading resource: res://grass.png.
   at: _load (core/io/resource_loader.cpp:343)";
        let errors = scan(&mut Scanner::default(), output).1;
        let kinds: Vec<_> = errors.iter().filter_map(|error| error.split(' ').next()).collect();
        assert_eq!(kinds, ["script", "script", "script", "script", "logged"]);
    }

    #[test]
    fn unitys_exceptions_and_errors_are_found_and_its_plain_logs_are_not() {
        let output = r"NullReferenceException: Object reference not set
  at Player.Update () [0x00001] in C:\Game\Assets\Player.cs:12 
joined
UnityEngine.Debug:Log (object)
Lobby:Start () (at Assets/Lobby.cs:4)
no spawn point
UnityEngine.Logger:Log (UnityEngine.LogType,object)
UnityEngine.Debug:LogError (object)
Lobby:Spawn (int) (at Assets/Lobby.cs:9)
Lobby:Start () (at Assets/Lobby.cs:5)
IOException: disk full
  at Saves.Write () [0x00000] in <0f3a>:0 ";
        let expected = [
            r"script C:\Game\Assets\Player.cs:12: NullReferenceException: Object reference not set",
            "logged Assets/Lobby.cs:9: no spawn point",
            "script IOException: disk full",
        ];
        assert_eq!(scan(&mut Scanner::default(), output).1, expected);
    }

    #[test]
    fn bevys_errors_are_known_by_their_time_and_level() {
        let output = "\
2026-01-31T12:00:00.123456Z ERROR game::lobby: no spawn point
2026-01-31T12:00:00.123457Z  WARN game: slow
2026-01-31T12:00:00.123458Z  INFO game: ERROR count is 0
XYZ ERROR game: not a log line";
        let (lines, errors) = scan(&mut Scanner::default(), output);
        assert_eq!(errors, ["logged game::lobby: no spawn point"]);
        let levels = Vec::from_iter(lines.iter().map(|line| line.level));
        assert_eq!(levels, [Some("error"), Some("warning"), None, None]);
    }

    #[test]
    fn a_line_without_an_engines_trace_is_no_error() {
        let output = "ERROR: 0 found\nall good\nIOException: handled\n  at the gate (north:3)";
        assert_eq!(scan(&mut Scanner::default(), output).1, [""; 0]);
    }

    #[test]
    fn an_error_that_arrives_in_pieces_is_found_once_with_its_callers() {
        let mut scanner = Scanner::default();
        let pieces = [
            "SCRIPT ERROR: x",
            "  at: f (res://a.gd:1)",
            "  [0] f (res://a.gd:1)",
            "  [1] g (res://b.gd:5)",
            "",
            "next",
        ];
        let errors = pieces.map(|piece| scanner.scan(lines(piece)).1);
        assert_eq!(errors.each_ref().map(Vec::len), [0, 0, 0, 0, 1, 0]);
        assert_eq!(errors[4][0].to_string(), "res://a.gd:1: x");
        assert_eq!(errors[4][0].stack, ["res://a.gd:1 in f", "res://b.gd:5 in g"]);
    }
}
