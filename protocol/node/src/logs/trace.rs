//! The lines of the stack traces that Godot, Unity and .NET write.

/// A line of a trace that names its place.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// Whose code a frame is in. The last is the most to blame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Engine,
    /// C# outside Unity's `Assets`: a package, or a Godot game.
    OtherScript,
    Game,
}

impl Frame {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (rest, number) = text.trim_end_matches(')').rsplit_once(':')?;
        let line = number.trim_start_matches("line ").parse().ok().filter(|line| *line > 0)?;
        let marks = [") (at ", "] in ", ") in ", " ("];
        let (call, file) = marks.iter().find_map(|mark| rest.split_once(mark))?;
        // What comes before the name is `at`, a frame's number, or a return type.
        let function = call.split('(').next()?.split_whitespace().last()?;
        Some(Self { function: function.to_owned(), file: file.to_owned(), line })
    }

    pub(super) fn owner(&self) -> Owner {
        let is_csharp = self.file.ends_with(".cs");
        let is_engines = self.file.ends_with(".generated.cs")
            || ["Godot.", "UnityEngine.", "System."]
                .iter()
                .any(|name| self.function.starts_with(name));
        if self.file.starts_with("res://") || is_csharp && self.file.contains("Assets") {
            Owner::Game
        } else if is_csharp && !is_engines {
            Owner::OtherScript
        } else {
            Owner::Engine
        }
    }
}

/// Whether `line` is part of one of Godot's or Unity's traces.
pub(super) fn is_trace(line: &str) -> bool {
    let text = line.trim();
    let is_numbered = text.strip_prefix('[').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let godot = text.starts_with("at: ")
        || text.ends_with("backtrace (most recent call first):")
        || is_numbered && text.ends_with(')');
    let mono = text.starts_with("at ") && text.contains(" [0x");
    // As in `UnityEngine.Debug:Log(Object)`, or `Player.Update () (at Assets/Player.cs:12)`.
    let unity = text.ends_with(')')
        && text.split_once('(').is_some_and(|(call, rest)| {
            !call.trim_end().contains(' ')
                && (call.starts_with("UnityEngine.") || rest.contains(") (at "))
        });
    is_indented(line) && (godot || mono) || unity
}

/// As in `   at Kite.Fly(Double delta) in /kites/Kite.cs:line 12`.
pub(super) fn is_dotnet(line: &str) -> bool {
    let call = line.trim().strip_prefix("at ").and_then(|rest| rest.split_once('('));
    is_indented(line) && call.is_some_and(|(name, _)| name.contains('.') && !name.contains(' '))
}

/// As in `--- End of inner exception stack trace ---`.
pub(super) fn is_divider(line: &str) -> bool {
    line.trim().starts_with("--- End of ")
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}
