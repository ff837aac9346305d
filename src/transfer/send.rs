//! The sender's end of a stream.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};

use super::chunks;
use super::frames::{self, BLOCK_BYTES, Change, Piece, Request, Want};
use super::listing::{Listed, Listing};

/// Answers `requests` until they end. It sends only what is in a listing that `latest` has given.
pub(crate) fn serve(
    requests: &mut impl Read,
    replies: &mut impl Write,
    latest: impl Fn() -> Option<Arc<Listing>>,
) -> io::Result<()> {
    let mut sent: Option<Arc<Listing>> = None;
    let mut sender = Sender { replies, packed: Vec::new() };
    loop {
        match frames::read(requests)? {
            Request::List => {
                let listing = latest().ok_or(io::ErrorKind::NotFound)?;
                sender.send_changes(sent.as_ref().map_or(&[], |sent| &sent.files), &listing)?;
                sent = Some(listing);
            }
            Request::Files(wants) => {
                let listing = sent.as_ref().ok_or(io::ErrorKind::InvalidData)?;
                for want in wants {
                    sender.send_file(listing, &want)?;
                    frames::write(sender.replies, &Piece::End)?;
                }
            }
        }
        sender.replies.flush()?;
    }
}

struct Sender<'a, W> {
    replies: &'a mut W,
    packed: Vec<u8>,
}

impl<W: Write> Sender<'_, W> {
    fn send_changes(&mut self, old: &[Arc<Listed>], new: &Listing) -> io::Result<()> {
        for pair in old.iter().merge_join_by(&new.files, |old, new| old.name.cmp(&new.name)) {
            let change = match pair {
                EitherOrBoth::Both(old, new) if old.content == new.content => continue,
                EitherOrBoth::Left(old) => Change::Remove(old.name.clone()),
                EitherOrBoth::Both(_, new) | EitherOrBoth::Right(new) => {
                    Change::Put(new.name.clone(), new.content)
                }
            };
            frames::write(self.replies, &change)?;
        }
        frames::write(self.replies, &Change::End(new.version))
    }

    /// A file that can no longer be read ends early, which the receiver sees by its hash.
    fn send_file(&mut self, listing: &Listing, want: &Want) -> io::Result<()> {
        let file = listing.find(&want.name).ok_or(io::ErrorKind::InvalidData)?;
        let Ok(mut bytes) = listing.open(file, want.offset) else { return Ok(()) };
        if want.chunks.is_empty() {
            let mut block = Vec::with_capacity(BLOCK_BYTES.min(file.content.size as usize));
            while bytes
                .by_ref()
                .take(BLOCK_BYTES as u64)
                .read_to_end(&mut block)
                .is_ok_and(|read| read > 0)
            {
                self.send_bytes(&block)?;
                block.clear();
            }
            return Ok(());
        }
        let theirs: HashMap<_, _> = want.chunks.iter().zip(0..).collect();
        for (id, chunk) in chunks::split(bytes, file.content.size).map_while(Result::ok) {
            match theirs.get(&id) {
                Some(place) => frames::write(self.replies, &Piece::Chunk(*place))?,
                None => self.send_bytes(&chunk)?,
            }
        }
        Ok(())
    }

    fn send_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.packed.resize(lz4_flex::block::get_maximum_output_size(BLOCK_BYTES), 0);
        for block in bytes.chunks(BLOCK_BYTES) {
            let packed = lz4_flex::block::compress_into(block, &mut self.packed)
                .map_err(io::Error::other)?;
            let is_compressed = packed < block.len();
            let body = if is_compressed { &self.packed[..packed] } else { block };
            frames::write(self.replies, &Piece::Bytes { length: body.len(), is_compressed })?;
            self.replies.write_all(body)?;
        }
        Ok(())
    }
}
