//! A file that gives each rank its host and processors: `rank 3=HOST slot=1:0-2`.

use std::collections::BTreeMap;
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use oxmpi_runtime::topology::Object;

use super::hostfile::Entry;
use super::hosts::{Node, Offer};
use super::{Demand, Hosts, number, range, read_lines};
use crate::about;

/// Processors, counted within a package or else the host. No range is all of them.
type Slots = (Option<usize>, Option<RangeInclusive<usize>>);

pub struct Rankfile {
    path: PathBuf,
    ranks: BTreeMap<usize, (usize, Vec<Slots>)>,
}

impl Rankfile {
    pub fn read(path: &Path, offers: &[Offer], hosts: &mut Hosts) -> io::Result<Self> {
        let (mut ranks, mut listed) = (BTreeMap::new(), Vec::new());
        for offer in offers {
            listed.extend(Some(offer.host).filter(|host| !listed.contains(host)));
        }
        read_lines(path, |line| {
            let line = line.to_lowercase();
            let words: Vec<_> = line.split([' ', '\t', '=']).filter(|word| !word.is_empty()).collect();
            let ["rank", rank, host, "slot" | "slots", slots @ ..] = &words[..] else {
                refuse!("it is not like \"rank 0=HOST slot=0-1\"");
            };
            let host = match host.strip_prefix("+n").map(number).transpose()?.map(|index| listed.get(index)) {
                Some(Some(&host)) => host,
                Some(None) => refuse!("{host} is beyond the job's {} hosts", listed.len()),
                None => hosts.index_of(&Entry::new(host)?.name)?,
            };
            if ranks.insert(number(rank)?, (host, read_slots(&slots.join(" "))?)).is_some() {
                refuse!("rank {rank} is there twice");
            }
            Ok(())
        })?;
        Ok(Self { path: path.into(), ranks })
    }

    pub fn hosts(&self) -> Vec<usize> {
        self.ranks.values().map(|(host, _)| *host).collect()
    }

    /// The places of a program whose ranks start at `first`.
    pub fn place(&self, first: usize, demand: &Demand, hosts: &Hosts) -> io::Result<Vec<(usize, Vec<usize>)>> {
        let end = demand.program.ranks.map_or(self.ranks.len(), |count| first + count as usize);
        let place = |rank| {
            let Some((host, slots)) = self.ranks.get(&rank) else { refuse!("it has no line for rank {rank}") };
            let cpus = slots.iter().map(|slots| cpus_of(slots, &hosts[*host], demand.policy.processor));
            Ok((*host, cpus.collect::<io::Result<Vec<_>>>().map_err(about(format_args!("rank {rank}")))?.concat()))
        };
        (first..end).map(place).collect::<io::Result<_>>().map_err(about(self.path.display()))
    }
}

/// `0-2,5`, `1:0-2,4`, `0:*;1:3`. A package holds until the next one, or a semicolon.
fn read_slots(text: &str) -> io::Result<Vec<Slots>> {
    let mut slots = Vec::new();
    for group in text.split(';') {
        let mut package = None;
        for mut item in group.split(',') {
            if let Some((index, rest)) = item.split_once(':') {
                (package, item) = (Some(number(index)?), rest);
            }
            slots.push((package, (item.trim() != "*").then(|| range(item)).transpose()?));
        }
    }
    Ok(slots)
}

fn cpus_of((package, range): &Slots, node: &Node, processor: Object) -> io::Result<Vec<usize>> {
    let (mut processors, name) = (node.objects(processor), &node.name);
    if let Some(index) = *package {
        let Some(package) = node.objects(Object::Package).into_iter().nth(index) else {
            refuse!("{name} has no package {index}");
        };
        processors.retain(|processor| package.contains(&processor[0]));
    }
    match range.clone().map_or(Some(&processors[..]), |range| processors.get(range)) {
        Some(chosen) => Ok(chosen.concat()),
        None => refuse!("its slots go beyond the {} that {name} has there", processors.len()),
    }
}
