//! The dashboard as its user meets it: keys and clicks in, text and commands out.

mod commands;
mod errors;
mod feed;
mod findings;
mod inside;
mod navigation;
mod panels;
mod robustness;
mod studio;

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::app::App;
use crate::model::Clock;
use crate::{Command, Options, Update};

/// 14:00:00 at UTC+2.
const START: Clock = Clock { now_ms: 1_800_014_400_000, utc_offset_s: 7200 };

/// A dashboard on a screen of 80 by 24, and a clock that moves only when told to.
struct User {
    app: App,
    size: Rect,
    status: Value,
}

impl User {
    fn new(options: Options, status: Value) -> Self {
        let app = App::new(options, START);
        let mut user = Self { app, size: Rect::new(0, 0, 80, 24), status };
        user.change(|_| {});
        user
    }

    fn of(status: Value) -> Self {
        Self::new(Options::default(), status)
    }

    fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.size = Rect::new(0, 0, width, height);
        self
    }

    fn receive(&mut self, update: Update) -> &mut Self {
        self.app.receive([update]);
        self
    }

    /// Changes the status document, and sends it.
    fn change(&mut self, change: impl FnOnce(&mut Value)) -> &mut Self {
        change(&mut self.status);
        let mut status: Box<_> = serde_json::from_value(self.status.clone()).unwrap();
        findings::add(&mut status);
        self.receive(Update::Status(status))
    }

    /// Sets `keys` in the editor with this id.
    fn edit(&mut self, id: &str, keys: Value) -> &mut Self {
        self.change(|status| {
            let mut editors = status["editors"].as_array_mut().unwrap().iter_mut();
            merge(editors.find(|editor| editor["id"] == id).unwrap(), keys);
        })
    }

    fn event(&mut self, mut event: Value) -> &mut Self {
        event["time_ms"] = json!(self.app.model.clock.now_ms);
        self.receive(Update::Event(serde_json::from_value(event).unwrap()))
    }

    fn log(&mut self, id: &str, level: &str, text: &str) -> &mut Self {
        self.event(json!({"event": "log", "id": id, "name": id, "level": level, "text": text}))
    }

    fn wait(&mut self, seconds: u64) -> &mut Self {
        for _ in 0..seconds {
            self.app.tick(Clock { now_ms: self.app.model.clock.now_ms + 1000, ..START });
        }
        self
    }

    /// Types `keys`, where a line break is Enter and `⎋` is Escape.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.input(Input::Key(KeyEvent::from(match key {
                '\n' => KeyCode::Enter,
                '⎋' => KeyCode::Esc,
                key => KeyCode::Char(key),
            })));
        }
        self
    }

    fn control(&mut self, key: char) -> &mut Self {
        self.input(Input::Key(KeyEvent::new(KeyCode::Char(key), KeyModifiers::CONTROL)))
    }

    /// Clicks where `text` is on the screen.
    fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let place = |(row, line): (u16, &str)| Some((row, line[..line.find(text)?].width() as u16));
        let (row, column) = (0..).zip(screen.lines()).find_map(place).expect(&screen);
        let kind = MouseEventKind::Down(MouseButton::Left);
        self.input(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    /// As on a terminal, a picture is drawn between any two inputs.
    fn input(&mut self, input: Input) -> &mut Self {
        self.picture();
        self.app.handle(input);
        self
    }

    fn commands(&mut self) -> Vec<Command> {
        self.app.take_commands()
    }

    fn picture(&mut self) -> Buffer {
        let mut buffer = Buffer::empty(self.size);
        self.app.draw(&mut buffer);
        buffer
    }

    fn screen(&mut self) -> String {
        let picture = self.picture();
        let rows = self.size.rows().map(|row| {
            let mut line = String::new();
            let mut x = 0;
            while x < row.width {
                let symbol = picture[(x, row.y)].symbol();
                line += symbol;
                x += symbol.width().max(1) as u16;
            }
            line.trim_end().to_owned() + "\n"
        });
        rows.collect()
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
        self
    }

    #[track_caller]
    fn does_not_see(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} is in\n{screen}");
        self
    }
}

fn merge(object: &mut Value, keys: Value) {
    for (key, value) in keys.as_object().unwrap() {
        object[key] = value.clone();
    }
}
