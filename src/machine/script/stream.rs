//! Telling a script's output from its marks, and from what the login printed around it.

use crate::model::journal::MAX_STREAM_BYTES;

/// A longer line is passed on in pieces.
const LONGEST_LINE: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Output(String),
    Mark(Mark, String),
}

/// What a script tells labctl. `root.sh` has the other side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// sudo let the script in.
    Root,
    Say,
    Note,
    /// The command that ended the script.
    Command,
    Fail,
    Hint,
}

/// One of a script's two streams.
pub struct Stream {
    mark: Vec<u8>,
    pending: Vec<u8>,
    kept: Vec<u8>,
    pub begun: bool,
    pub exit: Option<i32>,
    pub truncated: bool,
    /// The last line before the script began.
    pub preamble: String,
}

impl Stream {
    pub fn new(mark: &str) -> Self {
        Self {
            mark: format!("{mark} ").into_bytes(),
            pending: Vec::new(),
            kept: Vec::new(),
            begun: false,
            exit: None,
            truncated: false,
            preamble: String::new(),
        }
    }

    /// For a command that sets no marks.
    pub fn unframed() -> Self {
        Self { begun: true, ..Self::new("\0labctl") }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.pending.extend(piece);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.pending);
                self.take_line(&line, &mut events);
            } else if self.pending.len() > 2 * LONGEST_LINE {
                // The end may be the start of a mark.
                let start: Vec<u8> = self.pending.drain(..LONGEST_LINE).collect();
                self.take_output(&start, &mut events);
            }
        }
        events
    }

    /// Passes on a last line that has no line break.
    pub fn finish(&mut self) -> Vec<Event> {
        let (line, mut events) = (std::mem::take(&mut self.pending), Vec::new());
        self.take_line(&line, &mut events);
        events
    }

    /// The script's own output, with an unfinished last line.
    pub fn text(&self) -> String {
        let unfinished = if self.begun && self.exit.is_none() { &self.pending[..] } else { &[] };
        let mut bytes = [&self.kept, unfinished].concat();
        bytes.truncate(MAX_STREAM_BYTES);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn take_line(&mut self, line: &[u8], events: &mut Vec<Event>) {
        let Some(start) = line.windows(self.mark.len()).position(|window| window == self.mark) else {
            return self.take_output(line, events);
        };
        self.take_output(&line[..start], events);
        let message = String::from_utf8_lossy(&line[start + self.mark.len()..]);
        let (word, rest) = message.trim_end().split_once(' ').unwrap_or((message.trim_end(), ""));
        let mark = match word {
            "begin" => return self.begun = true,
            "end" => return self.exit = rest.parse().ok(),
            "root" => Mark::Root,
            "say" => Mark::Say,
            "note" => Mark::Note,
            "command" => Mark::Command,
            "fail" => Mark::Fail,
            "hint" => Mark::Hint,
            _ => return self.take_output(&line[start..], events),
        };
        events.push(Event::Mark(mark, rest.to_owned()));
    }

    fn take_output(&mut self, bytes: &[u8], events: &mut Vec<Event>) {
        if bytes.is_empty() || self.exit.is_some() {
            return;
        }
        let text = String::from_utf8_lossy(bytes).into_owned();
        if !self.begun {
            return self.preamble = text;
        }
        let room = MAX_STREAM_BYTES - self.kept.len();
        self.truncated |= bytes.len() > room;
        self.kept.extend(&bytes[..bytes.len().min(room)]);
        events.push(Event::Output(text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_found_however_the_bytes_arrive() {
        let sent = "Welcome!\nrc noise#m begin\none\ntw#m say busy\no#m end 3\nGoodbye\n";
        for size in 1..=sent.len() {
            let mut stream = Stream::new("#m");
            let events: Vec<Event> =
                sent.as_bytes().chunks(size).flat_map(|chunk| stream.feed(chunk)).collect();
            assert_eq!((stream.text().as_str(), stream.exit), ("one\ntwo", Some(3)));
            assert!(events.contains(&Event::Mark(Mark::Say, "busy".into())));
        }
    }

    #[test]
    fn a_flood_is_cut_and_its_end_is_still_seen() {
        let mut stream = Stream::new("#m");
        stream.feed(b"#m begin\n");
        for _ in 0..300 {
            stream.feed(&[b'x'; 8192]);
        }
        stream.feed(b"#m end 0\n");
        assert_eq!((stream.text().len(), stream.truncated, stream.exit), (MAX_STREAM_BYTES, true, Some(0)));
    }
}
