/// Splits a byte stream into lines, and refuses to hold one past a limit.
#[derive(Debug)]
pub struct LineBuffer {
    bytes: Vec<u8>,
    /// Where the first line that has not been returned begins.
    start: usize,
    /// No line ends before this, so a long line is searched only once.
    searched: usize,
    limit: usize,
}

/// A line went past the limit. The stream cannot be read any further.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line is longer than {limit} bytes")]
pub struct LineTooLong {
    limit: usize,
}

impl LineBuffer {
    /// A buffer for lines of at most `limit` bytes, not counting their ends.
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), start: 0, searched: 0, limit }
    }

    /// Changes the limit for the lines to come.
    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
    }

    /// Adds bytes as they were received.
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..self.start);
        self.searched -= std::mem::take(&mut self.start);
        self.bytes.extend_from_slice(bytes);
    }

    /// The next whole line that isn't blank, without its end.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, LineTooLong> {
        loop {
            let newline = self.bytes[self.searched..].iter().position(|&byte| byte == b'\n');
            let end = newline.map_or(self.bytes.len(), |offset| self.searched + offset);
            let text = self.start..end - usize::from(self.bytes[self.start..end].ends_with(b"\r"));
            if text.len() > self.limit {
                return Err(LineTooLong { limit: self.limit });
            }
            if newline.is_none() {
                self.searched = end;
                return Ok(None);
            }
            self.start = end + 1;
            self.searched = end + 1;
            if !self.bytes[text.clone()].trim_ascii().is_empty() {
                return Ok(Some(&self.bytes[text]));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_survive_any_split_and_any_line_end() {
        for size in 1..12 {
            let mut buffer = LineBuffer::new(3);
            let mut lines = Vec::new();
            for chunk in b"one\r\n\n \ntwo\nthr".chunks(size) {
                buffer.push(chunk);
                while let Some(line) = buffer.next_line().unwrap() {
                    lines.push(line.to_vec());
                }
            }
            assert_eq!(lines, [b"one", b"two"]);
        }
    }

    #[test]
    fn a_long_line_is_refused_before_it_ends() {
        let mut buffer = LineBuffer::new(3);
        buffer.push(b"four");
        assert_eq!(buffer.next_line(), Err(LineTooLong { limit: 3 }));
    }
}
