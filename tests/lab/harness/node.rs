//! A running `playsync node`.

use std::ops::{Deref, DerefMut};

use super::{Host, Process, wait};

/// A node's process, which can be started again.
pub(crate) struct Node {
    host: Host,
    flags: Vec<String>,
    process: Process,
}

impl Host {
    /// Starts `playsync node FLAGS`, and waits until it serves the local API.
    #[track_caller]
    pub(crate) fn node(&self, flags: &[&str]) -> Node {
        let mut process = self.spawn(&[&["node"], flags].concat());
        wait(&format!("the node of {} to start", self.name()), || {
            assert!(process.is_running(), "the node did not start: {}", process.finish());
            // A node that was killed leaves its file behind.
            let file = self.node_file().filter(|file| file.pid == process.pid());
            file.ok_or_else(|| "it has not written node.json".to_owned())
        });
        let flags = flags.iter().map(|&flag| flag.to_owned()).collect();
        Node { host: self.clone(), flags, process }
    }
}

impl Node {
    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    /// Kills the node if it still runs, and starts it again with the same home and flags.
    #[track_caller]
    pub(crate) fn restart(&mut self) {
        self.process.kill();
        let flags: Vec<_> = self.flags.iter().map(String::as_str).collect();
        self.process = self.host.node(&flags).process;
    }
}

impl Deref for Node {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
