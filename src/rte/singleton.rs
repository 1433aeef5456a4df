//! The component for a program started by itself: a job of one rank.

use std::env;

use super::{Job, Placement, Runtime};
use crate::error::Result;
use crate::mca::Component;
use crate::proc::Proc;

pub const COMPONENT: Component<(), Job> = Component { names: &["singleton"], priority: 0, query: |()| true, open };

/// Where other launchers put the number of ranks.
const FOREIGN_SIZES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

fn open((): &()) -> Result<Job> {
    // Running on as many jobs of one rank would give wrong results without a word.
    for name in FOREIGN_SIZES {
        let size = env::var(name).ok().and_then(|size| size.parse().ok()).unwrap_or(1_u32);
        ensure!(size <= 1, MPI_ERR_OTHER, "another launcher started this job ({name}={size}); use oxmpi's mpirun");
    }
    let node_memory = oxmpi_runtime::node_memory::create()
        .map_err(|cause| error!(MPI_ERR_NO_MEM, "cannot create shared memory: {cause}"))?;
    let (id, placement) = (std::process::id().into(), Placement::new(vec![0], Proc(0)));
    Ok(Job { id, me: Proc(0), size: 1, placement, program: 0, processors: 1, node_memory, runtime: Box::new(Alone) })
}

struct Alone;

impl Runtime for Alone {
    fn set_active(&self, _: bool) {}

    fn abort(&self, _: i32) {}
}
