//! `shot`: fetches a picture from each game, part by part, and has it written.

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use playsync_protocol::drive::Act;
use playsync_protocol::{limits, text};
use serde::Deserialize;

use super::{Errand, Next, RETRY, Seat, Turn};

pub(in crate::drive) struct Shot {
    folder: PathBuf,
    /// For each seat, until they have been handed over to be written.
    pictures: Option<Vec<Picture>>,
}

#[derive(Default, Clone)]
struct Picture {
    size: Option<usize>,
    bytes: Vec<u8>,
}

#[derive(Deserialize)]
struct Part {
    size: usize,
    data: String,
}

impl Shot {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, pictures: Some(Vec::new()) }
    }

    pub(super) fn next(&mut self, turn: &mut Turn) -> Next {
        let Some(pictures) = &mut self.pictures else { return Next::Done };
        pictures.resize(turn.seats.len(), Picture::default());
        for (picture, seat) in pictures.iter_mut().zip(turn.seats.iter()) {
            if let Err(why) = picture.add(seat, turn.is_late) {
                return Next::Failed(format!("{}: {why}", seat.game.label));
            }
        }
        if !pictures.iter().all(Picture::is_whole) {
            let is_loading = turn.seats.iter().any(|seat| seat.miss().is_some());
            return turn.ask(if is_loading { RETRY } else { Duration::ZERO }, |at, seat| {
                let from = pictures[at].size.map(|_| pictures[at].bytes.len());
                (!pictures[at].is_whole()).then(|| seat.order(&Act::Shot { width: None, from }))
            });
        }
        let mut writes = Vec::new();
        for (picture, seat) in self.pictures.take().into_iter().flatten().zip(turn.seats.iter_mut())
        {
            let path = self.folder.join(text::file_stem(&seat.game.label) + ".png");
            seat.value = Some(path.to_string_lossy().into());
            writes.push(Errand::Write(path, picture.bytes));
        }
        Next::Run(writes)
    }
}

impl Picture {
    fn is_whole(&self) -> bool {
        self.size == Some(self.bytes.len())
    }

    /// Takes in the latest answer of `seat`.
    fn add(&mut self, seat: &Seat, is_late: bool) -> Result<(), &'static str> {
        let Some(value) = seat.found().filter(|_| !self.is_whole()) else {
            return if is_late && seat.miss().is_some() {
                Err("has nothing to show")
            } else {
                Ok(())
            };
        };
        const GARBLED: &str = "sent a picture that makes no sense";
        let Part { size, data } = Part::deserialize(value).map_err(|_| GARBLED)?;
        if size > limits::PICTURE_BYTES {
            return Err("its picture is over 32 MiB; make its window smaller");
        }
        if *self.size.get_or_insert(size) != size {
            return Err("took another picture meanwhile; try again");
        }
        BASE64_STANDARD.decode_vec(&data, &mut self.bytes).map_err(|_| GARBLED)?;
        if data.is_empty() || self.bytes.len() > size { Err(GARBLED) } else { Ok(()) }
    }
}
