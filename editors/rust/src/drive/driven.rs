//! What an engine implements, to be driven.

use std::path::PathBuf;

use playsync_protocol::drive::InputKind;

/// How playsync's commands reach a game in a `World`. A [`Driver`](super::Driver) decides when.
///
/// An error refuses the command. Users read it after the game's name, so say how to get what is
/// missing, as in "has no pad; add `PadPlugin`".
pub trait Driven<World>: Send + Sync {
    /// The game's inputs of this kind, by the names that commands use, such as `Space` or `left_x`.
    fn inputs(&self, world: &World, kind: InputKind) -> Result<Vec<String>, String>;

    /// Gives the game a gesture, for the tick that comes next.
    fn apply(&mut self, world: &mut World, gesture: Gesture);

    /// What is on the screen, for `click`, `type --into`, `tree` and `expect --text`.
    fn targets(&mut self, _world: &mut World) -> Result<Vec<Target>, String> {
        Err("does not list what is on its screen; implement `Driven::targets`".to_owned())
    }

    /// Has a PNG of the game written to `file`, now or within ten seconds.
    fn capture(&mut self, _world: &mut World, _file: PathBuf) -> Result<(), String> {
        Err("cannot take a `shot`; implement `Driven::capture`".to_owned())
    }
}

/// One thing that a user could do.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Gesture {
    /// One of the [inputs](Driven::inputs) has a new value: 1 for down, 0 for up, and from -1 to 1
    /// for an axis. A stick's y is -1 at the top.
    Set(InputKind, String, f64),
    /// The mouse moves to this point.
    MoveTo([f64; 2]),
    /// The mouse moves this far.
    MoveBy([f64; 2]),
    /// A character is typed. Enter is `\n`, and Backspace is `\u{8}`.
    Type(char),
}

/// A button, a field or a label.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// Its name, or a path such as `Lobby/Start`, whose end also finds it.
    pub name: String,
    /// Where the mouse goes to click it.
    pub at: [f64; 2],
    /// What it reads. For a field it is the whole text, which `type --into` deletes.
    pub text: String,
    /// Whether it is out of sight.
    pub hidden: bool,
    /// Whether it takes no clicks, as a label or a greyed button.
    pub disabled: bool,
    /// Whether it hides its text, which then never leaves the game.
    pub secret: bool,
}

impl Target {
    /// One that is visible, and takes clicks.
    pub fn new(name: impl Into<String>, text: impl Into<String>, at: [f64; 2]) -> Self {
        Self { name: name.into(), text: text.into(), at, ..Self::default() }
    }
}
