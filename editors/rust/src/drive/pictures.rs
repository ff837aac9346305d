//! Answers `shot`, once the game has written its picture.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use base64::prelude::*;
use serde_json::{Value, json};

use crate::DriveCall;

const PART_BYTES: usize = 384 << 10;
const PATIENCE: Duration = Duration::from_secs(10);
/// A PNG's last chunk, with its checksum.
const PNG_END: &[u8] = b"IEND\xae\x42\x60\x82";

#[derive(Default)]
pub(super) struct Pictures {
    awaited: Vec<(DriveCall, PathBuf, Instant)>,
    last: Vec<u8>,
}

impl Pictures {
    pub(super) fn new_file() -> PathBuf {
        let name = format!("playsync-{:016x}.png", RandomState::new().hash_one(std::process::id()));
        std::env::temp_dir().join(name)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.awaited.is_empty()
    }

    pub(super) fn await_file(&mut self, call: DriveCall, file: PathBuf) {
        self.awaited.push((call, file, Instant::now() + PATIENCE));
    }

    pub(super) fn part(&self, from: usize) -> Value {
        let rest = self.last.get(from..).unwrap_or_default();
        let data = BASE64_STANDARD.encode(&rest[..rest.len().min(PART_BYTES)]);
        json!({"size": self.last.len(), "data": data})
    }

    pub(super) fn poll(&mut self) {
        for (call, file, deadline) in std::mem::take(&mut self.awaited) {
            match fs::read(&file).ok().filter(|png| png.ends_with(PNG_END)) {
                Some(png) => {
                    self.last = png;
                    call.answer(Ok(self.part(0)));
                }
                None if Instant::now() < deadline => {
                    self.awaited.push((call, file, deadline));
                    continue;
                }
                None => call.answer(Err("wrote no PNG for `shot`; it may have no window".into())),
            }
            // It fails if the game wrote none.
            let _ = fs::remove_file(file);
        }
    }
}
