//! A collective transfer in which the ranks trade small pieces, so that each system call is large.
//!
//! ```text
//! file     |··········· a round ···········|       (nobody's)       |··········· a round ···········|
//! windows  | rank 0 | rank 1 |  ...        |                        | rank 0 | rank 1 |  ...        |
//! ```
//!
//! In a round, each rank tells each *aggregator* its stripes in that one's window, and sends or gets their
//! bytes. The next round starts at the first byte that is left. At the end all learn where the transfer
//! first stopped short, if it did, and that fails just the ranks with bytes from there on.

use std::ops::Range;

use super::direct::Transfer;
use super::disk::{Direction, Moved};
use super::hints::{Buffering, Tuning};
use super::members::Turn;
use super::view::{SMALL_PIECE, Stripe, View};
use super::window::{self, Share, Stop};
use super::worker::Thread;
use crate::buffer::Buffer;
use crate::coll::{self, Blocks, Call};
use crate::error::Result;

/// Windows start on multiples of this, so that no two aggregators write to one page.
const PAGE: usize = 4096;
/// Readers sieve for themselves unless that would read this many times the bytes that they want.
const SIEVE_WASTE: usize = 4;

/// Which directions a rank's view could make worth aggregating.
#[derive(Clone, Copy, Default)]
pub struct Prospect {
    read: bool,
    write: bool,
}

impl Prospect {
    pub fn of(view: &View) -> Self {
        Self { read: view.is_fine() && view.sparseness() > SIEVE_WASTE, write: view.is_fine() }
    }

    pub fn or(self, other: Self) -> Self {
        Self { read: self.read || other.read, write: self.write || other.write }
    }

    pub fn allows(self, direction: Direction, tuning: &Tuning) -> bool {
        match tuning.buffering(direction) {
            Buffering::Automatic if direction == Direction::Read => self.read,
            Buffering::Automatic => self.write,
            forced => forced == Buffering::Always,
        }
    }
}

/// One rank's part in a call.
#[derive(Clone, Copy)]
struct Summary {
    first: usize,
    end: usize,
    bytes: usize,
    runs: usize,
    rises: bool,
}

/// The same on every rank.
pub struct Plan {
    first: usize,
    width: usize,
    aggregators: usize,
}

impl Plan {
    /// `None` if each rank does better alone.
    pub async fn agree(turn: &Turn<'_>, transfer: &Transfer<'_>, tuning: Tuning) -> Result<Option<Self>> {
        let (view, range) = (transfer.view, transfer.range.clone());
        let span = if range.is_empty() { 0..0 } else { view.span(&range) };
        let (bytes, runs, rises) = (range.len(), view.runs_in(range.len()), view.rises(&range));
        let mut all = turn.share(Summary { first: span.start, end: span.end, bytes, runs, rises }).await?;
        all.retain(|part| part.bytes > 0);
        all.sort_unstable_by_key(|part| part.first);

        let sum = |field: fn(&Summary) -> usize| all.iter().map(|part| field(part) as u128).sum::<u128>();
        let (bytes, runs) = (sum(|part| part.bytes), sum(|part| part.runs));
        let wanted = match tuning.buffering(transfer.direction) {
            Buffering::Automatic => {
                let small = runs > 2 * all.len() as u128 && bytes < runs * SMALL_PIECE as u128;
                let interleaved = all.windows(2).any(|pair| pair[1].first < pair[0].end);
                let sparse = sum(|part| part.end - part.first) > bytes * SIEVE_WASTE as u128;
                small && interleaved && (transfer.direction == Direction::Write || sparse)
            }
            forced => forced == Buffering::Always,
        };
        let Some(end) = all.iter().map(|part| part.end).max() else { return Ok(None) };
        let (first, aggregators) = (all[0].first, tuning.aggregators);
        let width = (end - first / PAGE * PAGE).div_ceil(aggregators).min(tuning.window).next_multiple_of(PAGE);
        let possible = !transfer.atomic && all.iter().all(|part| part.rises);
        Ok((wanted && possible).then_some(Self { first, width, aggregators }))
    }

