//! Works out from a successful call's arguments what data it moved, and between which ranks of `MPI_COMM_WORLD`.
//!
//! A message is counted once, by its sender or its origin. An argument that the call ignores is never read.

use rustc_hash::FxHashMap;

use crate::library::Class;
use crate::site::{Arguments, Role, Route, Site, Transfer};

#[derive(Clone, Copy)]
pub struct Message {
    pub bytes: u64,
    pub peer: Option<u32>,
    pub is_fetched: bool,
}

/// What is remembered about handles, until the program frees them.
#[derive(Default)]
pub struct Routes {
    /// For a communicator or window, the ranks that were used so far.
    ranks_in_world: FxHashMap<usize, FxHashMap<i64, Option<u32>>>,
    /// What each start of a persistent request moves.
    planned: FxHashMap<usize, Vec<Message>>,
    /// When each was freed. Another thread or a callback may do that to a handle that a call is still using.
    pub freed: FxHashMap<usize, u64>,
}

impl Routes {
    pub fn forget(&mut self, handle: usize, now: u64) {
        self.planned.remove(&handle);
        self.ranks_in_world.remove(&handle);
        self.freed.insert(handle, now);
    }

    pub fn each_message(&mut self, site: &Site, arguments: &Arguments, start: u64, mut take: impl FnMut(Message)) {
        match (&site.role, site.persistent) {
            (Role::Moves(transfer), None) => _ = self.follow(transfer, arguments, start, take),
            (Role::Moves(transfer), Some(request)) => {
                let mut plan = Vec::new();
                self.follow(transfer, arguments, start, |message| plan.push(message));
                self.planned.insert(arguments.handle(Class::Request, request, 0), plan);
            }
            (&Role::Start { count, requests }, _) => {
                for index in 0..count.map_or(1, |count| arguments.number(count, 0)) as usize {
                    let plan = self.planned.get(&arguments.handle(Class::Request, requests, index));
                    plan.into_iter().flatten().copied().for_each(&mut take);
                }
            }
            _ => {}
        }
    }

    /// It stops at a handle that has been freed since `start`.
    fn follow(
        &mut self,
        transfer: &Transfer,
        arguments: &Arguments,
        start: u64,
        mut take: impl FnMut(Message),
    ) -> Option<()> {
        let library = arguments.library;
        let live = |class, parameter, index| {
            let handle = arguments.handle(class, parameter, index);
            (handle != 0 && self.freed.get(&handle).is_none_or(|&time| time < start)).then_some(handle)
        };
        let in_place = transfer.in_place.as_ref().filter(|(buffer, _)| arguments.is_in_place(*buffer));
        let block = in_place.map_or(&transfer.block, |(_, block)| block);
        let bytes = |index| {
            let factors = [block.count, transfer.partitions].into_iter().flatten();
            match factors.fold(1, |product, factor| arguments.number(factor, index).saturating_mul(product)) {
                // Nothing needs no datatype.
                ..=0 => Some(0),
                count => {
                    Some(library.type_size(live(Class::Datatype, block.datatype, index)?).saturating_mul(count as u64))
                }
            }
        };
        let mut peer = |class, handle, rank| {
            let known = self.ranks_in_world.entry(handle).or_default();
            *known.entry(rank).or_insert_with(|| library.rank_in_world(class, handle, rank as i32))
        };
        match transfer.route {
            // MPI_PROC_NULL is negative. So is MPI_ROOT, whose group has no block of its own.
            Route::Peer { rank, .. } | Route::Own { root: Some(rank), .. } if arguments.number(rank, 0) < 0 => {}
            Route::Peer { rank, class, handle, is_fetched } => {
                let peer = peer(class, live(class, handle, 0)?, arguments.number(rank, 0));
                take(Message { bytes: bytes(0)?, peer, is_fetched });
            }
            Route::All(comm) => {
                let comm = live(Class::Comm, comm, 0)?;
                for rank in 0..library.size(Class::Comm, comm) {
                    if let bytes @ 1.. = bytes(rank)? {
                        take(Message { bytes, peer: peer(Class::Comm, comm, rank as i64), is_fetched: false });
                    }
                }
            }
            Route::Own { comm, .. } => {
                let is_listed = block.count.is_some_and(|count| count.array);
                let index = if is_listed { library.rank(live(Class::Comm, comm, 0)?) } else { 0 };
                take(Message { bytes: bytes(index)?, peer: None, is_fetched: false });
            }
            Route::File => take(Message { bytes: bytes(0)?, peer: None, is_fetched: false }),
        }
        Some(())
    }
}
