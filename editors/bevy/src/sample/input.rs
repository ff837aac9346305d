use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::SyncSender;
use std::time::Duration;
use std::{process, thread};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use playsync_editor::protocol::limits::STEP_FRAMES;

use super::terminal;

pub(super) const KEYS: &str = "p play, space pause or resume, n step, s stop, q quit";
const WORDS: &str = "play, pause, resume, step [1-100000], stop or quit";
const LINE_BYTES: u64 = 256;
/// How long a quit key waits for a main thread that may be frozen.
const QUIT_PATIENCE: Duration = Duration::from_secs(2);

/// What the user did, or that the node wants something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    Play,
    Pause,
    Resume,
    Toggle,
    Step(u64),
    Stop,
    Quit,
    Wake,
}

/// Reads keys, or else words from standard input, on a thread of its own.
pub(super) fn listen(inputs: SyncSender<Input>, keys: bool) -> io::Result<()> {
    if terminal::is_in_background() {
        return Ok(());
    }
    let read = move || if keys { read_keys(&inputs) } else { read_words(&inputs) };
    thread::Builder::new().name("input".to_owned()).spawn(read).map(drop)
}

fn read_keys(inputs: &SyncSender<Input>) {
    while let Ok(event) = event::read() {
        let Event::Key(key) = event else { continue };
        match from_key(key) {
            Some(Input::Quit) => break,
            Some(input) => inputs.try_send(input).unwrap_or_default(),
            None => {}
        }
    }
    inputs.try_send(Input::Quit).unwrap_or_default();
    // Raw mode has taken Ctrl-C away, so this is the only way out of a frozen editor.
    thread::sleep(QUIT_PATIENCE);
    terminal::restore();
    process::exit(1);
}

fn read_words(inputs: &SyncSender<Input>) {
    let mut stdin = io::stdin().lock();
    let mut line = Vec::new();
    while stdin.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        if line.len() as u64 == LINE_BYTES && !line.ends_with(b"\n") {
            let _ = stdin.skip_until(b'\n');
        }
        let text = String::from_utf8_lossy(&line);
        match from_words(&line) {
            Some(input) => inputs.send(input).unwrap_or_default(),
            None if text.trim().is_empty() => {}
            None => drop(writeln!(io::stderr(), "unknown command {:?}; use {WORDS}", text.trim())),
        }
        line.clear();
    }
}

fn from_key(key: KeyEvent) -> Option<Input> {
    Some(match key.code {
        _ if key.kind == KeyEventKind::Release => return None,
        KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => Input::Quit,
        KeyCode::Char('p') => Input::Play,
        KeyCode::Char(' ') => Input::Toggle,
        KeyCode::Char('n' | '.') => Input::Step(1),
        KeyCode::Char('s') => Input::Stop,
        KeyCode::Char('q') => Input::Quit,
        _ => return None,
    })
}

fn from_words(line: &[u8]) -> Option<Input> {
    let line = encoding_rs::UTF_8.decode_with_bom_removal(line).0.to_lowercase();
    Some(match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["play"] => Input::Play,
        ["pause"] => Input::Pause,
        ["resume"] => Input::Resume,
        ["step"] => Input::Step(1),
        ["step", n] => Input::Step(n.parse().ok().filter(|n| (1..=STEP_FRAMES).contains(n))?),
        ["stop"] => Input::Stop,
        ["quit"] => Input::Quit,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_forgive_case_and_line_ends_but_not_nonsense() {
        assert_eq!(from_words("\u{feff}Play\r\n".as_bytes()), Some(Input::Play));
        assert_eq!(from_words(b" step  3\n"), Some(Input::Step(3)));
        for wrong in ["step 0", "step -1", "step 100001", "play now", "dance"] {
            assert_eq!(from_words(wrong.as_bytes()), None, "{wrong}");
        }
    }

    #[test]
    fn releasing_a_key_does_not_press_it_again() {
        let key = |kind| KeyEvent::new_with_kind(KeyCode::Char(' '), KeyModifiers::NONE, kind);
        assert_eq!(from_key(key(KeyEventKind::Press)), Some(Input::Toggle));
        assert_eq!(from_key(key(KeyEventKind::Release)), None);
    }
}