    pub async fn run(&self, turn: &Turn<'_>, transfer: &Transfer<'_>, thread: Thread) -> Result<Moved> {
        let (team, range) = (turn.team(), transfer.range.clone());
        let (mut left, mut next, mut stop) = (range.clone(), self.first, Stop::NONE);
        let mut round = Round::new(team.group.size());
        while next != NOTHING_LEFT {
            round.cut(self, next / PAGE * PAGE, transfer.view, &mut left);
            let (ours, theirs) = (Blocks::of(&mut round.ours.headers), Blocks::of(&mut round.theirs.headers));
            team.run(async |call| coll::alltoall(call, Some(&ours), &theirs).await).await?;
            next = round.theirs.headers.iter().map(|header| header.next).fold(NOTHING_LEFT, usize::min);
            team.run(async |call| round.exchange(call, transfer, thread, &mut stop).await).await?;
        }
        let stop = turn.share(stop).await?.into_iter().min_by_key(|stop| stop.offset).unwrap_or(stop);
        let end = if stop.happened() { transfer.view.position(range.clone(), stop.offset) } else { range.end };
        Ok(Moved { bytes: end - range.start, error: stop.error().filter(|_| end < range.end) })
    }
}

const NOTHING_LEFT: usize = usize::MAX;

/// What a rank has in one window.
#[derive(Clone, Copy, Default)]
struct Header {
    stripes: usize,
    bytes: usize,
    /// The offset of its first byte past the round.
    next: usize,
}

/// A header for each rank, and their stripes in the same order.
struct Orders {
    headers: Vec<Header>,
    stripes: Vec<Stripe>,
}

/// Where one rank's stripes and bytes are, among those of all.
struct Slot {
    rank: usize,
    stripes: Range<usize>,
    bytes: Range<usize>,
}

impl Orders {
    /// For the ranks that have any bytes.
    fn slots(&self) -> Vec<Slot> {
        let (mut stripes, mut bytes) = (0..0, 0..0);
        let slot = |(rank, header): (usize, &Header)| {
            (stripes, bytes) = (stripes.end..stripes.end + header.stripes, bytes.end..bytes.end + header.bytes);
            Slot { rank, stripes: stripes.clone(), bytes: bytes.clone() }
        };
        self.headers.iter().enumerate().filter(|(_, header)| header.bytes > 0).map(slot).collect()
    }
}

struct Round {
    /// Our positions in it.
    range: Range<usize>,
    /// What we have in each rank's window.
    ours: Orders,
    /// What each other rank has in ours.
    theirs: Orders,
}

impl Round {
    fn new(ranks: usize) -> Self {
        let orders = || Orders { headers: vec![Header::default(); ranks], stripes: Vec::new() };
        Self { range: 0..0, ours: orders(), theirs: orders() }
    }

    /// Takes from `left` what lies in the windows from `offset` on.
    fn cut(&mut self, plan: &Plan, offset: usize, view: &View, left: &mut Range<usize>) {
        let (Orders { headers, stripes }, start) = (&mut self.ours, left.start);
        stripes.clear();
        for index in 0..plan.aggregators {
            let most = left.start..left.end.min(left.start + plan.width);
            let (end, before) = (view.position(most, offset + (index + 1) * plan.width), stripes.len());
            view.stripes(left.start..end, |stripe| stripes.push(stripe));
            let rank = index * headers.len() / plan.aggregators;
            (headers[rank].stripes, headers[rank].bytes) = (stripes.len() - before, end - left.start);
            left.start = end;
        }
        let next = if left.start < left.end { view.offset(left.start) } else { NOTHING_LEFT };
        headers.iter_mut().for_each(|header| header.next = next);
        self.range = start..left.start;
    }

