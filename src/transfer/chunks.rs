//! Cuts a large file where its content says, so that an edit leaves most of its chunks as they were.

use std::io::{self, Read};

use fastcdc::v2020::StreamCDC;
use xxhash_rust::xxh3::xxh3_128;

/// A smaller file is sent whole.
pub(super) const LEAST_BYTES: u64 = 64 << 10;
/// The most chunks that are named of one file.
pub(super) const MOST_CHUNKS: usize = 50_000;

pub(super) type ChunkId = u128;

/// The chunks of `bytes`, cut as suits a file of `size`: a few thousand, unless it is tiny or huge.
pub(super) fn split(
    bytes: impl Read,
    size: u64,
) -> impl Iterator<Item = io::Result<(ChunkId, Vec<u8>)>> {
    let average = (size / 4096).next_power_of_two().clamp(8 << 10, 1 << 20) as usize;
    StreamCDC::new(bytes, average / 4, average, average * 4).map(|chunk| {
        let data = chunk?.data;
        Ok((xxh3_128(&data), data))
    })
}
