//! Which processors of its host a rank may run on.

use std::collections::{BTreeMap, HashMap};
use std::io;

use oxmpi_runtime::topology::Object;

use super::hosts::Node;
use super::policy::Policy;

/// What has been put on a host so far.
#[derive(Clone, Default)]
pub struct Load {
    pub ranks: usize,
    /// For each processor, the ranks that are bound to it.
    bound: HashMap<usize, usize>,
}

pub struct Binder<'a> {
    host: &'a str,
    /// The objects that ranks are mapped to, and those that they are bound to: none if they are not.
    homes: Vec<Vec<usize>>,
    targets: Vec<Vec<usize>>,
    each: usize,
}

impl<'a> Binder<'a> {
    /// The host will have so many `ranks`.
    pub fn new(policy: &Policy, node: &'a Node, ranks: usize) -> Self {
        let yields = policy.binding_is_implied && ranks > node.objects(policy.processor).len();
        let kind = policy.bind_to.filter(|&kind| kind != Object::Host && !yields);
        let each = policy.processors.filter(|_| kind <= Some(Object::Core)).unwrap_or(1);
        let targets = kind.map_or(Vec::new(), |kind| node.objects(kind));
        Self { host: &node.name, homes: node.objects(policy.object), targets, each }
    }

    /// Takes the least used targets that overlap the rank's `home`.
    pub fn bind(&self, home: usize, load: &mut Load) -> io::Result<Vec<usize>> {
        load.ranks += 1;
        if self.targets.is_empty() {
            return Ok(Vec::new());
        }
        let home = &self.homes[home];
        let mut near: Vec<_> =
            self.targets.iter().filter(|it| home.contains(&it[0]) || it.contains(&home[0])).collect();
        if near.len() < self.each {
            refuse!("a rank is to have {} processors, and its place on {} has {}", self.each, self.host, near.len());
        }
        near.sort_by_key(|target| load.bound.get(&target[0]).copied());
        let cpus: Vec<_> = near[..self.each].iter().copied().flatten().copied().collect();
        cpus.iter().for_each(|&cpu| *load.bound.entry(cpu).or_default() += 1);
        Ok(cpus)
    }
}

/// Like `bound to package[0][core:2-3]`, in hwloc's logical numbers. It names threads if they are not whole cores.
pub fn describe(cpus: &[usize], node: &Node) -> String {
    let Some(topology) = node.topology.as_ref().filter(|_| !cpus.is_empty()) else { return "is not bound".into() };
    let is_split = |core: &Vec<usize>| core.iter().any(|cpu| cpus.contains(cpu) != cpus.contains(&core[0]));
    let is_by_thread = topology.objects(Object::Core).iter().any(is_split);
    let (kind, name) = if is_by_thread { (Object::Thread, "hwt") } else { (Object::Core, "core") };
    let mut packages = BTreeMap::<_, Vec<_>>::new();
    for thread in topology.threads.iter().filter(|thread| cpus.contains(&thread.cpu)) {
        packages.entry(thread.within[Object::Package as usize]).or_default().push(thread.within[kind as usize]);
    }
    let run = |run: &[u32]| match (run[0], run[run.len() - 1]) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    let list = |numbers: &[u32]| numbers.chunk_by(|a, b| *b <= a + 1).map(run).collect::<Vec<_>>().join(",");
    let parts = packages.iter().map(|(package, numbers)| format!(" package[{package}][{name}:{}]", list(numbers)));
    format!("bound to{}", parts.collect::<String>())
}
