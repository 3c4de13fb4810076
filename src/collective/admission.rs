//! How two neighbours prove to each other that they hold the job's token, without sending it.
//!
//! The listener sends a random challenge. The caller answers with a challenge of its own and a proof, and only then
//! does the listener give its proof, so a stranger who connects learns nothing to guess the token from. A proof is an
//! HMAC of both challenges, its giver's role and the caller's place in the group, so it is of no use anywhere else.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use hmac::{Hmac, KeyInit, Mac};
use rustix::fd::{AsFd, BorrowedFd};
use sha2::Sha256;

use super::sockets::{RETRY_PAUSE, connect_until, is_not_yet, moved, wait_for};

/// The length of a challenge, and of a proof.
const BYTES: usize = 32;
/// The most connections that may be waiting to answer. The oldest makes room, and calls again if it was the neighbour.
const MOST_WAITING: usize = 64;

/// What the two ends of one link must have in common.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub token: &'a [u8],
    /// The caller's rank, and the group's size.
    pub place: [usize; 2],
}

#[derive(Clone, Copy)]
enum Role {
    Caller,
    Listener,
}

impl Terms<'_> {
    fn proof(&self, role: Role, listeners_challenge: &[u8], callers_challenge: &[u8]) -> Hmac<Sha256> {
        let place = self.place.map(|number| (number as u64).to_le_bytes()).concat();
        let parts: [&[u8]; _] = [b"ferroboost ring 2", &[role as u8], &place, listeners_challenge, callers_challenge];
        let mac = Hmac::<Sha256>::new_from_slice(self.token).expect("HMAC takes a key of any length");
        parts.into_iter().fold(mac, Mac::chain_update)
    }
}

/// When to give up: at a time, or as soon as the worker's other link has failed.
pub(super) struct Limit {
    deadline: Instant,
    is_abandoned: AtomicBool,
}

impl Limit {
    pub fn until(deadline: Instant) -> Self {
        Self { deadline, is_abandoned: AtomicBool::new(false) }
    }

    pub fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    fn check(&self) -> io::Result<()> {
        let is_over = self.is_abandoned.load(Ordering::Relaxed) || Instant::now() >= self.deadline;
        if is_over { Err(ErrorKind::TimedOut.into()) } else { Ok(()) }
    }
}

/// A link to the worker at one of `addresses`, which does not block.
pub(super) fn call(addresses: &[SocketAddr], terms: Terms, limit: &Limit) -> io::Result<TcpStream> {
    loop {
        let stream = connect_until(addresses, limit.deadline)?;
        match introduce(&stream, terms, limit) {
            Ok(true) => return Ok(stream),
            Ok(false) => {
                let fault = "it has another token, or another rank or number of workers";
                return Err(io::Error::new(ErrorKind::PermissionDenied, fault));
            }
            Err(_) => limit.check().map(|()| std::thread::sleep(RETRY_PAUSE))?,
        }
    }
}

/// Whether the listener proves itself.
fn introduce(mut stream: &TcpStream, terms: Terms, limit: &Limit) -> io::Result<bool> {
    stream.set_nonblocking(true)?;
    let (theirs, ours) = (receive(stream, limit)?, challenge()?);
    stream.write_all(&[&ours[..], &terms.proof(Role::Caller, &theirs, &ours).finalize().into_bytes()].concat())?;
    Ok(terms.proof(Role::Listener, &theirs, &ours).verify_slice(&receive(stream, limit)?).is_ok())
}

fn receive(stream: &TcpStream, limit: &Limit) -> io::Result<[u8; BYTES]> {
    let mut message = Message::new();
    while !message.is_complete_after_reading(stream)? {
        limit.check()?;
        pause_until_readable([stream.as_fd()])?;
    }
    Ok(message.bytes)
}

/// The first connection to `listener` that proves itself, which does not block. All are heard at once, so a silent
/// one holds up none.
pub(super) fn admit(listener: &TcpListener, terms: Terms, limit: &Limit) -> io::Result<TcpStream> {
    listener.set_nonblocking(true)?;
    let mut waiting = VecDeque::<Applicant>::new();
    loop {
        limit.check()?;
        match listener.accept() {
            Ok((stream, _)) => waiting.extend(Applicant::challenged(stream, challenge()?).ok()),
            Err(cause) if is_not_yet(&cause) || cause.kind() == ErrorKind::ConnectionAborted => {
                pause_until_readable(waiting.iter().map(|it| it.stream.as_fd()).chain([listener.as_fd()]))?
            }
            Err(cause) => return Err(cause),
        }
        for mut applicant in std::mem::take(&mut waiting) {
            match applicant.answer.is_complete_after_reading(&applicant.stream) {
                Ok(false) => waiting.push_back(applicant),
                Ok(true) if applicant.judge(terms) => return Ok(applicant.stream),
                _ => {}
            }
        }
        if waiting.len() > MOST_WAITING {
            waiting.pop_front();
        }
    }
}

/// A connection that has been challenged.
struct Applicant {
    stream: TcpStream,
    challenge: [u8; BYTES],
    answer: Message<{ 2 * BYTES }>,
}

impl Applicant {
    fn challenged(mut stream: TcpStream, challenge: [u8; BYTES]) -> io::Result<Self> {
        stream.set_nonblocking(true).and(stream.set_nodelay(true))?;
        stream.write_all(&challenge).map(|()| Self { stream, challenge, answer: Message::new() })
    }

    /// Whether it is admitted. One that is not gets a blank proof, so that it need not wait to learn of it.
    fn judge(&self, terms: Terms) -> bool {
        let (theirs, proof) = self.answer.bytes.split_at(BYTES);
        let is_proven = terms.proof(Role::Caller, &self.challenge, theirs).verify_slice(proof).is_ok();
        let ours = terms.proof(Role::Listener, &self.challenge, theirs).finalize().into_bytes();
        (&self.stream).write_all(if is_proven { &ours } else { &[0; BYTES] }).is_ok() && is_proven
    }
}

/// Bytes that may come in pieces.
struct Message<const LEN: usize> {
    bytes: [u8; LEN],
    filled: usize,
}

impl<const LEN: usize> Message<LEN> {
    fn new() -> Self {
        Self { bytes: [0; LEN], filled: 0 }
    }

    fn is_complete_after_reading(&mut self, mut stream: &TcpStream) -> io::Result<bool> {
        self.filled += moved(stream.read(&mut self.bytes[self.filled..]))?;
        Ok(self.filled == LEN)
    }
}

fn challenge() -> io::Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|cause| io::Error::other(cause.to_string()))
}

/// The pause is short, so that the limit is looked at often.
fn pause_until_readable<'a>(sockets: impl IntoIterator<Item = BorrowedFd<'a>>) -> io::Result<()> {
    match wait_for(sockets, None, RETRY_PAUSE) {
        Err(cause) if cause.kind() == ErrorKind::TimedOut => Ok(()),
        outcome => outcome,
    }
}
