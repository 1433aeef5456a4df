//! Reads a rank's request to spawn as if it were a command line.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use oxmpi_runtime::messages::Spawn;

use super::Head;
use super::launching::Wish;
use crate::options::Program;
use crate::place::Demand;
use crate::protocol::Who;

impl Head {
    pub(super) fn wish_to_spawn(
        &mut self,
        who: Who,
        spawns: Vec<Spawn>,
        port: String,
        folder: OsString,
    ) -> io::Result<Wish> {
        let mut programs = Vec::new();
        for spawn in spawns {
            let (program, added) = read(spawn, Path::new(&folder))?;
            self.hosts.add(&added)?;
            programs.push(program);
        }
        Ok(Wish { demands: Demand::of_each(programs, &mut self.hosts)?, folder, parent: Some((who, port)) })
    }
}

/// The second result names the hosts to add.
fn read(Spawn { command, arguments, count, info }: Spawn, folder: &Path) -> io::Result<(Program, Program)> {
    let (mut program, mut added) = (Program::default(), Program::default());
    program.command = [command].into_iter().chain(arguments).collect();
    let mut count = count.try_into().unwrap_or(u32::MAX);
    for (key, value) in info {
        match key.replace('_', "-").as_str() {
            "wdir" => program.wdir = Some(value.into()),
            "path" => program.path = Some(value.into()),
            "host" => program.host.push(value),
            "hostfile" | "machinefile" => program.hostfile = Some(folder.join(value)),
            "add-host" => added.host.push(value),
            "add-hostfile" => added.hostfile = Some(folder.join(value)),
            "env" => program.exports.extend(value.lines().map(OsString::from)),
            "map-by" => program.map_by = Some(value),
            "rank-by" => program.rank_by = Some(value),
            "bind-to" => program.bind_to = Some(value),
            "soft" => count = most_allowed(&value, count)?,
            _ => {}
        }
    }
    program.ranks = Some(count);
    Ok((program, added))
}

/// The largest number up to `limit` in a list of `a`, `a:b` and `a:b:step`. Slots never limit a job.
fn most_allowed(list: &str, limit: u32) -> io::Result<u32> {
    let mut most = -1;
    for triplet in list.split(',') {
        let numbers: Result<Vec<_>, _> = triplet.split(':').map(|it| it.trim().parse::<i32>().map(i64::from)).collect();
        let (first, last, step) = match numbers.as_deref() {
            Ok(&[only]) => (only, only, 1),
            Ok(&[first, last]) => (first, last, 1),
            Ok(&[first, last, step]) if step != 0 => (first, last, step),
            _ => refuse!("soft = {list:?}: each item must be a, a:b or a:b:step"),
        };
        let (low, high) = if step > 0 { (first, last) } else { (last, first) };
        let top = high.min(limit.into());
        most = most.max(Some(top - (top - first).rem_euclid(step)).filter(|&it| it >= low).unwrap_or(-1));
    }
    most.try_into().map_err(|_| io::Error::other(format!("soft = {list:?} allows no number up to {limit}")))
}

#[test]
fn soft_takes_the_most_that_its_list_allows() {
    let cases = [("2:10:2,7", 7, Some(7)), ("2:10:2", 7, Some(6)), ("10:1:-3", 6, Some(4)), ("0:3", 9, Some(3))];
    for (list, limit, most) in cases.into_iter().chain([("5:9", 4, None), ("x", 4, None), ("1:2:0", 4, None)]) {
        assert_eq!(most_allowed(list, limit).ok(), most, "{list}");
    }
}
