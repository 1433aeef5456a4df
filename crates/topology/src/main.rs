//! Writes this host's [`Topology`] on standard output, for `mpirun`.

use std::io::{self, Write};
use std::iter::successors;

use hwloc2::{ObjectType, TopologyObject};
use oxmpi_runtime::hardware;
use oxmpi_runtime::topology::{Thread, Topology};

fn main() -> io::Result<()> {
    let machine = hwloc2::Topology::new().ok_or_else(|| io::Error::other("hwloc cannot describe this host"))?;
    let (is_real, allowed) = (machine.support().cpu().set_current_process(), hardware::allowed_cpus()?);
    let threads = machine.objects_at_depth(machine.depth() - 1).into_iter().map(describe);
    let threads = threads.filter(|thread| !is_real || allowed.contains(&thread.cpu)).collect();
    io::stdout().write_all(&postcard::to_stdvec(&Topology { threads, is_real }).map_err(io::Error::other)?)
}

/// A core stands in for a cache that hwloc does not know of.
fn describe(thread: &TopologyObject) -> Thread {
    let above = |kind| {
        let mut ancestors = successors(Some(thread), |object| object.parent());
        ancestors.find(|object| object.object_type() == kind).map(TopologyObject::logical_index)
    };
    let core = above(ObjectType::Core).unwrap_or(thread.logical_index());
    let [l1, l2, l3] =
        [ObjectType::L1Cache, ObjectType::L2Cache, ObjectType::L3Cache].map(|it| above(it).unwrap_or(core));
    // Memory nodes are beside the tree, not in it.
    let numa = thread.nodeset().map_or(0, |nodes| nodes.first() as u32);
    let package = above(ObjectType::Package).unwrap_or(0);
    Thread { cpu: thread.os_index() as usize, within: [thread.logical_index(), core, l1, l2, l3, numa, package, 0] }
}
