//! An envelope as bytes: its kind and its body in a datagram, and behind a length on a stream.

use playsync_protocol::limits;

use super::{Envelope, Kind, Malformed, Refusal};

const KIND_BYTES: usize = size_of::<u16>();

impl Envelope {
    /// The longest body that fits in a frame.
    pub const BODY_BYTES: usize = limits::MESSAGE_BYTES - KIND_BYTES;

    /// The bytes of a datagram.
    pub fn to_datagram(&self) -> Vec<u8> {
        [&self.kind.0.to_le_bytes()[..], &self.body].concat()
    }

    /// The bytes of a frame, unless the body is longer than [`Envelope::BODY_BYTES`].
    pub fn to_frame(&self) -> Option<Vec<u8>> {
        (self.body.len() <= Self::BODY_BYTES)
            .then(|| frame(&[&self.kind.0.to_le_bytes(), &self.body]))
    }

    /// Reads a datagram, or what follows the length of a frame.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        let (kind, body) = bytes.split_first_chunk().ok_or(Malformed("it has no kind"))?;
        Ok(Self { kind: Kind(u16::from_le_bytes(*kind)), body: body.to_vec() })
    }
}

/// `parts`, one after the other, behind their length.
pub fn frame(parts: &[&[u8]]) -> Vec<u8> {
    let length = (parts.iter().map(|part| part.len()).sum::<usize>() as u32).to_le_bytes();
    [&[&length[..]], parts].concat().concat()
}

/// How many bytes follow the `header` of a frame, if that is no more than `limit`.
pub fn frame_length(header: [u8; 4], limit: usize) -> Result<usize, Refusal> {
    let length = usize::try_from(u32::from_le_bytes(header)).ok();
    length.filter(|&length| length <= limit).ok_or(Refusal::TooLarge)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn golden_frame_and_datagram() {
        let envelope = Envelope { kind: Kind(0x0102), body: vec![0xaa, 0xbb] };
        assert_eq!(hex::encode(envelope.to_frame().unwrap()), "040000000201aabb");
        assert_eq!(hex::encode(envelope.to_datagram()), "0201aabb");
        assert_eq!(Envelope::from_bytes(b"\x02\x01\xaa\xbb"), Ok(envelope));
    }

    #[test]
    fn the_longest_frame_that_is_sent_is_the_longest_that_is_read() {
        let frame = |bytes| Envelope { kind: Kind(0), body: vec![0; bytes] }.to_frame();
        let header = *frame(Envelope::BODY_BYTES).unwrap().first_chunk().unwrap();
        assert_eq!(frame_length(header, limits::MESSAGE_BYTES), Ok(limits::MESSAGE_BYTES));
        assert_eq!(frame_length(header, limits::MESSAGE_BYTES - 1), Err(Refusal::TooLarge));
        assert_eq!(frame(Envelope::BODY_BYTES + 1), None);
    }

    #[test]
    fn less_than_a_kind_is_malformed() {
        assert!(Envelope::from_bytes(b"\x01").is_err());
    }
}
