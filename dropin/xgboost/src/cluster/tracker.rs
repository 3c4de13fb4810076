//! The tracker: it ranks the workers, tells each where the next is, and then waits for them to finish.

use std::io::ErrorKind;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ferroboost::collective::accept_until;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::{ensure, lock};
use ferroboost::{Error, Result};
use ferroboost_dropin::handles;

use super::communicator::{check_backend, host_name, seconds};
use super::messages::{FINISH, JOIN, Line, PRINT, WELCOME};
use crate::config::Config;
use crate::log;

/// How often a tracker that waits for workers looks whether it has been freed.
const GLANCE: Duration = Duration::from_millis(50);
/// How long a connection may take to join, before it is taken for a stranger's.
const JOINING_PATIENCE: Duration = Duration::from_secs(5);
/// How long freeing waits for workers that are about to finish.
const GRACE: Duration = Duration::from_secs(10);

pub struct Tracker {
    listener: TcpListener,
    workers: usize,
    sorts_by_task: bool,
    /// How long the workers may take to join.
    patience: Option<Duration>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_started: bool,
    is_freed: bool,
    /// Once all have joined.
    connections: Vec<TcpStream>,
    finished: usize,
    failure: Option<String>,
    /// Whether a call has returned the failure.
    is_reported: bool,
}

struct Worker {
    line: Line,
    address: SocketAddr,
    task: String,
}

impl handles::Kind for Tracker {
    const TAG: [u8; 8] = *b"XGBTRACK";
    const NOUN: &str = "tracker";
}

impl Tracker {
    pub fn new(config: &Config) -> Result<Self> {
        check_backend(config.required("dmlc_communicator", Config::text)?)?;
        let workers = config.required("n_workers", Config::integer)?;
        ensure!((1..=i32::MAX.into()).contains(&workers), Argument, "`n_workers` is {workers}; it must be at least 1");
        let host = config.text("host")?.filter(|host| !host.is_empty()).map_or_else(host_name, String::from);
        let port = config.integer("port")?.unwrap_or(0);
        let unbound = |cause: &dyn ToString| {
            Error::Group(format!("Failed to bind socket to {host}, port {port}: {}", cause.to_string()))
        };
        let addresses = (host.as_str(), u16::try_from(port).map_err(|it| unbound(&it))?).to_socket_addrs();
        let mut addresses = Vec::from_iter(addresses.map_err(|it| unbound(&it))?);
        // Of a name's addresses, other machines can reach only these.
        addresses.sort_by_key(|address| (address.ip().is_loopback(), address.is_ipv6()));
        Ok(Self {
            listener: TcpListener::bind(&addresses[..]).map_err(|it| unbound(&it))?,
            workers: workers as usize,
            sorts_by_task: config.integer("sortby")? == Some(1),
            patience: config.integer("timeout")?.and_then(seconds),
            state: Mutex::default(),
            changed: Condvar::new(),
        })
    }

