//! What the two ends say on their stream.

use std::io::{self, Read, Write};

use bincode::config::{self, Config};
use bincode::error::{DecodeError, EncodeError};
use playsync_node::joins::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::chunks::ChunkId;
use super::listing::Content;

/// The most bytes of a file in one [`Piece::Bytes`].
pub(super) const BLOCK_BYTES: usize = 128 << 10;
/// The most memory that one message may claim.
const MESSAGE_BYTES: usize = 8 << 20;

/// From the receiver.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request {
    /// Answered with the [`Change`]s since the last listing on this stream.
    List,
    /// Answered with the [`Piece`]s of each of these files of that listing.
    Files(Vec<Want>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Want {
    pub name: String,
    /// How much of it has arrived before.
    pub offset: u64,
    /// The chunks of the receiver's older file of that name.
    pub chunks: Vec<ChunkId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Change {
    Put(Box<str>, Content),
    Remove(Box<str>),
    End(Version),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Piece {
    /// This many bytes follow.
    Bytes {
        length: usize,
        is_compressed: bool,
    },
    /// The receiver's chunk at this place in its [`Want`].
    Chunk(usize),
    End,
}

pub(super) fn write(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    match bincode::serde::encode_into_std_write(message, stream, encoding()) {
        Ok(_) => Ok(()),
        Err(EncodeError::Io { inner, .. }) => Err(inner),
        Err(error) => Err(io::Error::other(error)),
    }
}

pub(super) fn read<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    bincode::serde::decode_from_std_read(stream, encoding()).map_err(|error| match error {
        DecodeError::Io { inner, .. } => inner,
        _ => io::ErrorKind::InvalidData.into(),
    })
}

fn encoding() -> impl Config {
    config::standard().with_limit::<MESSAGE_BYTES>()
}
