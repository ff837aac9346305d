//! Writes recordings on a thread of its own, so that a slow or a full disk holds up no play.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::time::Duration;
use std::{io, thread};

use playsync_node::node::{Input, Topic};
use playsync_node::recording::format::{Entry, Track, What};
use playsync_node::recording::{Addition, Order};
use playsync_protocol::limits;

use super::inputs::Inputs;
use crate::recordings::{Bounds, Writer};

/// Orders that wait for the disk, which is about six seconds of a play.
const WAITING: usize = 64;
/// How long a node that stops waits for them to be written.
const LAST_WRITES: Duration = Duration::from_secs(2);

pub(super) struct Recorder {
    orders: SyncSender<Order>,
    /// For each play whose lines found no room: since when, and its latest summary.
    behind: VecDeque<Addition>,
    /// It is closed when the thread ends.
    ended: Receiver<()>,
}

impl Recorder {
    pub(super) fn start(home: PathBuf, bounds: Bounds, inputs: Inputs) -> io::Result<Self> {
        let (orders, queue) = mpsc::sync_channel(WAITING);
        let (is_running, ended) = mpsc::channel();
        thread::Builder::new().name("recorder".to_owned()).spawn(move || {
            let _is_running = is_running;
            serve(Writer::new(home, bounds), &queue, &inputs);
        })?;
        Ok(Self { orders, behind: VecDeque::new(), ended })
    }

    /// Passes `order` on. Returns what the node is to be told at once, if the disk is too far behind.
    pub(super) fn order(&mut self, order: Order) -> Option<Input> {
        let mut addition = match order {
            Order::Write(addition) => addition,
            Order::Confirm(number) => {
                return self.orders.try_send(order).err().map(|_| Input::Recorded(number));
            }
        };
        let lost = self.behind.iter().position(|lost| lost.play == addition.play);
        let lost = lost.and_then(|at| self.behind.remove(at));
        let from = lost.as_ref().map_or(addition.t, |lost| lost.t);
        if let Some(lost) = lost {
            let why = "the disk could not keep up".to_owned();
            let gap = Entry::new(addition.t, What::Gap { from, node: None, why }).to_line();
            addition.lines.entry(Track::Events).or_default().extend([&gap, "\n"]);
            addition.summary = addition.summary.or(lost.summary);
        }
        if let Err(TrySendError::Full(Order::Write(lost))) =
            self.orders.try_send(Order::Write(addition))
        {
            self.behind.push_front(Addition { t: from, lines: Default::default(), ..*lost });
            self.behind.truncate(limits::SESSIONS);
        }
        None
    }

    pub(super) fn finish(self) {
        drop(self.orders);
        let _ = self.ended.recv_timeout(LAST_WRITES);
    }
}

fn serve(mut writer: Writer, queue: &Receiver<Order>, inputs: &Inputs) {
    let mut warning = None;
    for order in queue {
        match order {
            Order::Confirm(number) => inputs.blocking(Input::Recorded(number)),
            Order::Write(addition) => {
                let error = writer.write(*addition).err();
                if error != warning {
                    warning = error;
                    inputs.blocking(Input::Warning(Topic::Recordings, warning.clone()));
                    if let Some(text) = warning.clone() {
                        inputs.blocking(Input::Notice(text));
                    }
                }
            }
        }
    }
}
