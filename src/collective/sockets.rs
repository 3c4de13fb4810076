//! Making and using connections, with an end to every wait.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fd::{AsFd, BorrowedFd};
use rustix::io::Errno;

pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(20);

/// Connects to the first of `addresses` that answers, trying again until the `deadline`, as it may not be up yet.
pub fn connect_until(addresses: &[SocketAddr], deadline: Instant) -> io::Result<TcpStream> {
    loop {
        let mut failure = io::Error::other("there is no address");
        for address in addresses {
            match TcpStream::connect_timeout(
                address,
                deadline.saturating_duration_since(Instant::now()).max(RETRY_PAUSE),
            ) {
                Ok(stream) => return stream.set_nodelay(true).map(|()| stream),
                Err(cause) => failure = cause,
            }
        }
        if Instant::now() + RETRY_PAUSE >= deadline {
            return Err(failure);
        }
        std::thread::sleep(RETRY_PAUSE);
    }
}

/// The next connection to `listener`, if one comes before the `deadline`.
pub fn accept_until(listener: &TcpListener, deadline: Instant) -> io::Result<TcpStream> {
    listener.set_nonblocking(true)?;
    loop {
        match listener.accept() {
            Ok((stream, _)) => return stream.set_nonblocking(false).and(stream.set_nodelay(true)).map(|()| stream),
            Err(cause) if is_not_yet(&cause) || cause.kind() == ErrorKind::ConnectionAborted => {
                wait_for([listener.as_fd()], None, deadline.saturating_duration_since(Instant::now()))?
            }
            Err(cause) => return Err(cause),
        }
    }
}

/// Sends and receives at once, as two workers that each only sent would fill their buffers and stop. The streams
/// don't block, and `patience` is the longest wait for either.
pub(super) fn exchange(
    (mut to, mut sent): (&TcpStream, &[u8]),
    (mut from, mut received): (&TcpStream, &mut [u8]),
    patience: Duration,
) -> io::Result<()> {
    while !sent.is_empty() || !received.is_empty() {
        let written = if sent.is_empty() { 0 } else { moved(to.write(sent))? };
        let read = if received.is_empty() { 0 } else { moved(from.read(received))? };
        (sent, received) = (&sent[written..], &mut received[read..]);
        if written + read == 0 {
            wait_for((!received.is_empty()).then_some(from.as_fd()), (!sent.is_empty()).then_some(to), patience)?;
        }
    }
    Ok(())
}

/// The bytes that a read or a write has moved, on a stream that does not block.
pub(super) fn moved(outcome: io::Result<usize>) -> io::Result<usize> {
    match outcome {
        Ok(0) => Err(io::Error::new(ErrorKind::UnexpectedEof, "the connection was closed")),
        Err(cause) if is_not_yet(&cause) => Ok(0),
        other => other,
    }
}

pub(super) fn is_not_yet(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Returns once a socket can be read or written, or a signal comes.
pub(super) fn wait_for<'a>(
    reading: impl IntoIterator<Item = BorrowedFd<'a>>,
    writing: Option<&TcpStream>,
    patience: Duration,
) -> io::Result<()> {
    let readers = reading.into_iter().map(|socket| PollFd::from_borrowed_fd(socket, PollFlags::IN));
    let mut sockets = Vec::from_iter(readers.chain(writing.map(|socket| PollFd::new(socket, PollFlags::OUT))));
    match poll(&mut sockets, Timespec::try_from(patience).ok().as_ref()) {
        Ok(0) => Err(ErrorKind::TimedOut.into()),
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}
