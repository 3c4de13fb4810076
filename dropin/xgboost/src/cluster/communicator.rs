//! A thread's place among the workers.

use std::cell::RefCell;
use std::io;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::time::{Duration, Instant};

use ferroboost::collective::{Collective, Ring, connect_until};
use ferroboost::internals::ensure;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::{Error, Result};
use ferroboost_dropin::{Crew, Membership};

use super::messages::{FAIL, FINISH, JOIN, Line, PRINT, WELCOME};
use crate::config::Config;
use crate::log;

/// XGBoost's, in seconds.
const DEFAULT_TIMEOUT: i64 = 1_800;
const DEFAULT_RETRIES: i64 = 3;
/// How long the tracker is tried for each retry.
const RETRY_SECONDS: i64 = 2;

struct Communicator {
    tracker: Line,
    membership: Membership,
}

thread_local! {
    static CURRENT: RefCell<Option<Communicator>> = const { RefCell::new(None) };
}

pub fn check_backend(name: &str) -> Result<()> {
    ensure!(name != "federated", Unsupported, "XGBoost is not compiled with federated learning support.");
    ensure!(name == "rabit", Argument, "Unknown communicator: `{name:.60}`");
    Ok(())
}

/// `None` for no limit.
pub fn seconds(count: i64) -> Option<Duration> {
    (count > 0).then(|| Duration::from_secs(count.min(i32::MAX.into()) as u64))
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// A key may be in upper case, and a number may be text.
fn setting(config: &Config, key: &str) -> Option<String> {
    match config.find(key).or_else(|| config.find(&key.to_uppercase()))? {
        Value::Integer(number) => Some(number.to_string()),
        Value::Text(text) => Some(text.to_string()),
        other => Some(format!("{other:?}")),
    }
}

fn number<T: std::str::FromStr>(config: &Config, key: &str, default: T) -> Result<T> {
    let parse = |text: String| text.parse().map_err(|_| Error::Argument(format!("`{key}` can't be {text:.60}")));
    setting(config, key).map_or(Ok(default), parse)
}

pub fn join(config: &Config) -> Result<()> {
    check_backend(config.text("dmlc_communicator")?.unwrap_or("rabit"))?;
    let Some(host) = setting(config, "dmlc_tracker_uri").filter(|host| !host.is_empty()) else {
        CURRENT.set(None);
        return Ok(());
    };
    let [port, own_port] = [number(config, "dmlc_tracker_port", 0u16)?, number(config, "dmlc_worker_port", 0)?];
    let patience = seconds(number(config, "dmlc_timeout", DEFAULT_TIMEOUT)?).unwrap_or(Duration::MAX);
    let retries = number(config, "dmlc_retry", DEFAULT_RETRIES)?.max(1);
    let deadline = Instant::now() + seconds(retries.saturating_mul(RETRY_SECONDS)).unwrap_or_default().min(patience);
    let introduce = || -> io::Result<_> {
        let addresses = Vec::from_iter((host.as_str(), port).to_socket_addrs()?);
        let mut tracker = Line::new(connect_until(&addresses, deadline)?);
        // The address by which it reached the tracker is the one that the other workers can reach.
        let listener = TcpListener::bind((tracker.stream().local_addr()?.ip(), own_port))?;
        let task = setting(config, "dmlc_task_id").unwrap_or_default();
        tracker.send(JOIN, &format!("{} {task}", listener.local_addr()?))?;
        tracker.stream().set_read_timeout(Some(patience))?;
        let place =
            welcome(tracker.receive()?).ok_or_else(|| io::Error::other("the tracker is not of this library"))?;
        Ok((tracker, listener, place))
    };
    let failed = |cause: &dyn ToString| {
        Error::Group(format!(
            "Failed to bootstrap the communication. The tracker is at {host}, port {port}: {}",
            cause.to_string()
        ))
    };
    let (tracker, listener, ([rank, size], next)) = introduce().map_err(|cause| failed(&cause))?;
    let ring = Ring::join([rank, size], &listener, &[next], patience).map_err(|cause| failed(&cause))?;
    CURRENT.set(Some(Communicator { tracker, membership: Membership::new(ring)? }));
    Ok(())
}

fn welcome((word, text): (String, String)) -> Option<([usize; 2], SocketAddr)> {
    let mut parts = text.split(' ').filter(|_| word == WELCOME);
    Some(([parts.next()?.parse().ok()?, parts.next()?.parse().ok()?], parts.next()?.parse().ok()?))
}

pub fn finish() {
    if let Some(Communicator { tracker, .. }) = CURRENT.take().filter(|it| it.membership.leave()) {
        // The work is done, whether or not the tracker is still there to hear it.
        _ = tracker.send(FINISH, "");
    }
}

/// The rank and the number of workers, if this thread has joined any.
pub fn place() -> Option<[usize; 2]> {
    joined().map(|crew| [crew.rank(), crew.size()])
}

/// The workers that this thread has joined, or it alone.
pub fn crew() -> Crew {
    joined().unwrap_or_default()
}

fn joined() -> Option<Crew> {
    CURRENT.try_with(|current| current.borrow().as_ref().map(|it| it.membership.crew().clone())).ok().flatten()
}

/// Runs a `call` that every worker makes, so that its failure on one reaches the others.
pub fn together<T>(call: impl FnOnce(&Crew) -> Result<T>) -> Result<T> {
    let crew = crew();
    crew.share_failure(call(&crew))
}

fn unreachable_tracker(cause: io::Error) -> Error {
    Error::Group(format!("the tracker can't be reached: {cause}"))
}

pub fn print(message: &str) -> Result<()> {
    let sent = CURRENT.with_borrow(|current| current.as_ref().map(|it| it.tracker.send(PRINT, message)));
    sent.unwrap_or_else(|| {
        log::print(message);
        Ok(())
    })
    .map_err(unreachable_tracker)
}

/// Tells the tracker, and leaves the ring, so that the other workers' calls fail rather than wait.
pub fn signal_error(message: &str) -> Result<()> {
    CURRENT.with_borrow(|current| {
        let leaving = current.as_ref().filter(|it| it.membership.leave());
        leaving.map_or(Ok(()), |it| it.tracker.send(FAIL, message).map_err(unreachable_tracker))
    })
}

/// Runs `call`, unless this thread has joined no workers, and so has nothing to share.
pub fn collectively(call: impl FnOnce(&mut dyn Collective) -> Result<()>) -> Result<()> {
    CURRENT.with_borrow(|current| current.as_ref().map_or(Ok(()), |it| it.membership.call(call)))
}
