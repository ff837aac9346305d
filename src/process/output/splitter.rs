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
        anstream::adapter::strip_str(&String::from_utf8_lossy(&self.line)).to_string()
    }
}
