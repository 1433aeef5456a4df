//! Where each rank goes: its host, its number and its processors.
//!
//! Each program is placed in turn, in three steps. *Mapping* deals its ranks to hosts, and within a host to objects
//! such as packages. *Binding* gives each the least used processors of its object. *Ranking* numbers them.

mod allocation;
mod binding;
mod hostfile;
mod hosts;
mod mapping;
mod policy;
mod rankfile;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::path::Path;

use oxmpi_runtime::settings;

pub use self::allocation::in_slurm;
use self::binding::Load;
pub use self::binding::describe as describe_binding;
use self::hosts::Offer;
pub use self::hosts::{Hosts, LOCAL, this_host};
use self::policy::Policy;
use self::rankfile::Rankfile;
use crate::about;
use crate::options::Program;
use crate::protocol::Seat;

pub const MOST_RANKS: u32 = 1 << 16;
const MOST_ON_A_HOST: usize = 4096;

/// A program, with all that its options say of places read and checked.
pub struct Demand {
    pub program: Program,
    policy: Policy,
    offers: Vec<Offer>,
    rankfile: Option<Rankfile>,
}

impl Demand {
    /// A program that gives no policy takes the first program's.
    pub fn of_each(programs: Vec<Program>, hosts: &mut Hosts) -> io::Result<Vec<Self>> {
        let whole_job = Program::for_whole_job(&programs);
        let read = |program: Program| {
            let policy = Policy::new(&program, &whole_job)?;
            let mut offers = hosts.offers_for(&program)?;
            offers.retain(|offer| !(policy.not_here && offer.host == LOCAL));
            let rankfile = policy.rankfile.as_ref().map(|file| Rankfile::read(file, &offers, hosts)).transpose()?;
            Ok(Self { program, policy, offers, rankfile })
        };
        programs.into_iter().map(read).collect()
    }

    /// Those whose topology is needed before it can be placed.
    pub fn hosts_to_survey(&self, hosts: &Hosts) -> Vec<usize> {
        let is_needed = |offer: &&Offer| self.policy.needs_topology() || hosts.slots(offer).is_none();
        let offered = || self.offers.iter().filter(is_needed).map(|offer| offer.host).collect();
        self.rankfile.as_ref().map_or_else(offered, Rankfile::hosts)
    }

    pub fn leaves_binding_open(&self) -> bool {
        self.policy.bind_to.is_none() && self.rankfile.is_none()
    }
}

/// Each rank's host and seat, in order. `busy` has the host of every rank that is running already.
pub fn ranks(demands: &[Demand], hosts: &Hosts, busy: impl Iterator<Item = usize>) -> io::Result<Vec<(usize, Seat)>> {
    let (mut places, mut loads) = (Vec::new(), vec![Load::default(); hosts.len()]);
    busy.for_each(|host| loads[host].ranks += 1);
    for (program, demand) in (0..).zip(demands) {
        let placed = match &demand.rankfile {
            Some(file) => file.place(places.len(), demand, hosts)?,
            None => mapping::place(demand, hosts, &mut loads)?,
        };
        let numbered = (places.len() as u32..).zip(placed);
        places.extend(numbered.map(|(rank, (host, cpus))| (host, Seat { rank, program, cpus })));
    }
    check_size(places.len())?;
    if let Some(host) = loads.iter().position(|load| load.ranks > MOST_ON_A_HOST) {
        refuse!("{} would get {} ranks, and a host may have {MOST_ON_A_HOST}", hosts[host].name, loads[host].ranks);
    }
    if places.is_empty() {
        refuse!("the job would have no ranks");
    }
    Ok(places)
}

fn check_size(size: usize) -> io::Result<()> {
    if size > MOST_RANKS as usize {
        refuse!("{size} ranks were asked for, and a job may have {MOST_RANKS}");
    }
    Ok(())
}

pub fn describe_map(parts: &BTreeMap<usize, Vec<Seat>>, hosts: &Hosts) -> String {
    let mut text = "========================   JOB MAP   ========================\n".to_owned();
    for (&host, seats) in parts {
        let _ = writeln!(text, "Data for node: {}\tNum procs: {}", hosts[host].name, seats.len());
        for Seat { rank, program, cpus } in seats {
            let binding =
                if cpus.is_empty() { String::new() } else { format!(" {}", describe_binding(cpus, &hosts[host])) };
            let _ = writeln!(text, "\tApp: {program} Process rank: {rank}{binding}");
        }
    }
    text + "=============================================================\n"
}

/// Gives `read` each line of a user's file that is not blank, without its comment and the spaces around `=`.
fn read_lines<T>(file: &Path, mut read: impl FnMut(&str) -> io::Result<T>) -> io::Result<Vec<T>> {
    let text = settings::read_text(file).map_err(about(file.display()))?;
    let mut items = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default().split('=').map(str::trim).collect::<Vec<_>>().join("=");
        if !line.is_empty() {
            items.push(read(&line).map_err(about(format_args!("{}, line {number}", file.display())))?);
        }
    }
    if items.is_empty() {
        refuse!("{}: it names no host", file.display());
    }
    Ok(items)
}

fn number(text: &str) -> io::Result<usize> {
    let number = text.trim().parse::<u32>().map(|number| number as usize);
    number.map_err(|_| io::Error::other(format!("{text:?} is not a whole number")))
}

/// The ends of `3` or `3-5`.
fn range(text: &str) -> io::Result<std::ops::RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = number(first)?..=number(last)?;
    if range.is_empty() || range.end() - range.start() > MOST_RANKS as usize {
        refuse!("the range {text} is backwards or too long");
    }
    Ok(range)
}
