//! A pseudo-terminal for a launched program, and typing into it from another process.
//!
//! The keeper listens on loopback. A caller sends the secret from `run.json` and one line of text,
//! and is answered with an empty line, or with why the text was not typed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use portable_pty::{CommandBuilder, PtyPair, PtySize};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::Launch;
use super::keeper::{End, MARK, Started};

/// macOS takes no more than 1024 bytes of one line.
pub(crate) const LINE_BYTES: usize = 1000;
/// Lines that wait for a program that is not reading.
const QUEUED_LINES: usize = 64;
const PATIENCE: Duration = Duration::from_secs(2);
/// Windows wraps output at the terminal's width.
const SIZE: PtySize = PtySize { rows: 50, cols: 500, pixel_width: 0, pixel_height: 0 };
/// Windows and .NET ask where the cursor is, and wait for the answer.
const CURSOR_QUERY: &[u8] = b"\x1b[6n";
const CURSOR_REPLY: &str = "\x1b[1;1R";

/// How to reach the keeper of a terminal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keyboard {
    port: u16,
    secret: String,
}

/// A terminal's output, whose questions are answered as they pass.
struct Screen {
    output: Box<dyn Read + Send>,
    keys: SyncSender<String>,
}

/// Starts `launch` as the leader of a new session and process group.
pub(super) fn spawn(launch: &Launch, mark: &str) -> Result<Started> {
    let PtyPair { master, slave } = portable_pty::native_pty_system().openpty(SIZE)?;
    let (keys, queue) = mpsc::sync_channel::<String>(QUEUED_LINES);
    let output = Box::new(Screen { output: master.try_clone_reader()?, keys: keys.clone() });
    let mut input = master.take_writer()?;
    let write = move || queue.iter().try_for_each(|text| input.write_all(text.as_bytes()));
    thread::Builder::new().spawn(write)?;
    let keyboard = Keyboard::listen(keys)?;

    let mut command = CommandBuilder::new(&launch.program);
    command.args(&launch.args);
    command.cwd(&launch.cwd);
    for (name, value) in &launch.env {
        command.env(name, value);
    }
    command.env(MARK, mark);
    let child = slave.spawn_command(command)?;
    Ok(Started { child, output, end: End::Terminal(master), keyboard: Some(keyboard) })
}

impl Keyboard {
    /// Types `line`, which has no line break, and then Enter.
    pub(crate) fn type_line(&self, line: &str) -> Result<()> {
        let exchange = || {
            let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
            stream.set_read_timeout(Some(5 * PATIENCE))?;
            stream.write_all(format!("{} {line}\n", self.secret).as_bytes())?;
            read_line(&stream)
        };
        let refusal = exchange().context("its keeper does not answer; restart it")?;
        ensure!(refusal.is_empty(), "{refusal}");
        Ok(())
    }

    fn listen(keys: SyncSender<String>) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(io::Error::other)?;
        let keyboard = Self { port: listener.local_addr()?.port(), secret: hex::encode(secret) };
        let ours = keyboard.clone();
        thread::Builder::new().spawn(move || {
            for stream in listener.incoming().flatten() {
                // The caller learns of a failure by getting no answer.
                let _ = ours.serve(stream, &keys);
            }
        })?;
        Ok(keyboard)
    }

    fn serve(&self, mut stream: TcpStream, keys: &SyncSender<String>) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        let request = read_line(&stream)?;
        let (secret, line) = request.split_once(' ').unwrap_or_default();
        if !bool::from(secret.as_bytes().ct_eq(self.secret.as_bytes())) {
            return Ok(());
        }
        match keys.try_send(format!("{line}\r")) {
            Ok(()) => writeln!(stream),
            Err(_) => writeln!(stream, "it is not reading its input"),
        }
    }
}

impl Read for Screen {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.output.read(buffer)?;
        if buffer[..size].windows(CURSOR_QUERY.len()).any(|bytes| bytes == CURSOR_QUERY) {
            // The queue is full only if the program is not reading, and then it does not await the
            // reply.
            let _ = self.keys.try_send(CURSOR_REPLY.to_owned());
        }
        Ok(size)
    }
}

fn read_line(stream: &TcpStream) -> io::Result<String> {
    let mut line = String::new();
    BufReader::new(stream.take(2 * LINE_BYTES as u64)).read_line(&mut line)?;
    line.strip_suffix('\n').map(str::to_owned).ok_or(io::ErrorKind::UnexpectedEof.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_secret_types_and_a_full_queue_is_an_error() {
        let (keys, queue) = mpsc::sync_channel(1);
        let keyboard = Keyboard::listen(keys).unwrap();
        let stale = Keyboard { secret: "0".repeat(32), ..keyboard.clone() };
        assert!(stale.type_line("no").is_err());
        keyboard.type_line("say é").unwrap();
        assert!(keyboard.type_line("more").unwrap_err().to_string().contains("not reading"));
        assert_eq!(Vec::from_iter(queue.try_iter()), ["say é\r"]);
    }
}
