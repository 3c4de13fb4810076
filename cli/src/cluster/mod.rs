//! Running as one of the processes that `mpirun` starts.

#[cfg(feature = "mpi")]
mod mpi;

use std::process::ExitCode;

use ferroboost::collective::Group;
use ferroboost::{Error, Result};

#[cfg(feature = "mpi")]
pub use self::mpi::run;

/// The variables in which Open MPI's launcher, and those of MPICH's family, give the number of ranks.
const SIZE_VARIABLES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

/// What a launcher that started several processes has told this one.
pub struct Launch {
    size: usize,
    /// The variable that gave the size.
    variable: &'static str,
}

impl Launch {
    pub fn find() -> Option<Self> {
        let launch = |variable| Some(Self { size: std::env::var(variable).ok()?.parse().ok()?, variable });
        // Without PMIx, Slurm's tasks may well be independent jobs.
        let of_slurm = std::env::var_os("PMIX_RANK").map(|_| "SLURM_STEP_NUM_TASKS");
        SIZE_VARIABLES.into_iter().chain(of_slurm).find_map(launch).filter(|launch| launch.size > 1)
    }

    /// Each rank would otherwise do all the work, and all would write the same files.
    pub fn refuse(&self, obstacle: &str, remedy: &str) -> ExitCode {
        let Self { size, variable } = self;
        crate::exit_code(Err(Error::Unsupported(format!(
            "this is one of {size} MPI ranks, but {obstacle}; {remedy}, or unset {variable} to let each rank work alone"
        ))))
    }
}

/// The processes that train together, of which there may be only this one.
#[derive(Default)]
pub struct Cluster {
    pub group: Group,
    /// What `threads=0` stands for here, where other ranks may have the same cores.
    pub threads: usize,
}

impl Cluster {
    /// Whether this is the rank that prints, and writes the files.
    pub fn leads(&self) -> bool {
        self.group.rank() == 0
    }

    /// Runs `job` on the leader, and fails on every rank if it fails.
    pub fn on_leader(&self, job: impl FnOnce() -> Result<()>) -> Result<()> {
        self.group.agree(if self.leads() { job() } else { Ok(()) })
    }
}

#[cfg(not(feature = "mpi"))]
pub fn run(launch: &Launch, _: impl FnOnce(&Cluster) -> Result<()>) -> ExitCode {
    launch.refuse("the command was built without MPI", "build it with `--features mpi`")
}
