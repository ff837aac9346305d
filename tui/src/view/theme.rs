//! Colours and glyphs.
//!
//! Only the terminal's own foreground, background and named colours are used, so that its
//! owner's scheme, dark or light, stays readable.

use playsync_protocol::{EditorState, SessionState};
use ratatui::prelude::*;

use crate::Options;
use crate::model::Tone;

pub(super) const QUIET: Style = Style::new().dim();
pub(super) const KEY: Style = Style::new().cyan().bold();
pub(super) const SELECTED: Style = Style::new().reversed().bold();

impl Tone {
    pub(super) fn style(self) -> Style {
        match self {
            Self::Quiet => QUIET,
            Self::Plain => Style::new(),
            Self::Good => Style::new().green(),
            Self::Accent => Style::new().cyan(),
            Self::Warning => Style::new().yellow(),
            Self::Bad => Style::new().red(),
        }
    }

    pub(super) fn paint<'a>(self, text: impl Into<std::borrow::Cow<'a, str>>) -> Span<'a> {
        Span::styled(text, self.style())
    }
}

/// How a state is drawn. No two kinds of state differ by colour alone.
pub(super) struct Look {
    pub(super) icon: char,
    /// Fills its stretch of the timeline.
    pub(super) fill: char,
    pub(super) style: Style,
}

pub(super) fn look(state: EditorState) -> Look {
    let plain = Style::new();
    let (icon, fill, style) = match state {
        EditorState::Editing => ('○', '·', plain),
        EditorState::Entering => ('»', '»', plain.cyan()),
        EditorState::Held => ('◆', '=', plain.magenta()),
        EditorState::Playing => ('►', '━', plain.green()),
        EditorState::Paused => ('‖', '╌', plain.yellow()),
        EditorState::Exiting => ('«', '«', plain.cyan()),
        EditorState::Starting | EditorState::Reloading => ('~', '~', plain.cyan()),
        EditorState::Running => ('●', '─', plain.green()),
        EditorState::Frozen => ('!', '!', plain.red().bold()),
        EditorState::Crashed => ('×', '×', plain.red().bold()),
        EditorState::Stopped => ('■', '_', QUIET),
        _ => ('?', '?', plain.yellow()),
    };
    Look { icon, fill, style }
}

pub(super) fn state(state: EditorState) -> Span<'static> {
    let look = look(state);
    Span::styled(format!("{} {state}", look.icon), look.style)
}

pub(super) fn session_state(session: SessionState) -> Span<'static> {
    state(match session {
        SessionState::Editing => EditorState::Editing,
        SessionState::Playing => EditorState::Playing,
        SessionState::Paused => EditorState::Paused,
        _ => EditorState::Unknown,
    })
}

/// Takes out of a finished picture what the terminal cannot show.
pub(super) fn adapt(buffer: &mut Buffer, options: &Options) {
    for cell in &mut buffer.content {
        if options.no_color {
            cell.set_fg(Color::Reset).set_bg(Color::Reset);
        }
        if options.ascii && !cell.symbol().is_ascii() {
            cell.set_char(cell.symbol().chars().next().map_or(' ', ascii));
        }
    }
}

fn ascii(glyph: char) -> char {
    match glyph {
        '─' | '╌' | '–' => '-',
        '│' | '‖' => '|',
        '╭' | '╮' | '╰' | '╯' | '┴' => '+',
        '└' => '`',
        '┃' | '━' | '■' | '█' | '▇' => '#',
        '►' | '»' | '→' | '▌' => '>',
        '«' | '←' => '<',
        '↑' => '^',
        '↓' => 'v',
        '○' => 'o',
        '◆' | '●' | '≠' => '*',
        '×' => 'x',
        '…' => '~',
        '·' | '▂' => '.',
        '▁' => '_',
        '▃' | '▄' => ':',
        '▅' | '▆' => '=',
        base if base.is_ascii_graphic() => base,
        _ => '?',
    }
}