    /// An aggregator that has stopped goes on trading, but leaves the file alone.
    async fn exchange(&mut self, call: &Call<'_>, transfer: &Transfer<'_>, thread: Thread, stop: &mut Stop) {
        let &Transfer { disk, direction, buffer, .. } = transfer;
        let (writing, packed) = (direction == Direction::Write, self.range.start - transfer.start);
        self.theirs.headers[call.rank()] = Header::default();
        let (mut ours, theirs) = (self.ours.slots(), self.theirs.slots());
        let own = ours.iter().position(|slot| slot.rank == call.rank()).map(|index| ours.remove(index));
        let (their_stripes, their_bytes) = theirs.last().map_or((0, 0), |slot| (slot.stripes.end, slot.bytes.end));
        self.theirs.stripes.resize(their_stripes, Stripe::default());

        let guests = disk.spare(their_bytes);
        let bounce = buffer.contiguous().is_none().then(|| disk.spare(self.range.len()));
        let in_place = buffer.contiguous().map(|start| start.wrapping_add(packed));
        let memory = in_place.or(bounce.as_ref().map(|bounce| bounce.start())).expect("it is one or the other");
        // SAFETY: both have these lengths, and every message on them is complete before they go.
        let (our_data, their_data) =
            unsafe { (Buffer::bytes(memory, self.range.len()), Buffer::bytes(guests.start(), their_bytes)) };
        if writing && bounce.is_some() {
            // SAFETY: the bounce has room for the round.
            unsafe { buffer.read(packed..packed + self.range.len(), memory) };
        }

        let (mut arriving, mut leaving, mut answers) = (Vec::new(), Vec::new(), Vec::new());
        for Slot { rank, stripes, bytes } in &theirs {
            arriving.push(call.start_receive(*rank, Buffer::of(&mut self.theirs.stripes[stripes.clone()])));
            arriving.extend(writing.then(|| call.start_receive(*rank, their_data.slice(bytes.clone()))));
        }
        for Slot { rank, stripes, bytes } in &ours {
            leaving.push(call.start_send(*rank, Buffer::of(&mut self.ours.stripes[stripes.clone()])));
            leaving.extend(writing.then(|| call.start_send(*rank, our_data.slice(bytes.clone()))));
        }
        // Our sends come first too, or their receivers would wait for our system calls.
        call.wait_all(arriving).await;
        call.wait_all(leaving).await;
        if !writing {
            answers.extend(ours.iter().map(|slot| call.start_receive(slot.rank, our_data.slice(slot.bytes.clone()))));
        }

        let mut shares: Vec<_> = theirs.iter().map(|slot| slot.share(&self.theirs, guests.start())).collect();
        shares.extend(own.map(|slot| slot.share(&self.ours, memory)));
        if !stop.happened() && !shares.is_empty() {
            // SAFETY: the headers gave the lengths, and `serve` touches only the disk and those bytes.
            *stop = unsafe { thread.run(|| window::serve(disk, direction, &mut shares)) }.await;
        }
        if writing {
            return;
        }

        let reply = |(slot, share): (&Slot, &Share)| {
            call.start_send(slot.rank, their_data.slice(slot.bytes.start..slot.bytes.start + share.found))
        };
        let replies: Vec<_> = theirs.iter().zip(&shares).map(reply).collect();
        let mut found = shares.get(theirs.len()).map_or(0, |own| own.found);
        for answer in answers {
            found += call.wait(answer).await;
        }
        if bounce.is_some() {
            // SAFETY: no more was found than the round has.
            unsafe { buffer.write(packed..packed + found, memory) };
        }
        call.wait_all(replies).await;
    }
}

impl Slot {
    fn share<'a>(&self, orders: &'a Orders, bytes: *mut u8) -> Share<'a> {
        Share { stripes: &orders.stripes[self.stripes.clone()], memory: bytes.wrapping_add(self.bytes.start), found: 0 }
    }
}
