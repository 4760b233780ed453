/// Cuts a stream of chunks into lines. A line that lies within one chunk is not copied.
#[derive(Default)]
pub(super) struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn feed<E>(
        &mut self,
        mut chunk: &[u8],
        mut line: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            if self.unfinished.is_empty() {
                line(&chunk[..end])?;
            } else {
                self.unfinished.extend_from_slice(&chunk[..end]);
                line(&self.unfinished)?;
                self.unfinished.clear();
            }
            chunk = &chunk[end + 1..];
        }
        self.unfinished.extend_from_slice(chunk);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_cut_of_the_stream_gives_the_same_whole_lines() {
        let stream = b"one\ntwo two\nthree\nunfinish";
        for size in 1..=stream.len() {
            let (mut lines, mut seen) = (super::Lines::default(), Vec::new());
            for chunk in stream.chunks(size) {
                let keep = |line: &[u8]| String::from_utf8(line.to_vec()).map(|line| seen.push(line));
                lines.feed(chunk, keep).unwrap();
            }
            assert_eq!(seen, ["one", "two two", "three"], "in chunks of {size}");
        }
    }
}
