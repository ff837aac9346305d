use std::fmt;
use std::str::FromStr;

use crate::key::random;

/// Crockford's base 32, which has no two symbols that look alike.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 8;

/// The secret that one person reads to another: 40 random bits, such as `K73X-Q9FD`.
#[derive(Clone, PartialEq, Eq)]
pub struct Code(pub(super) [u8; LENGTH]);

/// Text that is not a code.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a code is the {LENGTH} letters and digits that `playsync pair` shows, such as K73X-Q9FD")]
#[non_exhaustive]
pub struct InvalidCode;

impl Code {
    /// A new code.
    pub fn generate() -> Self {
        Self(random().map(|byte| ALPHABET[usize::from(byte) % ALPHABET.len()]))
    }
}

impl FromStr for Code {
    type Err = InvalidCode;

    /// Forgives case, blanks, dashes, and letters typed for the digits that they resemble.
    fn from_str(text: &str) -> Result<Self, InvalidCode> {
        let is_gap = |c: &char| c.is_whitespace() || matches!(c, '-' | '\u{2010}'..='\u{2015}');
        let symbol = |c: char| match c.to_ascii_uppercase() {
            'O' => Some(b'0'),
            'I' | 'L' => Some(b'1'),
            c => u8::try_from(c).ok().filter(|byte| ALPHABET.contains(byte)),
        };
        let symbols: Option<Vec<u8>> = text.chars().filter(|c| !is_gap(c)).map(symbol).collect();
        symbols.and_then(|symbols| symbols.try_into().ok()).map(Self).ok_or(InvalidCode)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, second) = self.0.split_at(LENGTH / 2);
        write!(f, "{}-{}", first.escape_ascii(), second.escape_ascii())
    }
}

/// Keeps the secret out of logs.
impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Code(..)")
    }
}
