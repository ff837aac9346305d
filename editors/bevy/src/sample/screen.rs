use std::io::{self, Write};
use std::time::{Duration, Instant};

use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType};
use playsync_editor::protocol::EditorState;
use playsync_editor::protocol::report::Leak;
use playsync_editor::protocol::text::printable;

use super::{input, scene};
use crate::{PlayController, PlayEvent, PlayState};

const REDRAW: Duration = Duration::from_millis(33);
const WIDEST_TRACK: usize = 48;
const USUAL_COLUMNS: usize = 80;

/// Prints states on standard output and notices on standard error. In a terminal the
/// last line also shows the scene. Output that nobody reads any more is dropped.
pub(super) struct Screen {
    terminal: bool,
    json: bool,
    drawn: Instant,
}

impl Screen {
    pub(super) fn new(name: &str, terminal: bool, json: bool) -> Self {
        let screen = Self { terminal, json, drawn: Instant::now() };
        if terminal {
            screen.notice(&format!("{name}: {}", input::KEYS));
        }
        screen.state(EditorState::Editing, 0);
        screen
    }

    pub(super) fn show(&mut self, editor: &mut PlayController) {
        let busy = editor.state() == PlayState::Playing || editor.pending_steps() > 0;
        let mut stale = !busy || self.drawn.elapsed() >= REDRAW;
        while let Some(event) = editor.next_event() {
            stale = true;
            self.event(event, editor);
        }
        if self.terminal && stale {
            self.drawn = Instant::now();
            draw(editor);
        }
    }

    fn event<Entity>(&self, event: PlayEvent<Entity>, editor: &PlayController) {
        match event {
            PlayEvent::Reported(EditorState::Entering, _) => {
                self.state(EditorState::Entering, 0);
                for refusal in editor.report().refused.iter().flatten() {
                    self.notice(&format!("refused {}: {}", refusal.name, refusal.reason));
                }
            }
            PlayEvent::Reported(state, frame) => self.state(state, frame),
            PlayEvent::Leaked(leaks) => {
                for Leak { count, category, detail, .. } in leaks {
                    let place = detail.unwrap_or_default();
                    self.notice(&format!("leaked {count} {category}, created at {place}"));
                }
            }
            PlayEvent::Fault(fault) => self.notice(&fault.to_error().to_string()),
            PlayEvent::Notice(text) => self.notice(&text),
            PlayEvent::Attached => self.notice("attached to the node"),
            PlayEvent::Detached(why) => self.notice(&format!("on its own: {why}")),
            PlayEvent::NotFollowed(why) => self.notice(&format!("not followed: {why}")),
            _ => {}
        }
    }

    fn state(&self, state: EditorState, frame: u64) {
        let line = match state {
            _ if self.json => format!(r#"{{"state":"{state}","frame":{frame}}}"#),
            _ if state.is_in_play() => format!("{state} at frame {frame}"),
            _ => state.to_string(),
        };
        self.line(io::stdout(), &line);
    }

    fn notice(&self, text: &str) {
        self.line(io::stderr(), &printable(text));
    }

    fn line(&self, mut output: impl Write, text: &str) {
        let _ = if self.terminal {
            replace_line(format!("{text}\r\n"))
        } else {
            output.write_all(format!("{text}\n").as_bytes())
        };
    }
}

fn draw(editor: &mut PlayController) {
    let label = match editor.session() {
        Some(session) => format!("frame {}", session.frame().number),
        None => "editing".to_owned(),
    };
    let columns = match terminal::size() {
        // A terminal that does not know its size says 0.
        Ok((0, _)) | Err(_) => USUAL_COLUMNS,
        Ok((columns, _)) => usize::from(columns),
    };
    let track =
        scene::picture(editor.world_mut(), columns.saturating_sub(20).clamp(1, WIDEST_TRACK));
    let _ =
        replace_line(format!("{:.1$}", format!("|{track}| {label}"), columns.saturating_sub(1)));
}

fn replace_line(text: String) -> io::Result<()> {
    crossterm::execute!(io::stdout(), Print('\r'), Clear(ClearType::CurrentLine), Print(text))
}
