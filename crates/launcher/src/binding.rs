//! Which processors each rank may run on.

use std::collections::BTreeMap;
use std::io;

use oxmpi_runtime::hardware::Level;
use rustix::thread::CpuSet;

/// The sets that the ranks take in turn; none if they are not to be bound.
///
/// Unasked, only a job that exactly fills its processors is bound. A smaller one may have threads or neighbours.
pub fn plan(policy: Option<&str>, ranks: usize, cpus: &[usize]) -> io::Result<Vec<CpuSet>> {
    let object = policy.map(|policy| policy.split(':').next().unwrap_or_default().to_lowercase());
    let level = match object.as_deref() {
        None if ranks == cpus.len() => Level::Thread,
        None | Some("none") => return Ok(Vec::new()),
        Some("hwthread") => Level::Thread,
        Some("core") => Level::Core,
        Some("socket" | "package") => Level::Package,
        Some(other) => {
            return Err(io::Error::other(format!("cannot bind to {other:?}: use none, hwthread, core or package")));
        }
    };
    let mut objects: BTreeMap<usize, CpuSet> = BTreeMap::new();
    for &cpu in cpus {
        let object =
            level.object_of(cpu).map_err(|cause| io::Error::other(format!("cannot read the topology: {cause}")))?;
        objects.entry(object).or_default().set(cpu);
    }
    Ok(objects.into_values().collect())
}
