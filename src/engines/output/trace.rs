//! The lines of the stack traces that Godot, Unity and .NET write.

/// A line of a trace that names its place.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// Whose code a frame is in. An error is placed in the last of these that its trace has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Engine,
    /// C# outside Unity's `Assets`: a package, or a Godot game.
    OtherScript,
    Game,
}

impl Frame {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (rest, number) = text.trim_end_matches(')').rsplit_once(':')?;
        let line = number.trim_start_matches("line ").parse().ok().filter(|line| *line > 0)?;
        let marks = [") (at ", "] in ", ") in ", " ("];
        let (call, file) = marks.iter().find_map(|mark| rest.split_once(mark))?;
        // What comes before the name is `at`, a frame's number, or a return type.
        let function = call.split('(').next()?.split_whitespace().last()?;
        Some(Self { function: function.to_owned(), file: file.to_owned(), line })
    }

    pub(crate) fn owner(&self) -> Owner {
        let is_csharp = self.file.ends_with(".cs");
        let namespaces = ["Godot.", "UnityEngine.", "System."];
        let is_engines = self.file.ends_with(".generated.cs")
            || namespaces.iter().any(|name| self.function.starts_with(name));
        if self.file.starts_with("res://") || is_csharp && self.file.contains("Assets") {
            Owner::Game
        } else if is_csharp && !is_engines {
            Owner::OtherScript
        } else {
            Owner::Engine
        }
    }
}

/// As in `   at Kite.Fly(Double delta) in /kites/Kite.cs:line 12`.
pub(crate) fn is_dotnet(line: &str) -> bool {
    let call = line.trim().strip_prefix("at ").and_then(|rest| rest.split_once('('));
    is_indented(line) && call.is_some_and(|(name, _)| name.contains('.') && !name.contains(' '))
}

/// As in `--- End of inner exception stack trace ---`.
pub(crate) fn is_divider(line: &str) -> bool {
    line.trim().starts_with("--- End of ")
}

pub(crate) fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}
