//! Works out from a successful call's arguments what data it moved, and between which ranks of `MPI_COMM_WORLD`.
//!
//! A message is counted once, by its sender or its origin. An argument that the call ignores is never read.

use rustc_hash::FxHashMap;

use crate::library::Class;
use crate::site::{Arguments, Parameter, Role, Route, Site, Transfer};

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
}

impl Routes {
    pub fn forget(&mut self, class: Class, handle: usize) {
        match class {
            Class::Request => drop(self.planned.remove(&handle)),
            _ => drop(self.ranks_in_world.remove(&handle)),
        }
    }

    pub fn each_message(&mut self, site: &Site, arguments: &Arguments, mut take: impl FnMut(Message)) {
        match (&site.role, site.persistent) {
            (Role::Moves(transfer), None) => self.follow(transfer, arguments, take),
            (Role::Moves(transfer), Some(request)) => {
                let mut plan = Vec::new();
                self.follow(transfer, arguments, |message| plan.push(message));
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

    fn follow(&mut self, transfer: &Transfer, arguments: &Arguments, mut take: impl FnMut(Message)) {
        let library = arguments.library;
        let in_place = transfer.in_place.as_ref().filter(|(buffer, _)| arguments.is_in_place(*buffer));
        let block = in_place.map_or(&transfer.block, |(_, block)| block);
        let bytes = |index| {
            let factors = [block.count, transfer.partitions].into_iter().flatten();
            match factors.fold(1, |product, factor| arguments.number(factor, index).saturating_mul(product)) {
                // Nothing needs no datatype.
                ..=0 => 0,
                count => library
                    .type_size(arguments.handle(Class::Datatype, block.datatype, index))
                    .saturating_mul(count as u64),
            }
        };
        let mut peer = |class, handle, rank| {
            let known = self.ranks_in_world.entry(handle).or_default();
            *known.entry(rank).or_insert_with(|| library.rank_in_world(class, handle, rank as i32))
        };
        let mut between = |class, rank: Parameter, handle, is_fetched| {
            // MPI_PROC_NULL is negative.
            if let rank @ 0.. = arguments.number(rank, 0) {
                take(Message {
                    bytes: bytes(0),
                    peer: peer(class, arguments.handle(class, handle, 0), rank),
                    is_fetched,
                });
            }
        };
        match transfer.route {
            Route::To(rank, comm) => between(Class::Comm, rank, comm, false),
            Route::Put(rank, win) => between(Class::Win, rank, win, false),
            Route::Get(rank, win) => between(Class::Win, rank, win, true),
            Route::All(comm) => {
                let comm = arguments.handle(Class::Comm, comm, 0);
                let blocks = (0..library.size(Class::Comm, comm)).map(|rank| (rank, bytes(rank)));
                for (rank, bytes) in blocks.filter(|&(_, bytes)| bytes > 0) {
                    take(Message { bytes, peer: peer(Class::Comm, comm, rank as i64), is_fetched: false });
                }
            }
            // The root's group in an intercommunicator has no block of its own.
            Route::Own { root: Some(root), .. } if arguments.number(root, 0) < 0 => {}
            Route::Own { comm, .. } => {
                let is_listed = block.count.is_some_and(|count| count.array);
                let index = if is_listed { library.rank(arguments.handle(Class::Comm, comm, 0)) } else { 0 };
                take(Message { bytes: bytes(index), peer: None, is_fetched: false });
            }
            Route::File => take(Message { bytes: bytes(0), peer: None, is_fetched: false }),
        }
    }
}
