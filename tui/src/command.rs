use playsync_protocol::NodeId;
use playsync_protocol::api::Lead;
use playsync_protocol::network::NetworkChange;

/// What the user asks of the node. Whatever needs confirming has been confirmed.
///
/// An `editor` is an id or, where the user typed it, `NAME` or `NAME@NODE`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described above and by their types")]
pub enum Command {
    /// Lead a session, or move one editor alone.
    Lead(Lead),
    /// Start an editor's process.
    Launch { editor: String },
    /// Ask an editor to exit.
    Quit { editor: String, unsaved: Unsaved },
    /// Ask an editor to exit, and launch it again.
    Restart { editor: String, unsaved: Unsaved },
    /// Kill an editor without asking it, or without waiting any longer.
    Kill { editor: String },
    /// Launch every editor of the project.
    Up,
    /// Quit every editor of the project.
    Down { unsaved: Unsaved },
    /// Offer a pairing code, or join the machine that shows `code`.
    Pair { code: Option<String> },
    /// Give up the pairing that is under way.
    CancelPairing,
    /// Admit a node to the team.
    TrustAdd(NodeId),
    /// Remove nodes from the team.
    TrustRemove(Vec<NodeId>),
    /// Change a player's simulated network.
    Network(NetworkChange),
    /// Repeat one game's input in the others, or with no editor stop that.
    Mirror { from: Option<String> },
    /// Show the latest play's report in the browser.
    Report,
}

// The dashboard checks a network's figures, so none is NaN.
impl Eq for Command {}

/// What becomes of unsaved work when an editor is asked to exit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unsaved {
    /// An editor that has any is left running.
    Keep,
    /// It is saved first.
    Save,
    /// It is lost.
    Discard,
}
