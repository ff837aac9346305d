use std::cmp::Ordering;

use playsync_protocol::status::Mode;

use super::Refusal;

const MAGIC: &[u8; 8] = b"playsync";

/// The first bytes that each side sends after TLS. They name nobody, and their layout never
/// changes, so that any two releases can tell whether they understand each other.
#[derive(Debug, Clone, PartialEq, Eq, derive_new::new)]
pub struct Preface {
    /// The sender's mode.
    pub mode: Mode,
    /// What the side that dialled wants.
    pub purpose: Purpose,
}

/// What a connection is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::FromRepr)]
pub enum Purpose {
    /// A link of the mesh.
    Link = 0,
    /// Pairing, which is open to strangers while a code is on offer.
    Pair = 1,
    /// Only to see whether a node answers.
    Probe = 2,
}

impl Preface {
    /// Its length.
    pub const BYTES: usize = 14;
    /// The version of the peer link. Any change to a message raises it.
    pub const VERSION: u16 = 2;

    /// Its bytes.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let [low, high] = Self::VERSION.to_le_bytes();
        let mode = (self.mode == Mode::Secure).into();
        let mut bytes = [0; Self::BYTES];
        let (magic, rest) = bytes.split_at_mut(MAGIC.len());
        magic.copy_from_slice(MAGIC);
        rest.copy_from_slice(&[low, high, 0, 0, mode, self.purpose as u8]);
        bytes
    }

    /// Reads a preface that this release can go on with.
    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Result<Self, Refusal> {
        let Some(&[low, high, _, _, mode, purpose]) = bytes.strip_prefix(MAGIC) else {
            return Err(Refusal::Malformed);
        };
        match u16::from_le_bytes([low, high]).cmp(&Self::VERSION) {
            Ordering::Less => return Err(Refusal::Older),
            Ordering::Greater => return Err(Refusal::Newer),
            Ordering::Equal => {}
        }
        let mode = [Mode::Lan, Mode::Secure].get(usize::from(mode)).copied();
        let purpose = Purpose::from_repr(purpose.into());
        let (mode, purpose) = mode.zip(purpose).ok_or(Refusal::Malformed)?;
        Ok(Self { mode, purpose })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn golden_prefaces() {
        for (mode, purpose, bytes) in [
            (Mode::Lan, Purpose::Link, b"playsync\x02\0\0\0\0\0"),
            (Mode::Secure, Purpose::Pair, b"playsync\x02\0\0\0\x01\x01"),
            (Mode::Lan, Purpose::Probe, b"playsync\x02\0\0\0\0\x02"),
        ] {
            assert_eq!(&Preface::new(mode, purpose).to_bytes(), bytes);
            assert_eq!(Preface::from_bytes(bytes), Ok(Preface::new(mode, purpose)));
        }
    }

    #[test]
    fn another_version_is_refused_as_older_or_newer() {
        assert_eq!(Preface::from_bytes(b"playsync\x01\0\x01\0\0\0"), Err(Refusal::Older));
        assert_eq!(Preface::from_bytes(b"playsync\x03\0\0\0\0\0"), Err(Refusal::Newer));
    }

    #[test]
    fn an_unknown_mode_or_purpose_is_never_taken_for_a_known_one() {
        assert_eq!(Preface::from_bytes(b"playsync\x02\0\0\0\x02\0"), Err(Refusal::Malformed));
        assert_eq!(Preface::from_bytes(b"playsync\x02\0\0\0\0\x03"), Err(Refusal::Malformed));
    }

    #[test]
    fn another_protocol_is_malformed() {
        assert_eq!(Preface::from_bytes(b"GET / HTTP/1.1"), Err(Refusal::Malformed));
    }
}
