//! A board: shared memory through which a team on one host runs collectives with no messages.
//!
//! ```text
//! | departed | standing of each member | cells of each member | ring of each member |
//! ```
//!
//! All members count the same rounds. In a round, a member may *post*: it fills a cell (one cache
//! line: the round's number and up to 48 bytes) and perhaps part of its ring, and any member may
//! read that. Each member says when it has finished a round; memory is reused once all have.

use std::cell::{Cell, OnceCell, UnsafeCell};
use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::call::Call;
use super::messages;
use super::queue::{Place, Queue};
use super::span::Span;
use crate::consts::MPI_UINT64_T;
use crate::engine::{self, until};
use crate::group::Group;
use crate::mca::params;
use crate::object::Obj;
use crate::op::{Builtin, Op, Reducer};
use crate::proc::Proc;
use crate::rte;
use crate::sys::lock::Guarded;
use crate::sys::mapping::Shareable;
use crate::transport::sm::{Region, node};

/// How many rounds a member may be ahead of the slowest.
const DEPTH: usize = 128;
const RING: usize = 256 << 10;
/// The longest post. Three must fit in the ring wherever its head is.
pub const LONGEST_POST: usize = RING / 4;
const INLINE: usize = 48;
/// Apart by two lines, since processors fetch lines in pairs.
const SPACING: usize = 128;
/// Further teams use messages, which bounds a process's memory and mappings.
const MOST_BOARDS: usize = 64;

static BOARDS: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));

#[repr(C, align(64))]
struct Notice {
    round: AtomicU64,
    /// The poster's byte count for the whole call, above 16 bits that hold its ring line plus one, or zero.
    about: AtomicU64,
    inline: UnsafeCell<[u8; INLINE]>,
}

// SAFETY: it is atomics, and bytes that are reached by raw pointers.
unsafe impl Shareable for Notice {}

#[repr(C)]
struct Standing {
    finished: AtomicU64,
    /// Whose post it last had to wait for, or [`ROOM`]. Only that event wakes it, or each arrival would wake everyone.
    awaits: AtomicU64,
}

const ROOM: u64 = u64::MAX;

// SAFETY: it is atomics.
unsafe impl Shareable for Standing {}

pub struct Board {
    region: Region,
    group: Obj<Group>,
    pub rank: usize,
    pub size: usize,
    round: Cell<u64>,
    /// A round that all members are known to have finished.
    all_finished: Cell<u64>,
    /// How many bytes of our ring we have ever used, and that count at the start of each recent round.
    head: Cell<usize>,
    heads: [Cell<usize>; DEPTH],
}

#[derive(Clone, Copy)]
pub struct Round(u64);

/// Room for a post, to be filled and passed to [`Board::post`].
pub struct Draft {
    pub span: Span,
    round: Round,
    place: u64,
}

impl Board {
    fn bytes(members: usize) -> usize {
        Self::ring_offset(members, members)
    }

    #[inline(always)]
    fn ring_offset(members: usize, member: usize) -> usize {
        (SPACING * (1 + members) + members * DEPTH * size_of::<Notice>()).next_multiple_of(4096) + member * RING
    }

    #[inline(always)]
    fn standing(&self, member: usize) -> &Standing {
        self.region.get(SPACING * (1 + member))
    }

    #[inline(always)]
    fn notice(&self, member: usize, round: Round) -> &Notice {
        self.region.get(SPACING * (1 + self.size) + (member * DEPTH + round.0 as usize % DEPTH) * size_of::<Notice>())
    }

    #[inline(always)]
    fn span(&self, member: usize, round: Round, place: u64, len: usize) -> Span {
        let start = match (place as usize).checked_sub(1) {
            None => self.notice(member, round).inline.get().cast(),
            Some(line) => self.region.at(Self::ring_offset(self.size, member) + line * 64),
        };
        // SAFETY: poster and reader agree on the length, and nobody reuses it until the round is finished.
        unsafe { Span::new(start, len) }
    }

    #[inline(always)]
    pub fn next_round(&self) -> Round {
        self.round.update(|round| round + 1);
        self.heads[self.round.get() as usize % DEPTH].set(self.head.get());
        Round(self.round.get())
    }

    /// Waits for room for `len` bytes in the latest round.
    #[inline(always)]
    pub async fn draft(&self, round: Round, len: usize) -> Draft {
        debug_assert!(len <= LONGEST_POST && round.0 == self.round.get());
        let (mut start, room) = (self.head.get(), if len <= INLINE { 0 } else { len.next_multiple_of(64) });
        if start % RING + room > RING {
            start = start.next_multiple_of(RING);
        }
        let is_free = || {
            let oldest = self.all_finished.get() + 1;
            round.0 - oldest < DEPTH as u64 && start + room - self.heads[oldest as usize % DEPTH].get() <= RING
        };
        if !is_free() {
            self.wait(ROOM, || (self.survey(), is_free()).1).await;
        }
        self.head.set(start + room);
        let place = if room == 0 { 0 } else { (start % RING / 64 + 1) as u64 };
        Draft { span: self.span(self.rank, round, place, len), round, place }
    }

    fn survey(&self) {
        self.all_finished
            .set((0..self.size).map(|member| self.standing(member).finished.load(Acquire)).min().unwrap_or(0));
    }

