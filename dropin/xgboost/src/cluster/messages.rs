//! What a worker and its tracker say to each other: a line each, of a word and then text.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

/// A longer line is not from a worker, and longer text is cut.
const MAX_LINE_BYTES: usize = 1 << 20;

/// From a worker: the address that it listens on, and its task id.
pub const JOIN: &str = "ferroboost-join-1";
/// To a worker: its rank, the number of workers, and the address of the next.
pub const WELCOME: &str = "welcome";
pub const PRINT: &str = "print";
pub const FAIL: &str = "fail";
pub const FINISH: &str = "finish";

pub struct Line(BufReader<TcpStream>);

impl Line {
    pub fn new(stream: TcpStream) -> Self {
        Self(BufReader::new(stream))
    }

    pub fn stream(&self) -> &TcpStream {
        self.0.get_ref()
    }

    pub fn send(&self, word: &str, text: &str) -> io::Result<()> {
        let text = &text[..text.floor_char_boundary(MAX_LINE_BYTES / 2)];
        // Text from C has no NUL, so that can stand for the end of a line.
        self.stream().write_all(format!("{word} {}\n", text.replace('\n', "\0")).as_bytes())
    }

    pub fn receive(&mut self) -> io::Result<(String, String)> {
        let mut line = String::new();
        self.0.by_ref().take(MAX_LINE_BYTES as u64).read_line(&mut line)?;
        let parts = line.strip_suffix('\n').and_then(|line| line.split_once(' '));
        let (word, text) =
            parts.ok_or_else(|| io::Error::other("the connection was closed, or is not of this library"))?;
        Ok((word.into(), text.replace('\0', "\n")))
    }
}
