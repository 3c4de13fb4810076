//! A group over MPI.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use ferroboost::collective::Group;
use ferroboost::{Error, Result};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};

use super::{Cluster, Launch};
use crate::output::{mute, note};

/// What Rust's programs exit with after a panic.
const PANICKED: i32 = 101;

/// Runs `job` on every rank. If it fails on any, the first rank says why and all fail.
pub fn run(launch: &Launch, job: impl FnOnce(&Cluster) -> Result<()>) -> ExitCode {
    // Only this thread calls MPI.
    let (universe, threading) = mpi::initialize_with_threading(Threading::Funneled).expect("MPI is started only here");
    let world = universe.world();
    if world.rank() > 0 {
        mute();
    }
    // The other ranks would wait for ever on one that unwinds into MPI's orderly end.
    let outcome = catch_unwind(AssertUnwindSafe(|| first_cause(run_together(launch, threading, job))));
    let code = crate::exit_code(outcome.unwrap_or_else(|_| world.abort(PANICKED)));
    // The launcher kills the rest once a rank has failed, so none may leave before the first has spoken.
    world.barrier();
    code
}

fn run_together(launch: &Launch, threading: Threading, job: impl FnOnce(&Cluster) -> Result<()>) -> Result<()> {
    if threading < Threading::Funneled {
        return Err(Error::Unsupported("this MPI does not allow threads: it lacks MPI_THREAD_FUNNELED".into()));
    }
    let (group, Launch { size, variable }) = (all_ranks()?, launch);
    let found = group.size();
    if found != *size {
        let advice = "start the command with the mpirun of the MPI that it was built on";
        return Err(Error::Argument(format!("{variable} is {size}, but MPI has {found} ranks; {advice}")));
    }
    let cluster = Cluster { threads: share_of_cores(&group)?, group };
    note(format_args!("running on {size} MPI ranks"));
    cluster.group.agree(job(&cluster))
}

/// The error of the first rank that has one of its own. The others only quote it, and without its file and line.
fn first_cause(outcome: Result<()>) -> Result<()> {
    let own = outcome.err().map(|cause| (matches!(cause, Error::Group(_)), cause.to_string()));
    // The job's group is closed by its failure.
    let causes = all_ranks()?.gather(&own)?.into_iter().enumerate().filter_map(|(rank, cause)| Some((rank, cause?)));
    match causes.min_by_key(|&(_, (is_quoted, _))| is_quoted) {
        None => Ok(()),
        Some((0, (_, message))) => Err(Error::Group(message)),
        Some((rank, (_, message))) => Err(Error::Group(format!("worker {rank} failed: {message}"))),
    }
}

fn all_ranks() -> Result<Group> {
    let (world, mut own) = (SimpleCommunicator::world(), Vec::new());
    let (rank, size) = (world.rank(), world.size());
    let sum = move |words: &mut [i64]| {
        words.clone_into(&mut own);
        SimpleCommunicator::world().all_reduce_into(&own[..], words, SystemOperation::sum());
        Ok(())
    };
    let pass_on = move |sent: &[i64], received: &mut [i64]| {
        let world = SimpleCommunicator::world();
        let [next, before] = [1, size - 1].map(|ahead| world.process_at_rank((rank + ahead) % size));
        send_receive_into(sent, &next, received, &before);
        Ok(())
    };
    Group::with_neighbours(rank as usize, size as usize, sum, pass_on)
}

/// The cores that this rank may use, divided among the ranks that may use the same ones.
fn share_of_cores(group: &Group) -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let allowed = status.lines().find(|line| line.starts_with("Cpus_allowed:")).map(str::to_owned);
    let place = (mpi::environment::processor_name().ok(), allowed);
    let sharers = group.gather(&place)?.iter().filter(|&other| *other == place).count();
    Ok((std::thread::available_parallelism().map_or(1, usize::from) / sharers).max(1))
}
