use playsync_protocol::limits;

/// Cuts a stream of bytes into lines of bounded length, without colours or blank lines.
#[derive(Default)]
pub(crate) struct Splitter {
    line: Vec<u8>,
}

impl Splitter {
    /// The lines that `bytes` completes.
    pub(crate) fn split(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for &byte in bytes {
            // A progress bar redraws itself after a carriage return.
            let ends_line = matches!(byte, b'\n' | b'\r');
            let continues_character = byte & 0xc0 == 0x80;
            let longest = limits::TEXT_BYTES - if continues_character { 0 } else { 3 };
            if ends_line || self.line.len() >= longest {
                lines.extend(Some(self.unfinished()).filter(|line| !line.trim().is_empty()));
                self.line.clear();
            }
            if !ends_line {
                self.line.push(byte);
            }
        }
        lines
    }

    /// What has come since the last line ended.
    pub(crate) fn unfinished(&self) -> String {
        let text = String::from_utf8_lossy(&self.line);
        let mut pieces = text.split('\x1b');
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            plain += after_escape(piece).unwrap_or_default();
        }
        plain
    }
}

/// Skips the escape sequence at the start of `text`, whose ESC has been removed.
fn after_escape(text: &str) -> Option<&str> {
    let split = match text.split_at_checked(1) {
        Some(("[", colour)) => colour.split_once(|c| ('@'..='~').contains(&c)),
        Some(("]", title)) => title.split_once('\x07'),
        _ => text.split_once(|c| !(' '..='/').contains(&c)),
    };
    split.map(|(_, rest)| rest)
}
