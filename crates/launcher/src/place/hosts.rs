//! Every host that has been named, and which of them a program may use.

use std::collections::HashMap;
use std::net::IpAddr;
use std::ops::{Deref, DerefMut};
use std::{env, io};

use oxmpi_runtime::launch_parameters::{HOSTFILE, SLOTS};
use oxmpi_runtime::topology::{Object, Topology};

use super::hostfile::{self, Entry};
use super::{allocation, number, policy};
use crate::about;
use crate::options::Program;

/// The index of the host that we run on.
pub const LOCAL: usize = 0;

pub struct Node {
    pub name: String,
    pub topology: Option<Topology>,
    /// Whether it has been asked for its topology.
    pub is_asked: bool,
}

/// One mention of a host in a list.
#[derive(Clone, Copy)]
pub struct Offer {
    pub host: usize,
    /// `None` for as many as its hardware has.
    pub slots: Option<usize>,
    pub max_slots: Option<usize>,
}

pub struct Hosts {
    nodes: Vec<Node>,
    by_name: HashMap<String, usize>,
    /// What a program that names no hosts may use.
    pool: Vec<Offer>,
    /// Whether a scheduler gave the pool, so that no other host may be used.
    is_allocated: bool,
    /// The slots of a host that is given none: a number, or one for each such object.
    default_slots: Result<usize, Object>,
}

pub fn this_host() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

impl Hosts {
    pub fn new(whole_job: &Program) -> io::Result<Self> {
        let default_slots = match SLOTS.value() {
            Some(text) => match number(&text) {
                Ok(slots) => Ok(slots),
                Err(_) => Err(policy::object(text.trim_end_matches('s')).map_err(about(SLOTS.name))?),
            },
            None => Err(if whole_job.use_hwthread_cpus { Object::Thread } else { Object::Core }),
        };
        let (nodes, allocation) =
            (vec![Node { name: this_host(), topology: None, is_asked: false }], allocation::read()?);
        let (by_name, pool) = Default::default();
        let mut hosts = Self { nodes, by_name, pool, is_allocated: false, default_slots };
        let default_file = HOSTFILE.value().filter(|file| file != "none");
        if let Some(entries) = allocation {
            hosts.pool = hosts.offers(&entries)?;
            hosts.is_allocated = true;
        } else if let (None, Some(file)) = (&whole_job.hostfile, default_file) {
            hosts.pool = hosts.offers(&hostfile::read(file.as_ref())?)?;
        }
        hosts.pool = hosts.offers_for(whole_job)?;
        if hosts.pool.is_empty() {
            // Unlike the set of processors, this heeds a CPU quota.
            let slots = SLOTS.value().is_none().then(std::thread::available_parallelism).transpose()?;
            hosts.pool.push(Offer { host: LOCAL, slots: slots.map(Into::into), max_slots: None });
        }
        Ok(hosts)
    }

    /// No name is looked up: that can be slow, and a name that is not known for ours just costs an agent.
    pub fn index_of(&mut self, name: &str) -> io::Result<usize> {
        let (key, ours) = (name.to_lowercase(), self.nodes[LOCAL].name.to_lowercase());
        let is_local = match key.parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || if_addrs::get_if_addrs()?.iter().any(|it| it.ip() == address),
            Err(_) => {
                key == "localhost" || is_same(&key, &ours) || env::var("SLURMD_NODENAME").is_ok_and(|it| it == name)
            }
        };
        if let Some(index) = is_local.then_some(LOCAL).or(self.by_name.get(&key).copied()) {
            return Ok(index);
        }
        if self.is_allocated {
            let known = self.nodes.iter().position(|node| is_same(&node.name.to_lowercase(), &key));
            return known.ok_or_else(|| io::Error::other(format!("the host {name} is not in this job's allocation")));
        }
        self.by_name.insert(key, self.nodes.len());
        self.nodes.push(Node { name: name.into(), topology: None, is_asked: false });
        Ok(self.nodes.len() - 1)
    }

    /// A host that is mentioned several times gets one slot for each mention that gives none.
    fn offers(&mut self, entries: &[Entry]) -> io::Result<Vec<Offer>> {
        let offer = |it: &Entry| Ok(Offer { host: self.index_of(&it.name)?, slots: it.slots, max_slots: it.max_slots });
        let mut offers = entries.iter().map(offer).collect::<io::Result<Vec<_>>>()?;
        let mut mentions = vec![0; self.nodes.len()];
        offers.iter().for_each(|offer| mentions[offer.host] += 1);
        offers
            .iter_mut()
            .filter(|offer| mentions[offer.host] > 1)
            .for_each(|offer| offer.slots = offer.slots.or(Some(1)));
        Ok(offers)
    }

    /// A list picks from the one before it (the pool, the hostfile, `--host`), and keeps its slots if it gives none.
    pub fn offers_for(&mut self, program: &Program) -> io::Result<Vec<Offer>> {
        let mut offers = self.pool.clone();
        if let Some(file) = &program.hostfile {
            let wider = if self.is_allocated { &offers[..] } else { &[] };
            offers = pick(self.offers(&hostfile::read(file)?)?, wider, None);
        }
        if !program.host.is_empty() {
            offers = pick(self.offers(&hostfile::read_list(&program.host.join(","))?)?, &offers, Some(1));
        }
        Ok(offers)
    }

    /// Adds to the pool the hosts that `program` names.
    pub fn add(&mut self, program: &Program) -> io::Result<()> {
        if program.hostfile.is_some() || !program.host.is_empty() {
            let mut offers = self.offers_for(program)?;
            offers.retain(|offer| self.pool.iter().all(|known| known.host != offer.host));
            self.pool.extend(offers);
        }
        Ok(())
    }

    /// `None` until the host's topology is known, if it depends on that.
    pub fn slots(&self, offer: &Offer) -> Option<usize> {
        let counted = |object| Some(self.nodes[offer.host].topology.as_ref()?.objects(object).len());
        offer.slots.or_else(|| self.default_slots.map_or_else(counted, Some))
    }

    pub fn universe(&self) -> usize {
        self.pool.iter().map(|offer| self.slots(offer).unwrap_or(1)).sum::<usize>().min(i32::MAX as usize)
    }
}

fn pick(offers: Vec<Offer>, wider: &[Offer], otherwise: Option<usize>) -> Vec<Offer> {
    let complete = |offer: Offer| {
        let known: Vec<_> = wider.iter().filter(|it| it.host == offer.host && offer.slots.is_none()).copied().collect();
        if known.is_empty() { vec![Offer { slots: offer.slots.or(otherwise), ..offer }] } else { known }
    };
    offers.into_iter().flat_map(complete).collect()
}

/// Whether they are equal, or one is the other without its domain.
fn is_same(a: &str, b: &str) -> bool {
    a == b || a.split('.').next() == Some(b) || b.split('.').next() == Some(a)
}

impl Deref for Hosts {
    type Target = [Node];

    fn deref(&self) -> &[Node] {
        &self.nodes
    }
}

impl DerefMut for Hosts {
    fn deref_mut(&mut self) -> &mut [Node] {
        &mut self.nodes
    }
}

impl Node {
    pub fn objects(&self, kind: Object) -> Vec<Vec<usize>> {
        self.topology.as_ref().map_or(Vec::new(), |topology| topology.objects(kind))
    }
}
