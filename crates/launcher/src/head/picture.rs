//! The picture of a job, as text: what each group of like ranks waits for, and what follows from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use oxmpi_runtime::stall::{Difference, Item, Kind, Peer, Scope};

use super::job::Rank;
use crate::protocol::{Sighting, Who};

const MOST_GROUPS: usize = 64;
const LONGEST_LIST: usize = 12;

pub struct Picture<'a> {
    sightings: &'a BTreeMap<Who, Sighting>,
    /// What is known of the other ranks.
    unseen: Vec<(Who, &'static str)>,
    job_numbers: BTreeMap<u64, u32>,
    /// Who holds an unmatched message, by its scope, sender and tag.
    strays: BTreeMap<(u64, Option<Peer>, Option<i32>), Who>,
    /// Who holds or wants a lock, by its window and target.
    lockers: BTreeMap<(u64, Option<Peer>), Vec<Who>>,
    is_deadlock: bool,
}

/// Ranks are alike if their lines differ only in the peers, which stand between these two parts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    before: String,
    after: String,
    is_collective: bool,
}

impl<'a> Picture<'a> {
    pub fn new(
        everyone: impl Iterator<Item = (Who, &'a Rank)>,
        sightings: &'a BTreeMap<Who, Sighting>,
        is_deadlock: bool,
    ) -> Self {
        let state = |rank: &Rank| match (rank.alive, rank.active, rank.runs) {
            (false, ..) => "ended",
            (_, true, _) => "outside MPI, or in calls that do not wait",
            (_, _, 0) => "outside MPI, before MPI_Init",
            _ => "outside MPI, after MPI_Finalize",
        };
        let unseen = everyone.filter(|(who, _)| !sightings.contains_key(who)).map(|(who, it)| (who, state(it)));
        let job_numbers = sightings.iter().map(|(who, it)| (it.scene.job, who.job)).collect();
        let (mut strays, mut lockers) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for (&who, item) in sightings.iter().flat_map(|(who, it)| it.scene.items.iter().map(move |item| (who, item))) {
            match item.kind {
                Kind::Unmatched(_) => _ = strays.insert((item.scope.id, item.peer, item.tag), who),
                Kind::Lock => lockers.entry((item.scope.id, item.peer)).or_default().push(who),
                _ => {}
            }
        }
        Self { sightings, unseen: unseen.collect(), job_numbers, strays, lockers, is_deadlock }
    }

    fn who(&self, peer: Peer) -> Option<Who> {
        Some(Who { job: *self.job_numbers.get(&peer.job)?, rank: peer.rank })
    }

    /// What follows the word "rank".
    fn label(&self, peer: Peer) -> String {
        let name = self.who(peer).map_or(format!("{} of another job", peer.rank), number);
        peer.rank_in_scope
            .filter(|&rank| rank != peer.rank)
            .map_or(name.clone(), |rank| format!("{name} ({rank} there)"))
    }

    fn line(&self, item: &Item) -> Option<Line> {
        let (scope, bytes) = (&item.scope.name, item.bytes);
        let tag = item.tag.map_or("any tag".into(), |tag| format!("tag {tag}"));
        let (before, after) = match item.kind {
            Kind::Receive => {
                let holder = self.strays.get(&(item.scope.id, item.peer, item.tag));
                let hint = holder.map(|who| format!("; such a message went to {who}")).unwrap_or_default();
                ("waits for a message from ".into(), format!(" with {tag} on {scope}{hint}"))
            }
            Kind::Send => ("waits for ".into(), format!(" to receive {bytes} bytes with {tag} on {scope}")),
            Kind::Collective => ("waits for ".into(), format!(" in {} on {scope}", collective(item.tag))),
            Kind::Step => ("waits for ".into(), format!(" on {scope}")),
            Kind::Lock => ("holds or wants the lock of ".into(), format!(" on {scope}")),
            Kind::Unmatched(difference) => {
                let what = match difference? {
                    Difference::Tag => "tag",
                    Difference::Communicator => "communicator",
                    Difference::Source => "source",
                };
                (
                    format!("has {bytes} unmatched bytes from "),
                    format!(" with {tag} on {scope}: only the {what} differs"),
                )
            }
            Kind::Leftover => (
                format!("never took the {bytes} bytes that "),
                format!(" sent in {} on {scope}: they disagreed on that call", collective(item.tag)),
            ),
        };
        Some(Line { before, after, is_collective: matches!(item.kind, Kind::Collective | Kind::Step) })
    }

    /// Each member's peers on one line.
    fn peers(&self, line: &Line, members: &BTreeMap<Who, Vec<Vec<Peer>>>, index: usize) -> String {
        let mut peers: Vec<_> = members.values().flat_map(|lines| &lines[index]).copied().collect();
        let mut distinct = BTreeSet::from_iter(peers.iter().copied());
        let in_turn = !line.is_collective && distinct.len() > 1 && members.len() > 1 && peers.len() == members.len();
        // In a collective, those who have come only pass on the wait for those who have not.
        let is_outsider = |peer: &Peer| self.who(*peer).is_none_or(|who| !members.contains_key(&who));
        if line.is_collective && distinct.iter().any(is_outsider) {
            distinct.retain(is_outsider);
        }
        if !in_turn {
            peers = distinct.into_iter().collect();
        }
        let labels = list(peers.iter().map(|&peer| self.label(peer)).collect(), ", ");
        match peers.len() {
            0 if line.is_collective => "another rank".into(),
            0 => "any rank".into(),
            1 => format!("rank {labels}"),
            _ => format!("ranks {labels}{}", if in_turn { " respectively" } else { "" }),
        }
    }

    fn write_groups(&self, out: &mut Formatter) -> fmt::Result {
        let mut groups = BTreeMap::<(String, Vec<Line>, usize), BTreeMap<Who, Vec<Vec<Peer>>>>::new();
        for (&who, Sighting { calls, scene }) in self.sightings {
            let mut lines = BTreeMap::<_, Vec<_>>::new();
            for item in &scene.items {
                self.line(item)
                    .into_iter()
                    .for_each(|line| lines.entry((item.kind, line)).or_default().extend(item.peer));
            }
            let calls: BTreeSet<_> = calls.iter().map(|call| format!("in {call}")).collect();
            let (lines, peers) = lines.into_iter().map(|((_, line), peers)| (line, peers)).unzip();
            let heading = list(calls.into_iter().collect(), ", and ");
            groups.entry((heading, lines, scene.omitted)).or_default().insert(who, peers);
        }
        for &(who, state) in &self.unseen {
            groups.entry((state.into(), Vec::new(), 0)).or_default().insert(who, Vec::new());
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(_, members)| members.keys().next().copied());
        for ((heading, lines, omitted), members) in groups.iter().take(MOST_GROUPS) {
            writeln!(out, "  {}: {heading}", ranks(members.keys().copied()))?;
            for (index, line) in lines.iter().enumerate() {
                writeln!(out, "      {}{}{}", line.before, self.peers(line, members, index), line.after)?;
            }
            if *omitted > 0 {
                writeln!(out, "      and {omitted} more operations")?;
            }
        }
        let rest: BTreeSet<_> =
            groups.iter().skip(MOST_GROUPS).flat_map(|(_, members)| members.keys().copied()).collect();
        if rest.is_empty() { Ok(()) } else { writeln!(out, "  {}: not shown", ranks(rest)) }
    }

    fn write_disagreements(&self, out: &mut Formatter) -> fmt::Result {
        let mut meetings = BTreeMap::<(u64, i32), (&Scope, BTreeMap<&str, Vec<Who>>)>::new();
        for (&who, Sighting { calls, scene }) in self.sightings {
            let mut items = scene.items.iter().filter(|item| !matches!(item.kind, Kind::Unmatched(_) | Kind::Leftover));
            // With several operations under way, we cannot tell which has that name.
            if let ([call], Some(Item { kind: Kind::Collective, scope, tag: Some(tag), .. })) =
                (&calls[..], items.next())
                && items.all(|other| (other.kind, &other.scope, other.tag) == (Kind::Collective, scope, Some(*tag)))
                && !(call.name.starts_with("MPI_Wait") || call.name == "MPI")
            {
                let (_, names) = meetings.entry((scope.id, *tag)).or_insert((scope, BTreeMap::new()));
                names.entry(call.name.trim_end_matches("_c")).or_default().push(who);
            }
        }
        for ((_, tag), (scope, names)) in meetings {
            let call = format!("{} on {}", collective(Some(tag)), scope.name);
            if names.len() > 1 {
                let sides = names.into_iter().map(|(name, members)| format!("{name} on {}", ranks(members)));
                writeln!(out, "  The ranks disagree on {call}: {}.", list(sides.collect(), "; "))?;
            } else if self.is_deadlock && names.values().all(|members| members.len() == scope.size) {
                writeln!(out, "  All ranks are in {call}, so they disagree on its root or its size.")?;
            }
        }
        Ok(())
    }

    fn awaited_by(&self, who: Who) -> Vec<Who> {
        let Some(Sighting { calls, scene }) = self.sightings.get(&who) else { return Vec::new() };
        let is_locking = calls.iter().any(|call| call.name.starts_with("MPI_Win_lock"));
        let of_item = |item: &Item| match item.kind {
            Kind::Lock if is_locking => self.lockers[&(item.scope.id, item.peer)]
                .iter()
                .copied()
                .filter(|&it| it != who)
                .take(LONGEST_LIST)
                .collect(),
            Kind::Lock | Kind::Unmatched(_) | Kind::Leftover => Vec::new(),
            _ => Vec::from_iter(item.peer.and_then(|peer| self.who(peer))),
        };
        scene.items.iter().rev().flat_map(of_item).collect()
    }

    /// The first that a depth-first search meets, with its first rank repeated at the end.
    fn cycle(&self) -> Option<Vec<Who>> {
        let (mut seen, mut depths) = (BTreeSet::new(), BTreeMap::new());
        let (mut path, mut untried) = (Vec::new(), vec![Vec::from_iter(self.sightings.keys().rev().copied())]);
        loop {
            let Some(next) = untried.last_mut()?.pop() else {
                untried.pop();
                depths.remove(&path.pop()?);
                continue;
            };
            if let Some(&depth) = depths.get(&next) {
                return Some([&path[depth..], &[next]].concat());
            } else if seen.insert(next) {
                depths.insert(next, path.len());
                path.push(next);
                untried.push(self.awaited_by(next));
            }
        }
    }
}

impl Display for Picture<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !self.is_deadlock {
            writeln!(out, "mpirun: where the ranks are:")?;
        } else {
            writeln!(out, "mpirun: deadlock: every rank is blocked in MPI, and no message is on its way.")?;
            if let Some(cycle) = self.cycle() {
                writeln!(out, "  cycle: rank {}", list(cycle.into_iter().map(number).collect(), " -> "))?;
            }
        }
        self.write_groups(out)?;
        self.write_disagreements(out)
    }
}

fn collective(tag: Option<i32>) -> String {
    tag.map_or("a persistent collective".into(), |tag| format!("collective call {}", i64::from(tag) + 1))
}

fn number(who: Who) -> String {
    who.to_string().trim_start_matches("rank ").into()
}

/// A long one loses its middle.
fn list(mut words: Vec<String>, separator: &str) -> String {
    if words.len() > LONGEST_LIST {
        words.splice(LONGEST_LIST - 3..words.len() - 2, ["...".into()]);
    }
    words.join(separator)
}

/// "ranks 0-3, 7", of those in rising order.
fn ranks(members: impl IntoIterator<Item = Who>) -> String {
    let members = Vec::from_iter(members);
    let runs = members.chunk_by(|a, b| (a.job, a.rank + 1) == (b.job, b.rank)).map(|run| match run {
        [first, .., last] => format!("{}-{}", first.rank, number(*last)),
        _ => number(run[0]),
    });
    if let [only] = members[..] { only.to_string() } else { format!("ranks {}", list(runs.collect(), ", ")) }
}
