//! The one table of keys. Dispatch, the footer and the help all read it.

use crossterm::event::KeyCode::{self, Char};

use super::Page;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Play,
    PlayTogether,
    PauseOrResume,
    Step,
    StepMany,
    Stop,
    MoveAlone,
    Network,
    Mirror,
    Launch,
    Quit,
    Restart,
    Kill,
    Up,
    Down,
    ShowCode,
    EnterCode,
    TrustAdd,
    TrustRemove,
    /// By this many lines.
    Shift(isize),
    /// By this many screens.
    ShiftPage(isize),
    ShiftTab(isize),
    ShiftSession(isize),
    Open(Page),
    Back,
    NextTrouble,
    NextError,
    PreviousError,
    EditorLogs,
    Report,
    Filter,
    Sort,
    ZoomIn,
    ZoomOut,
    Help,
    Close,
}

/// A heading of the help.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum Group {
    Session,
    Processes,
    Team,
    Move,
    Look,
}

#[derive(Debug)]
pub(crate) struct Binding {
    pub(crate) group: Group,
    /// The first is the one that the footer names.
    pub(crate) keys: &'static [KeyCode],
    pub(crate) action: Action,
    /// For the footer.
    pub(crate) label: &'static str,
    /// Empty if the line before it in the help covers it.
    pub(crate) help: &'static str,
}

#[rustfmt::skip]
pub(crate) const BINDINGS: &[Binding] = {
    use Action as A;
    use Group::{Look, Move, Processes, Session, Team};
    use KeyCode::{BackTab, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
    &[
        bind(Session, &[Char('p')], A::Play, "play", "play"),
        bind(Session, &[Char('t')], A::PlayTogether, "together", "play, starting together"),
        bind(Session, &[Char(' ')], A::PauseOrResume, "pause", "pause or resume"),
        bind(Session, &[Char('.')], A::Step, "step", "step one frame"),
        bind(Session, &[Char('>')], A::StepMany, "step many", "step some frames"),
        bind(Session, &[Char('s')], A::Stop, "stop", "stop"),
        bind(Session, &[Char('a')], A::MoveAlone, "alone", "move this editor alone"),
        bind(Session, &[Char('w')], A::Network, "network", "change this player's network"),
        bind(Session, &[Char('m')], A::Mirror, "mirror", "mirror this game, or end it"),
        bind(Processes, &[Char('L')], A::Launch, "launch", "launch an editor"),
        bind(Processes, &[Char('Q')], A::Quit, "quit", "quit this editor"),
        bind(Processes, &[Char('R')], A::Restart, "restart", "restart this editor"),
        bind(Processes, &[Char('K')], A::Kill, "kill now", "kill this editor now"),
        bind(Processes, &[Char('U')], A::Up, "up", "up: launch all"),
        bind(Processes, &[Char('D')], A::Down, "down", "down: quit all"),
        bind(Team, &[Char('c')], A::ShowCode, "show a code", "pair: show, enter a code"),
        bind(Team, &[Char('C')], A::EnterCode, "enter a code", ""),
        bind(Team, &[Char('A')], A::TrustAdd, "trust", "trust a fingerprint"),
        bind(Team, &[Char('X')], A::TrustRemove, "remove", "remove this peer"),
        bind(Move, &[Down, Char('j')], A::Shift(1), "down", "down, up"),
        bind(Move, &[Up, Char('k')], A::Shift(-1), "up", ""),
        bind(Move, &[PageDown], A::ShiftPage(1), "", "by a screen"),
        bind(Move, &[PageUp], A::ShiftPage(-1), "", ""),
        bind(Move, &[Char('g'), Home], A::Shift(isize::MIN), "top", "to the top"),
        bind(Move, &[Char('G'), End], A::Shift(isize::MAX), "follow", "to the end"),
        bind(Move, &[Tab, Right, Char('l')], A::ShiftTab(1), "", "next page"),
        bind(Move, &[Left, Char('h'), BackTab], A::ShiftTab(-1), "", "previous page"),
        bind(Move, &[Char('n')], A::ShiftSession(1), "session", "next, previous session"),
        bind(Move, &[Char('N')], A::ShiftSession(-1), "", ""),
        bind(Move, &[Char('!')], A::NextTrouble, "trouble", "next editor in trouble"),
        bind(Move, &[Char(']')], A::NextError, "next error", "next, previous error"),
        bind(Move, &[Char('[')], A::PreviousError, "previous", ""),
        bind(Look, &[Enter], A::Open(Page::Details), "details", "this editor's details"),
        bind(Look, &[Char('e')], A::EditorLogs, "its logs", "this editor's logs"),
        bind(Look, &[Char('v')], A::Open(Page::Values), "values", "values and desyncs"),
        bind(Look, &[Char('r')], A::Report, "report", "the latest play's report"),
        bind(Look, &[Char('/')], A::Filter, "filter", "filter or search; order"),
        bind(Look, &[Char('o')], A::Sort, "sort", ""),
        bind(Look, &[Char('+'), Char('=')], A::ZoomIn, "zoom in", "zoom the timeline"),
        bind(Look, &[Char('-')], A::ZoomOut, "zoom out", ""),
        bind(Look, &[Esc], A::Back, "back", "clear the filter, go back"),
        bind(Look, &[Char('?')], A::Help, "help", "this help"),
        bind(Look, &[Char('q')], A::Close, "close", "close the dashboard"),
    ]
};

impl Action {
    pub(crate) fn of_key(key: KeyCode) -> Option<Self> {
        if let Char(digit @ '1'..='9') = key {
            return Page::TABS.get(digit as usize - '1' as usize).copied().map(Self::Open);
        }
        BINDINGS.iter().find(|binding| binding.keys.contains(&key)).map(|binding| binding.action)
    }

    pub(crate) fn binding(self) -> Option<&'static Binding> {
        BINDINGS.iter().find(|binding| binding.action == self)
    }

    /// Whether it ends in a command, which a read-only dashboard never gives.
    pub(crate) fn is_command(self) -> bool {
        self.binding().is_some_and(|binding| binding.group.gives_commands())
    }
}

impl Group {
    pub(crate) fn gives_commands(self) -> bool {
        matches!(self, Self::Session | Self::Processes | Self::Team)
    }
}

pub(crate) fn key_name(key: KeyCode) -> String {
    match key {
        Char(' ') => "space",
        Char(c) => return c.to_string(),
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "pgup",
        KeyCode::PageDown => "pgdn",
        KeyCode::BackTab => "s-tab",
        // A Mac would call it Return.
        KeyCode::Enter => "enter",
        other => return other.to_string().to_lowercase(),
    }
    .to_owned()
}

const fn bind(
    group: Group,
    keys: &'static [KeyCode],
    action: Action,
    label: &'static str,
    help: &'static str,
) -> Binding {
    Binding { group, keys, action, label, help }
}