    #[inline(always)]
    pub fn post(&self, draft: Draft, total: usize) {
        let notice = self.notice(self.rank, draft.round);
        notice.about.store((total as u64) << 16 | draft.place, Relaxed);
        notice.round.store(draft.round.0, Release);
        self.wake(self.rank as u64);
    }

    /// Waits for a member's post, and returns its byte count for the whole call.
    #[inline(always)]
    pub async fn posted(&self, member: usize, round: Round) -> usize {
        let notice = self.notice(member, round);
        let is_there = || notice.round.load(Acquire) == round.0;
        if engine::soon(|| is_there().then_some(())).is_none() {
            self.wait(member as u64, is_there).await;
        }
        (notice.about.load(Relaxed) >> 16) as usize
    }

    /// The first `len` bytes of a post that [`Self::posted`] has seen.
    #[inline(always)]
    pub fn read(&self, member: usize, round: Round, len: usize) -> Span {
        self.span(member, round, self.notice(member, round).about.load(Relaxed) & 0xffff, len)
    }

    /// We will read no more of this round or an earlier one.
    #[inline(always)]
    pub fn finish(&self, round: Round) {
        self.standing(self.rank).finished.store(round.0, Release);
        self.wake(ROOM);
    }

    #[inline(always)]
    fn wake(&self, event: u64) {
        let waits = |&member: &usize| self.standing(member).awaits.load(Relaxed) == event;
        node::get().wake(self.others().filter(waits).map(|member| self.group.proc(member)));
    }

    async fn wait(&self, event: u64, condition: impl FnMut() -> bool) {
        self.standing(self.rank).awaits.store(event, Relaxed);
        until(condition).await;
        engine::stir();
    }

    /// The members other than us, starting with our successor so that not all read the same one first.
    #[inline(always)]
    pub fn others(&self) -> impl Iterator<Item = usize> + use<> {
        let (rank, size) = (self.rank, self.size);
        (rank + 1..rank + size).map(move |member| if member < size { member } else { member - size })
    }

    /// Agrees on a board by messages. There is none if any member cannot have it.
    async fn negotiate(call: &Call<'_>) -> Option<Self> {
        let (group, rank, bytes) = (call.team.group.clone(), call.rank(), Self::bytes(call.size()));
        let willing = BOARDS.get() < MOST_BOARDS && call.team.shares_memory();
        let id = if rank == 0 { Region::reserve(bytes).ok() } else { Some(0) };
        let mut vote = [id.unwrap_or(0), u64::from(!willing || id.is_none())];
        let reducer = Reducer::new(&Op::Builtin(Builtin::Bor), &MPI_UINT64_T.get()?).ok()?;
        // SAFETY: `vote` outlives the reduction.
        let span = unsafe { Span::new(vote.as_mut_ptr().cast(), size_of_val(&vote)) };
        messages::reduction::allreduce(call, span, span, &reducer).await;
        let [id, 0] = vote else { return None };

        let region = Region::open(id, bytes).unwrap_or_else(|error| rte::abort(1, format_args!("{error}")));
        BOARDS.update(|count| count + 1);
        let (round, all_finished, head) = Default::default();
        let heads = [const { Cell::new(0) }; DEPTH];
        Some(Self { region, size: group.size(), group, rank, round, all_finished, head, heads })
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        BOARDS.update(|count| count - 1);
        if self.region.get::<AtomicU64>(0).fetch_add(1, AcqRel) + 1 == self.size as u64 {
            self.region.discard();
        }
    }
}

/// A team's board, which is set up once the team has proved to be busy, and its queue of calls.
pub struct BoardSlot {
    board: OnceCell<Option<Box<Board>>>,
    /// How many more calls use messages first.
    probation: Cell<u64>,
    queue: Queue,
}

impl BoardSlot {
    pub fn new(eligible: bool) -> Self {
        let wanted = eligible && params::SHARED_COLLECTIVES.number() != 0;
        let first = if wanted { params::SHARED_COLLECTIVES_AFTER.number() } else { u64::MAX };
        Self { board: OnceCell::new(), probation: Cell::new(first), queue: Queue::default() }
    }

    /// Whose post the current call waits for, or the slowest member if it waits for room.
    pub fn awaited(&self) -> Option<Proc> {
        let board = self.board.get()?.as_ref().filter(|_| self.queue.is_in_use())?;
        let member = match board.standing(board.rank).awaits.load(Relaxed) {
            ROOM => board.others().min_by_key(|&member| board.standing(member).finished.load(Relaxed))?,
            member => member as usize,
        };
        Some(board.group.proc(member))
    }

    #[inline(always)]
    pub async fn take_turn<'a>(&'a self, call: &Call<'_>) -> Option<Turn<'a>> {
        if let Some(left) = self.probation.get().checked_sub(1) {
            self.probation.set(left);
            return None;
        }
        let place = self.queue.enter().await;
        if self.board.get().is_none() {
            let board = Box::pin(Board::negotiate(call)).await;
            self.board.get_or_init(|| board.map(Box::new));
        }
        Some(Turn { board: self.board.get()?.as_ref()?, _place: place })
    }
}

/// The use of a board, until this is dropped.
pub struct Turn<'a> {
    board: &'a Board,
    _place: Place<'a>,
}

impl Deref for Turn<'_> {
    type Target = Board;

    #[inline(always)]
    fn deref(&self) -> &Board {
        self.board
    }
}
