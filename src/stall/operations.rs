//! What this rank waits for, in the program's terms: the engine's queues, named by the live objects.

use std::collections::BTreeMap;

use oxmpi_runtime::stall::{Difference, Item, Kind, Peer, Scope};

use crate::coll::{Channel, Team};
use crate::comm::Comm;
use crate::consts::{MPI_ANY_SOURCE, MPI_COMM_SELF, MPI_COMM_WORLD};
use crate::engine::{self, Envelope, Pending};
use crate::io::File;
use crate::object::Obj;
use crate::proc::{Name, Proc};
use crate::rma::Win;
use crate::sys;

const MOST_OPERATIONS: usize = 8;
const MOST_UNMATCHED: usize = 4;

/// An object that has a team.
enum Owner {
    Comm(Obj<Comm>),
    /// Stands in for a window or a file that is being made from it.
    Parent(Obj<Comm>),
    Win(Obj<Win>),
    File(Obj<File>),
}

impl Owner {
    /// By their contexts.
    fn all() -> BTreeMap<u64, Self> {
        let predefined = [&MPI_COMM_WORLD, &MPI_COMM_SELF].into_iter().filter_map(|comm| comm.get());
        let others = Obj::live().into_iter().map(Self::Win).chain(Obj::live().into_iter().map(Self::File));
        let all = predefined.chain(Obj::live()).map(Self::Comm).chain(others);
        let mut owners: BTreeMap<_, _> = all.map(|owner| (owner.team().context.get().0, owner)).collect();
        let parent = |owner: &Self| match owner {
            Self::Comm(comm) => Some((comm.latest_child()?.0, Self::Parent(comm.clone()))),
            _ => None,
        };
        for (context, parent) in Vec::from_iter(owners.values().filter_map(parent)) {
            owners.entry(context).or_insert(parent);
        }
        owners
    }

    fn team(&self) -> &Team {
        match self {
            Self::Comm(comm) | Self::Parent(comm) => &comm.team,
            Self::Win(win) => &win.team,
            Self::File(file) => file.team(),
        }
    }

    fn scope(&self) -> Scope {
        let team = self.team();
        let size = team.group.size() + team.remote().map_or(0, |remote| remote.size());
        let (noun, name) = match self {
            Self::Comm(comm) | Self::Parent(comm) => {
                ("communicator", String::from_utf8_lossy(&comm.name.borrow()).into_owned())
            }
            Self::Win(win) => ("window", String::from_utf8_lossy(&win.name.borrow()).into_owned()),
            Self::File(file) => ("file", file.path().to_string_lossy().into_owned()),
        };
        let name = match self {
            _ if name.is_empty() => format!("an unnamed {noun} of {size}"),
            Self::Comm(comm) | Self::Parent(comm) if comm.is_predefined() => name.escape_debug().to_string(),
            _ => format!("{noun} {name:?}"),
        };
        // Disjoint groups may share a context.
        let first = team.group.proc(0).name().min(team.peers.proc(0).name());
        Scope { id: sys::digest((team.context.get().0, first)), name, size }
    }
}

/// An operation, before its names are looked up.
struct Entry<'a> {
    kind: Kind,
    owner: Option<&'a Owner>,
    peer: Option<Proc>,
    tag: i32,
    bytes: usize,
}

impl<'a> Entry<'a> {
    /// `kind` is what it would be as the program's own message.
    fn new(owners: &'a BTreeMap<u64, Owner>, kind: Kind, envelope: Envelope, to: Option<Proc>, bytes: usize) -> Self {
        let (context, channel) = Channel::split(envelope.context);
        let owner = owners.get(&context.0);
        let kind = match (owner, channel) {
            (Some(Owner::Comm(_)), Channel::User | Channel::Partitioned) => kind,
            (Some(Owner::Parent(_)), _) => Kind::Step,
            (Some(_), Channel::Collective | Channel::OwnSide | Channel::Inner | Channel::Outer) => Kind::Collective,
            _ => Kind::Step,
        };
        let peer = to.or_else(|| owner?.team().sender(channel, envelope.source.try_into().ok()?));
        Self { kind, owner, peer, tag: envelope.tag, bytes }
    }

