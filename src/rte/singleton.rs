//! The component for a program started by itself: a job of one rank.

use std::sync::OnceLock;
use std::{env, io};

use oxmpi_runtime::messages::{Answer, Request};

use super::nursery::Nursery;
use super::{Job, Placement, Runtime};
use crate::error::Result;
use crate::mca::Component;
use crate::proc::Proc;

pub const COMPONENT: Component<(), Job> = Component { names: &["singleton"], priority: 0, query: |()| true, open };

/// Where other launchers put the number of ranks.
const FOREIGN_SIZES: [&str; 6] = [
    "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "MPI_LOCALNRANKS",
    "MV2_COMM_WORLD_SIZE",
    "PALS_LOCAL_SIZE",
    "SLURM_STEP_NUM_TASKS",
];

const ADVICE: &str = "use mpirun, srun --mpi=pmix or --mpi=pmi2, or a launcher that gives PMIx or PMI_FD";

fn open((): &()) -> Result<Job> {
    // Running on as many jobs of one rank would give wrong results without a word.
    for name in FOREIGN_SIZES {
        let size = env::var(name).ok().and_then(|size| size.parse().ok()).unwrap_or(1_u32);
        ensure!(size <= 1, MPI_ERR_OTHER, "another launcher started this job ({name}={size}); {ADVICE}");
    }
    ensure!(env::var_os("PMI_PORT").is_none(), MPI_ERR_OTHER, "another launcher started this job (PMI_PORT); {ADVICE}");
    let node_memory = oxmpi_runtime::node_memory::create()
        .map_err(|cause| error!(MPI_ERR_NO_MEM, "cannot create shared memory: {cause}"))?;
    Ok(Job {
        id: oxmpi_runtime::random().map_err(|cause| error!(MPI_ERR_OTHER, "cannot get a random number: {cause}"))?,
        me: Proc(0),
        size: 1,
        placement: Placement::new(vec![0], Proc(0)),
        program: 0,
        processors: 1,
        universe: oxmpi_runtime::hardware::allowed_cpus().map_or(1, |cpus| cpus.len()),
        parent: None,
        node_memory,
        runtime: Box::new(Alone::default()),
    })
}

#[derive(Default)]
struct Alone {
    card: OnceLock<Vec<u8>>,
    nursery: Nursery,
}

impl Runtime for Alone {
    fn set_active(&self, active: bool) {
        self.nursery.set_active(active);
    }

    fn leave(&self) {
        self.nursery.leave();
    }

    fn abort(&self, code: i32) {
        self.nursery.abort(code);
    }

    fn publish_card(&self, card: &[u8]) -> io::Result<()> {
        self.card.get_or_init(|| card.into());
        Ok(())
    }

    fn ask(&self, request: Request) -> io::Result<Answer> {
        if let Request::Card(_) = request { Ok(Ok(self.card.wait().clone())) } else { self.nursery.ask(request) }
    }
}
