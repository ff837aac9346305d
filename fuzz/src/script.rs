//! An input as a list of steps. It is text, so that a finding can be read and cut by hand.
//!
//! A line is a source from 0 to 3, a verb and the verb's bytes, in which `%0a` stands for any
//! byte in hex. The source picks a connection, a peer or an address. These verbs are common:
//!
//! | Verb | Meaning |
//! |---|---|
//! | `+N` | N milliseconds pass |
//! | `~N` | the node is frozen for N seconds |
//! | `e` | a well-behaved editor attaches |
//! | `o` | it carries out what it was asked |
//! | `lN` | it leads play, pause, resume, step or stop, for N from 0 to 4 |
//! | `x` | its connection drops |

use std::str::FromStr;

use hex::FromHex;

/// One line of a script.
pub struct Step {
    pub source: u8,
    pub verb: u8,
    pub bytes: Vec<u8>,
}

/// The steps of `script`. Any bytes are a script.
pub fn steps(script: &[u8]) -> impl Iterator<Item = Step> {
    script.split(|&byte| byte == b'\n').filter_map(|line| {
        let (&[source, verb], rest) = line.split_first_chunk()?;
        Some(Step { source: source % 4, verb, bytes: unescape(rest) })
    })
}

impl Step {
    /// Its bytes as a number; zero if they are none.
    pub fn number<T: FromStr + Default>(&self) -> T {
        str::from_utf8(&self.bytes).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    while let [first, rest @ ..] = text {
        let digits = rest.get(..2).filter(|_| *first == b'%');
        let escaped = digits.and_then(|digits| <[u8; 1]>::from_hex(digits).ok());
        bytes.push(escaped.map_or(*first, |[byte]| byte));
        text = if escaped.is_some() { &rest[2..] } else { rest };
    }
    bytes
}