    fn item(&self) -> Item {
        let unknown = || Scope { id: 0, name: "a communicator of the library's own".into(), size: 0 };
        let peer = self.peer.map(|proc| {
            let (Name { job, rank }, there) = (proc.name(), self.owner.and_then(|it| it.team().peers.rank_of(proc)));
            Peer { job, rank, rank_in_scope: there.map(|rank| rank as u32) }
        });
        let (scope, tag) = (self.owner.map_or_else(unknown, Owner::scope), (self.tag >= 0).then_some(self.tag));
        Item { kind: self.kind, scope, peer, tag, bytes: self.bytes }
    }
}

/// Also returns how many operations it left out.
pub fn list() -> (Vec<Item>, usize) {
    let owners = Owner::all();
    let entry = |it: &Pending| {
        Entry::new(&owners, if it.to.is_some() { Kind::Send } else { Kind::Receive }, it.envelope, it.to, it.bytes)
    };
    // The services of windows and files always listen.
    let mut pending = engine::pending();
    pending.retain(|it| it.to.is_some() || it.envelope.source != MPI_ANY_SOURCE || entry(it).kind != Kind::Step);
    let mut entries = Vec::new();
    for owner in owners.values().filter(|owner| !matches!(owner, Owner::Parent(_))) {
        let about = |kind, peer, tag| Entry { kind, owner: Some(owner), peer: Some(peer), tag, bytes: 0 };
        let team = owner.team();
        entries.extend(team.awaited_at_board().map(|peer| about(Kind::Collective, peer, team.latest_tag())));
        if let Owner::Win(win) = owner {
            entries.extend(win.locked_ranks().map(|rank| about(Kind::Lock, team.group.proc(rank), -1)));
        }
    }
    // Only the calls that wait for any of several requests do not show which.
    if pending.iter().any(|it| it.is_awaited) || entries.iter().any(|it| it.kind == Kind::Collective) {
        pending.retain(|it| it.is_awaited);
    }
    entries.extend(pending.iter().map(entry));
    entries.sort_by_key(|entry| entry.kind);
    let omitted = entries.drain(entries.len().min(MOST_OPERATIONS)..).count();

    let patterns = pending.iter().filter(|it| entry(it).kind == Kind::Receive).map(|it| it.envelope);
    entries.extend(unmatched(&owners, &patterns.take(MOST_OPERATIONS).collect::<Vec<_>>()));
    (entries.iter().map(Entry::item).collect(), omitted)
}

/// The messages that best explain why nothing matches `patterns`.
fn unmatched<'a>(owners: &'a BTreeMap<u64, Owner>, patterns: &[Envelope]) -> Vec<Entry<'a>> {
    let mut best = Vec::new();
    engine::for_each_unmatched(|envelope, bytes| {
        let mut entry = Entry::new(owners, Kind::Unmatched(None), envelope, None, bytes);
        let (Some(owner), Some(sender)) = (entry.owner, entry.peer) else { return };
        let difference = |&pattern: &Envelope| {
            let wanted = Entry::new(owners, Kind::Receive, pattern, None, 0).peer;
            match (
                pattern.context == envelope.context,
                wanted.is_none_or(|it| it == sender),
                pattern.tag < 0 || pattern.tag == envelope.tag,
            ) {
                (true, true, false) => Some(Difference::Tag),
                (false, true, true) => Some(Difference::Communicator),
                (true, false, true) => Some(Difference::Source),
                _ => None,
            }
        };
        entry.kind = match entry.kind {
            Kind::Unmatched(_) => Kind::Unmatched(patterns.iter().filter_map(difference).min()),
            Kind::Collective if (0..owner.team().latest_tag()).contains(&envelope.tag) => Kind::Leftover,
            _ => return,
        };
        best.push(entry);
        best.sort_by_key(|entry| (entry.kind == Kind::Unmatched(None), entry.kind));
        best.truncate(MOST_UNMATCHED);
    });
    best
}
