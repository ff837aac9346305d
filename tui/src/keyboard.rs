//! Reads keys, clicks and pasted text from the terminal.

use std::io;
use std::time::Duration;

use crossterm::event::{self, Event as Input, KeyCode, KeyEvent, MouseEvent, MouseEventKind};

use crate::Feed;

/// Windows hands pasted text over as key presses. Nobody types this fast, and no key repeats so.
const PASTE_GAP: Duration = Duration::from_millis(10);
/// The most events that are taken for one paste. A longer one arrives as several.
const BURST_EVENTS: usize = 4096;

/// Sends all input to `feed`, until that is closed.
pub(crate) fn read(feed: &Feed) {
    while !feed.is_closed() {
        match read_burst() {
            Ok(burst) => {
                for input in join_paste(burst) {
                    feed.send_input(input);
                }
            }
            Err(_) => feed.close(),
        }
    }
}

/// The next event, and on Windows those that follow at once.
fn read_burst() -> io::Result<Vec<Input>> {
    let mut burst = Vec::new();
    let mut patience = Duration::from_millis(250);
    let most = if cfg!(windows) { BURST_EVENTS } else { 1 };
    while burst.len() < most && event::poll(patience)? {
        match event::read()? {
            Input::Mouse(MouseEvent { kind: MouseEventKind::Moved, .. }) => break,
            input => burst.push(input),
        }
        patience = PASTE_GAP;
    }
    Ok(burst)
}

/// Makes one paste of a burst's characters, if it has several.
fn join_paste(mut burst: Vec<Input>) -> Vec<Input> {
    let text: String = burst.iter().filter_map(character).collect();
    if text.chars().count() > 1 {
        burst.retain(|input| character(input).is_none());
        burst.push(Input::Paste(text));
    }
    burst
}

fn character(input: &Input) -> Option<char> {
    match input.as_key_press_event()? {
        KeyEvent { code: KeyCode::Char(character), .. } => Some(character),
        KeyEvent { code: KeyCode::Enter, .. } => Some('\n'),
        KeyEvent { code: KeyCode::Tab, .. } => Some('\t'),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::{KeyEventKind, KeyModifiers};

    use super::*;

    fn stroke(code: KeyCode) -> [Input; 2] {
        [KeyEventKind::Press, KeyEventKind::Release]
            .map(|kind| Input::Key(KeyEvent::new_with_kind(code, KeyModifiers::NONE, kind)))
    }

    #[test]
    fn characters_that_come_at_once_are_a_paste_and_press_no_key() {
        let burst = [KeyCode::Char('p'), KeyCode::Char('s'), KeyCode::Enter].map(stroke);
        let joined = join_paste(burst.concat());
        assert!(!joined.iter().any(Input::is_key_press));
        assert_eq!(joined.last(), Some(&Input::Paste("ps\n".to_owned())));
    }

    #[test]
    fn one_character_and_any_number_of_arrows_stay_keys() {
        let burst = [KeyCode::Down, KeyCode::Down, KeyCode::Char('p')].map(stroke).concat();
        assert_eq!(join_paste(burst.clone()), burst);
    }
}