    pub fn worker_arguments(&self) -> Result<Value<'static>> {
        let address = self.listener.local_addr().map_err(|cause| Error::Group(cause.to_string()))?;
        let port = Value::Integer(address.port().into());
        Ok(Value::object([("dmlc_tracker_uri", Value::text_of(address.ip())), ("dmlc_tracker_port", port)]))
    }

    pub fn run(self: &Arc<Self>) -> Result<()> {
        ensure!(!std::mem::replace(&mut lock(&self.state).is_started, true), State, "Tracker is already running.");
        self.in_background(|tracker| tracker.introduce());
        Ok(())
    }

    fn in_background(self: &Arc<Self>, job: impl FnOnce(&Arc<Self>) -> Result<()> + Send + 'static) {
        let tracker = Arc::clone(self);
        let thread = std::thread::Builder::new().spawn(move || job(&tracker).map_err(|cause| tracker.fail(cause)));
        if let Err(cause) = thread {
            self.fail(cause);
        }
    }

    fn fail(&self, cause: impl ToString) {
        lock(&self.state).failure.get_or_insert(cause.to_string());
        self.changed.notify_all();
    }

    fn introduce(self: &Arc<Self>) -> Result<()> {
        let mut workers = self.gather()?;
        workers.sort_by_key(|worker| ((!self.sorts_by_task).then_some(worker.address.ip()), worker.task.clone()));
        let connections = workers.iter().map(|worker| worker.line.stream().try_clone()).collect::<std::io::Result<_>>();
        lock(&self.state).connections = connections.map_err(|cause| Error::Group(cause.to_string()))?;
        for (rank, worker) in workers.iter().enumerate() {
            let welcome = format!("{rank} {} {}", self.workers, workers[(rank + 1) % self.workers].address);
            worker.line.send(WELCOME, &welcome).map_err(|cause| gone(rank, cause))?;
        }
        for (rank, worker) in workers.into_iter().enumerate() {
            self.in_background(move |tracker| tracker.attend(rank, worker.line));
        }
        Ok(())
    }

    fn gather(&self) -> Result<Vec<Worker>> {
        let (start, mut workers) = (Instant::now(), Vec::new());
        while workers.len() < self.workers {
            let is_over = lock(&self.state).is_freed || self.patience.is_some_and(|it| start.elapsed() > it);
            ensure!(
                !is_over,
                Group,
                "Failed to accept all {} workers: {} joined in time.",
                self.workers,
                workers.len()
            );
            match accept_until(&self.listener, Instant::now() + GLANCE) {
                Ok(stream) => workers.extend(Worker::greeted(stream)),
                Err(cause) if cause.kind() == ErrorKind::TimedOut => {}
                Err(cause) => return Err(Error::Group(format!("Failed to accept a worker: {cause}"))),
            }
        }
        Ok(workers)
    }

    fn attend(&self, rank: usize, mut line: Line) -> Result<()> {
        loop {
            let (word, text) = line.receive().map_err(|cause| gone(rank, cause))?;
            match word.as_str() {
                PRINT => log::print(text.trim_end()),
                FINISH => break,
                _ => return Err(Error::Group(format!("worker {rank} failed: {text}"))),
            }
        }
        lock(&self.state).finished += 1;
        self.changed.notify_all();
        Ok(())
    }

    /// Waits until every worker has finished, or one has failed.
    pub fn wait(&self, patience: Option<Duration>) -> Result<()> {
        let is_running =
            |state: &mut State| state.is_started && state.failure.is_none() && state.finished < self.workers;
        let waited = self.changed.wait_timeout_while(lock(&self.state), patience.unwrap_or(Duration::MAX), is_running);
        let (mut state, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        ensure!(!outcome.timed_out(), Group, "Timeout waiting for the tracker.");
        let is_news = state.failure.is_some() && !std::mem::replace(&mut state.is_reported, true);
        state.failure.clone().filter(|_| is_news).map_or(Ok(()), |cause| Err(Error::Group(cause)))
    }

    /// Ends its threads. It is an error if the workers had not all finished.
    pub fn stop(&self) -> Result<()> {
        lock(&self.state).is_freed = true;
        let outcome = self.wait(Some(GRACE));
        // One that is closed already needs no more.
        lock(&self.state).connections.drain(..).for_each(|stream| _ = stream.shutdown(Shutdown::Both));
        outcome
    }
}

impl Worker {
    /// `None` for a stranger.
    fn greeted(stream: TcpStream) -> Option<Self> {
        let mut line = Line::new(stream);
        line.stream().set_read_timeout(Some(JOINING_PATIENCE)).ok()?;
        let (_, text) = line.receive().ok().filter(|(word, _)| word == JOIN)?;
        let (address, task) = text.split_once(' ')?;
        line.stream().set_read_timeout(None).ok()?;
        Some(Self { line, address: address.parse().ok()?, task: task.into() })
    }
}

fn gone(rank: usize, cause: std::io::Error) -> Error {
    Error::Group(format!("worker {rank} left without finishing: {cause}"))
}
