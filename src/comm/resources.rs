//! Splitting a communicator by the hardware that its processes are confined to.

use oxmpi_runtime::hardware::{self, Level};

use super::Comm;
use crate::consts::*;
use crate::error::Result;
use crate::info::Info;
use crate::object::Obj;
use crate::session::ProcessSet;
use crate::{rte, sys};

const TYPE_KEY: &str = "mpi_hw_resource_type";
const PREFIX: &str = "hwloc://";

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Job,
    Host,
    Part(Level),
    Process,
}

struct Resource {
    scope: Scope,
    /// hwloc's name for it, then the others that programs use.
    names: &'static [&'static str],
    split_types: &'static [i32],
}

const fn part(level: Level, names: &'static [&'static str], split_types: &'static [i32]) -> Resource {
    Resource { scope: Scope::Part(level), names, split_types }
}

/// From the largest to the smallest.
const RESOURCES: [Resource; 10] = [
    Resource {
        scope: Scope::Job,
        names: &["cluster", "cu"],
        split_types: &[OMPI_COMM_TYPE_CLUSTER, OMPI_COMM_TYPE_CU],
    },
    Resource {
        scope: Scope::Host,
        names: &["Machine", "mpi_shared_memory", "host", "node", "board"],
        split_types: &[MPI_COMM_TYPE_SHARED, OMPI_COMM_TYPE_HOST, OMPI_COMM_TYPE_BOARD],
    },
    part(Level::Package, &["Package", "socket"], &[OMPI_COMM_TYPE_SOCKET]),
    part(Level::Numa, &["NUMANode", "numa"], &[OMPI_COMM_TYPE_NUMA]),
    part(Level::Cache(3), &["L3Cache"], &[OMPI_COMM_TYPE_L3CACHE]),
    part(Level::Cache(2), &["L2Cache"], &[OMPI_COMM_TYPE_L2CACHE]),
    part(Level::Cache(1), &["L1Cache"], &[OMPI_COMM_TYPE_L1CACHE]),
    part(Level::Core, &["Core"], &[OMPI_COMM_TYPE_CORE]),
    part(Level::Thread, &["PU", "hwthread"], &[OMPI_COMM_TYPE_HWTHREAD]),
    Resource { scope: Scope::Process, names: &[], split_types: &[] },
];

/// Stands for no one instance of a resource.
const NOWHERE: u64 = 0;

impl Resource {
    fn is_hardware(&self) -> bool {
        matches!(self.scope, Scope::Host | Scope::Part(_))
    }

    fn url(&self) -> String {
        format!("{PREFIX}{}", self.names[0])
    }

    /// A job-wide name for the instance that holds this process. `None` if the host has no such resource.
    fn instance(&self) -> Option<u64> {
        let object = match self.scope {
            Scope::Job => return Some(1),
            Scope::Host => 0,
            Scope::Process => rte::job().me.index(),
            Scope::Part(level) => {
                let mut objects = hardware::allowed_cpus().ok()?.into_iter().map(|cpu| level.object_of(cpu).ok());
                let first = objects.next()??;
                if objects.any(|object| object != Some(first)) {
                    return Some(NOWHERE);
                }
                first
            }
        };
        // Jobs share no memory with each other.
        let job = rte::job();
        Some(sys::digest((job.id, job.placement.host_of(job.me), object)) | 1)
    }
}

/// For each resource of this host, whether this process is confined to one instance of it.
pub fn describe() -> Info {
    let info = Info::default();
    for resource in RESOURCES.iter().filter(|resource| resource.is_hardware()) {
        resource.instance().inspect(|&instance| info.set(resource.url(), (instance != NOWHERE).to_string()));
    }
    info
}

/// Which resources a split of that type looks at.
fn wanted(split_type: i32, info: Option<&Info>) -> Result<[bool; RESOURCES.len()]> {
    let hint = |key| Some(String::from_utf8_lossy(&info?.get(key)?).trim().to_lowercase());
    let (name, set) = (hint(TYPE_KEY), hint("mpi_pset_name"));
    let guided = matches!(split_type, MPI_COMM_TYPE_HW_GUIDED | MPI_COMM_TYPE_RESOURCE_GUIDED);
    let named = RESOURCES.iter().any(|resource| resource.split_types.contains(&split_type));
    let known = named || guided || matches!(split_type, MPI_UNDEFINED | MPI_COMM_TYPE_HW_UNGUIDED);
    ensure!(known, MPI_ERR_ARG, "split_type = {split_type}: there is no such type");
    Ok(RESOURCES.map(|resource| match (split_type, &name, &set) {
        (MPI_COMM_TYPE_HW_UNGUIDED, ..) => resource.is_hardware(),
        (_, Some(name), _) if guided => {
            resource.names.iter().any(|known| known.eq_ignore_ascii_case(name.strip_prefix(PREFIX).unwrap_or(name)))
        }
        (MPI_COMM_TYPE_RESOURCE_GUIDED, _, Some(set)) => match ProcessSet::named(set.as_bytes()) {
            Ok(ProcessSet::World) => resource.scope == Scope::Job,
            Ok(ProcessSet::Own) => resource.scope == Scope::Process,
            Err(_) => false,
        },
        _ => resource.split_types.contains(&split_type),
    }))
}

#[derive(Clone, Copy)]
struct Answer {
    key: i64,
    instances: [u64; RESOURCES.len()],
}

/// `MPI_Comm_split_type`. An unguided split notes in `info` which resource it chose.
pub fn split(comm: &Comm, split_type: i32, key: i32, info: Option<&Info>) -> Result<Option<Obj<Comm>>> {
    let wanted = wanted(split_type, info)?;
    let instances = std::array::from_fn(|at| wanted[at].then(|| RESOURCES[at].instance()).flatten().unwrap_or(NOWHERE));
    let survey = comm.survey(Answer { key: key.into(), instances })?;
    let unguided = split_type == MPI_COMM_TYPE_HW_UNGUIDED;
    let divides = |at: usize| survey.ours.iter().chain(&survey.theirs).any(|it| it.instances[at] != instances[at]);
    let chosen = (0..RESOURCES.len()).find(|&at| if unguided { wanted[at] && divides(at) } else { wanted[at] });
    let Some(at) = chosen.filter(|&at| instances[at] != NOWHERE) else { return Ok(None) };
    Ok(survey.select(|answer| (answer.instances[at] == instances[at]).then_some(answer.key as i32)).inspect(|child| {
        child.accept_hints(info);
        if unguided {
            info.into_iter().chain([&child.hints]).for_each(|info| info.set(TYPE_KEY, RESOURCES[at].url()));
        }
    }))
}
