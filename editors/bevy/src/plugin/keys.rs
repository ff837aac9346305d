//! Bevy's keys, by playsync's names, on a US keyboard.

use bevy_input::keyboard::{Key, KeyCode, NativeKeyCode};

macro_rules! keys {
    ($($name:literal $code:ident $meaning:tt),* $(,)?) => {
        &[$(($name, KeyCode::$code, keys!(@meaning $meaning))),*]
    };
    (@meaning $character:literal) => { Meaning::Character($character) };
    (@meaning $named:ident) => { Meaning::Named(Key::$named) };
}

#[rustfmt::skip]
const KEYS: &[(&str, KeyCode, Meaning)] = keys![
    "A" KeyA 'a', "B" KeyB 'b', "C" KeyC 'c', "D" KeyD 'd', "E" KeyE 'e', "F" KeyF 'f',
    "G" KeyG 'g', "H" KeyH 'h', "I" KeyI 'i', "J" KeyJ 'j', "K" KeyK 'k', "L" KeyL 'l',
    "M" KeyM 'm', "N" KeyN 'n', "O" KeyO 'o', "P" KeyP 'p', "Q" KeyQ 'q', "R" KeyR 'r',
    "S" KeyS 's', "T" KeyT 't', "U" KeyU 'u', "V" KeyV 'v', "W" KeyW 'w', "X" KeyX 'x',
    "Y" KeyY 'y', "Z" KeyZ 'z',
    "0" Digit0 '0', "1" Digit1 '1', "2" Digit2 '2', "3" Digit3 '3', "4" Digit4 '4',
    "5" Digit5 '5', "6" Digit6 '6', "7" Digit7 '7', "8" Digit8 '8', "9" Digit9 '9',
    "Minus" Minus '-', "Equal" Equal '=', "Comma" Comma ',', "Period" Period '.',
    "Slash" Slash '/', "Backslash" Backslash '\\', "Semicolon" Semicolon ';',
    "Apostrophe" Quote '\'', "QuoteLeft" Backquote '`',
    "BracketLeft" BracketLeft '[', "BracketRight" BracketRight ']',
    "Space" Space Space, "Enter" Enter Enter, "Tab" Tab Tab, "Escape" Escape Escape,
    "Backspace" Backspace Backspace, "Delete" Delete Delete, "Insert" Insert Insert,
    "Home" Home Home, "End" End End, "PageUp" PageUp PageUp, "PageDown" PageDown PageDown,
    "Left" ArrowLeft ArrowLeft, "Right" ArrowRight ArrowRight,
    "Up" ArrowUp ArrowUp, "Down" ArrowDown ArrowDown,
    "Shift" ShiftLeft Shift, "Ctrl" ControlLeft Control, "Alt" AltLeft Alt,
    "Meta" SuperLeft Super, "Command" SuperLeft Super, "CapsLock" CapsLock CapsLock,
    "F1" F1 F1, "F2" F2 F2, "F3" F3 F3, "F4" F4 F4, "F5" F5 F5, "F6" F6 F6,
    "F7" F7 F7, "F8" F8 F8, "F9" F9 F9, "F10" F10 F10, "F11" F11 F11, "F12" F12 F12,
];

enum Meaning {
    Character(char),
    Named(Key),
}

pub(super) fn names() -> Vec<String> {
    KEYS.iter().map(|(name, ..)| (*name).to_owned()).collect()
}

/// Where the key is, and what it means.
pub(super) fn named(name: &str, with_shift: bool) -> Option<(KeyCode, Key)> {
    let (_, code, meaning) = KEYS.iter().find(|(known, ..)| *known == name)?;
    let key = match meaning {
        Meaning::Character(letter) if with_shift => character(letter.to_ascii_uppercase()),
        Meaning::Character(letter) => character(*letter),
        Meaning::Named(key) => key.clone(),
    };
    Some((*code, key))
}

/// The key that types `letter`.
pub(super) fn typing(letter: char) -> (KeyCode, Key) {
    let plain = letter.to_ascii_lowercase();
    let is_it = |meaning: &Meaning| matches!(meaning, Meaning::Character(own) if *own == plain);
    match (letter, KEYS.iter().find(|(.., meaning)| is_it(meaning))) {
        (' ', _) => (KeyCode::Space, Key::Space),
        ('\n', _) => (KeyCode::Enter, Key::Enter),
        ('\t', _) => (KeyCode::Tab, Key::Tab),
        ('\u{8}', _) => (KeyCode::Backspace, Key::Backspace),
        (_, Some((_, code, _))) => (*code, character(letter)),
        (_, None) => (KeyCode::Unidentified(NativeKeyCode::Unidentified), character(letter)),
    }
}

/// The text that a window reports with a press of `key`.
pub(super) fn text(key: &Key) -> Option<&str> {
    match key {
        Key::Character(text) => Some(text.as_str()),
        Key::Space => Some(" "),
        Key::Enter => Some("\r"),
        Key::Tab => Some("\t"),
        Key::Backspace => Some("\u{8}"),
        _ => None,
    }
}

fn character(letter: char) -> Key {
    Key::Character(letter.to_string().as_str().into())
}
