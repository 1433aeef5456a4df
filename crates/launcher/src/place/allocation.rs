//! The hosts that a batch scheduler has given us.

use std::{env, io};

use super::hostfile::{self, Entry};
use super::{check_size, number, range};
use crate::about;

pub fn in_slurm() -> bool {
    env::var_os("SLURM_JOB_ID").is_some() && env::var_os("SLURM_JOB_NODELIST").is_some()
}

pub fn read() -> io::Result<Option<Vec<Entry>>> {
    if in_slurm() {
        let names = env::var("SLURM_JOB_NODELIST").unwrap_or_default();
        let counts =
            env::var("SLURM_TASKS_PER_NODE").or_else(|_| env::var("SLURM_JOB_CPUS_PER_NODE")).unwrap_or_default();
        return slurm(&names, &counts)
            .map(Some)
            .map_err(about(format_args!("Slurm's hosts {names} with tasks {counts}")));
    }
    let Some(file) = env::var_os("PBS_NODEFILE") else { return Ok(None) };
    Ok(Some(hostfile::read(file.as_ref())?.into_iter().map(|it| Entry { slots: it.slots.or(Some(1)), ..it }).collect()))
}

/// `counts` is like `4(x2),3`. A host that it does not reach, as inside a smaller step, has one slot.
fn slurm(names: &str, counts: &str) -> io::Result<Vec<Entry>> {
    let mut slots = Vec::new();
    for item in counts.split(',') {
        let (count, times) = item.trim_end_matches(')').split_once("(x").unwrap_or((item, "1"));
        check_size(number(times)?)?;
        slots.extend(std::iter::repeat_n(number(count)?, number(times)?));
    }
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        letter == ',' && depth == 0
    };
    let names = names.split(is_separator).map(expand).collect::<io::Result<Vec<_>>>()?.concat();
    let slots = slots.into_iter().chain(std::iter::repeat(1));
    names.iter().zip(slots).map(|(name, slots)| Ok(Entry { slots: Some(slots), ..Entry::new(name)? })).collect()
}

/// The names in a pattern like `rack[1-2]n[08-10,15]`.
fn expand(pattern: &str) -> io::Result<Vec<String>> {
    let Some((prefix, rest)) = pattern.split_once('[') else { return Ok(vec![pattern.into()]) };
    let Some((ranges, rest)) = rest.split_once(']') else { refuse!("a bracket is not closed") };
    let (mut names, endings) = (Vec::new(), expand(rest)?);
    for item in ranges.split(',') {
        let width = item.find('-').unwrap_or(item.len());
        for index in range(item)? {
            names.extend(endings.iter().map(|ending| format!("{prefix}{index:0width$}{ending}")));
            check_size(names.len())?;
        }
    }
    Ok(names)
}

#[test]
fn slurm_lists_expand() {
    let entries = slurm("a,r[1-2]n[09-10],b[7,9]-ib", "4(x2),3,1(x3),8").unwrap();
    let words: Vec<_> = entries.iter().map(|entry| format!("{}:{}", entry.name, entry.slots.unwrap())).collect();
    assert_eq!(words.join(" "), "a:4 r1n09:4 r1n10:3 r2n09:1 r2n10:1 b7-ib:1 b9-ib:8");
    assert!(slurm("n[1-", "1").is_err() && slurm("n[1-60000]x[1-60000]", "1").is_err());
}
