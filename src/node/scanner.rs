//! Reads projects' files on a thread of its own, since that can take minutes.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::{io, thread};

use playsync_node::files::Scan;
use playsync_node::node::Input;

use super::inputs::Inputs;
use crate::project::Hashes;

/// Projects whose hashes are remembered.
const REMEMBERED: usize = 16;

/// The node orders one scan of a project at a time, which bounds the queue.
pub(super) struct Scanner(mpsc::Sender<Scan>);

impl Scanner {
    pub(super) fn start(inputs: Inputs) -> io::Result<Self> {
        let (orders, queue) = mpsc::channel();
        thread::Builder::new().name("files".to_owned()).spawn(move || serve(&queue, &inputs))?;
        Ok(Self(orders))
    }

    pub(super) fn order(&self, scan: Scan) {
        // The thread ends only when this is dropped.
        let _ = self.0.send(scan);
    }
}

fn serve(queue: &mpsc::Receiver<Scan>, inputs: &Inputs) {
    let mut recent: VecDeque<(Scan, Hashes)> = VecDeque::new();
    for scan in queue {
        let known = recent.iter().position(|(known, _)| *known == scan);
        let mut hashes =
            known.and_then(|at| recent.remove(at)).map(|entry| entry.1).unwrap_or_default();
        let listing = hashes.list(&scan.folder, &scan.engine).map_err(|error| format!("{error:#}"));
        inputs.blocking(Input::Scanned(scan.clone(), listing));
        recent.push_front((scan, hashes));
        recent.truncate(REMEMBERED);
    }
}
