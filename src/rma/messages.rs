//! The road that needs only messages: each batch is one, and so is its reply.
//!
//! The last word of a batch may ask for the target's lock, or release it once the records are applied. The reply
//! to a request for the lock comes when it is granted.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::batch::{Batch, ROOM, Record};
use super::link::Link;
use super::{Action, LockKind, Win};
use crate::buffer::Buffer;
use crate::coll::Channel;
use crate::consts::MPI_ANY_SOURCE;
use crate::engine::{self, Request, until};
use crate::object::Obj;
use crate::sys::process::Direction;
use crate::sys::scratch::Scratch;

/// From here a copy by the fabric is worth its round trip.
const LONG: usize = 16 << 10;

/// The messages on a window's team. With either component, the last two open and close `MPI_Win_start` epochs.
#[derive(Clone, Copy)]
pub enum Tag {
    Batch,
    Reply,
    Post,
    Complete,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Nothing,
    Lock(LockKind),
    Unlock(LockKind),
}

/// An order goes by its place here.
const ORDERS: [Order; 5] = [
    Order::Nothing,
    Order::Lock(LockKind::Shared),
    Order::Lock(LockKind::Exclusive),
    Order::Unlock(LockKind::Shared),
    Order::Unlock(LockKind::Exclusive),
];

struct Flight {
    batch: Batch,
    reply: Vec<u8>,
    requests: [Obj<Request>; 2],
}

/// The batches that await their replies, oldest first.
#[derive(Default)]
pub struct Flights {
    queue: RefCell<VecDeque<Flight>>,
    landed: Cell<u64>,
}

impl Flights {
    pub fn is_empty(&self) -> bool {
        self.queue.borrow().is_empty()
    }

    pub fn any_fetches(&self) -> bool {
        self.queue.borrow().iter().any(|flight| flight.batch.fetches())
    }
}

impl Link {
    /// Waits for all but the last `spare` of the batches that are in flight now.
    pub async fn land(&self, spare: u64) {
        let Flights { queue, landed } = &self.flights;
        let goal = (landed.get() + queue.borrow().len() as u64).saturating_sub(spare);
        until(|| {
            let mut queue = queue.borrow_mut();
            while let Some(flight) = queue.front_mut()
                && !flight.requests.iter().any(|request| request.is_pending())
            {
                self.refused.set(!flight.batch.finish(&flight.reply) | self.refused.get());
                queue.pop_front();
                landed.update(|count| count + 1);
            }
            landed.get() >= goal
        })
        .await;
    }
}

impl Win {
    pub(super) fn send(&self, to: usize, tag: Tag, buffer: Buffer) -> Obj<Request> {
        Request::send(self.team.outgoing(Channel::User, to, tag as i32), buffer)
    }

    pub(super) fn receive(&self, from: i32, tag: Tag, buffer: Buffer) -> Obj<Request> {
        Request::receive(self.team.pattern(Channel::User, from, tag as i32), buffer, None)
    }

    /// Does a long put or get at once, if the network can reach the target's memory.
    ///
    /// # Safety
    /// `len` bytes at `local` are the origin's buffer, and those at `remote` are in the target's window.
    pub(super) unsafe fn copy_over_fabric(
        &self,
        rank: usize,
        action: Action,
        local: *mut u8,
        remote: usize,
        len: usize,
    ) -> bool {
        let target = &self.targets[rank];
        let started = target.landing.filter(|_| len >= LONG).and_then(|[start, key]| {
            let direction = if action.fetches { Direction::Read } else { Direction::Write };
            let landing = [start + (remote - target.base) as u64, key];
            // SAFETY: by the contract, since we wait for the end.
            unsafe { engine::line_to(self.team.group.proc(rank))?.access(direction, local, len, landing) }
        });
        started.map(|done| engine::block_on(until(|| done.get()))).is_some()
    }

    /// Sends the batch for `rank`, unless there is nothing to say.
    pub(super) fn launch(&self, rank: usize, order: Order) {
        let link = self.targets[rank].link();
        if order == Order::Nothing && link.batch.borrow().is_empty() {
            return;
        }
        let mut batch = link.batch.take();
        batch.records.push(ORDERS.iter().position(|listed| *listed == order).expect("all are listed") as u64);
        let mut reply = vec![0; batch.reply_len()];
        let answered = self.receive(rank as i32, Tag::Reply, Buffer::of(&mut reply));
        let requests = [answered, self.send(rank, Tag::Batch, Buffer::of(&mut batch.records))];
        link.flights.queue.borrow_mut().push_back(Flight { batch, reply, requests });
    }
}

/// A target's receive for the next batch.
pub struct Inbox {
    memory: Scratch,
    request: Obj<Request>,
}

impl Inbox {
    pub fn open(win: &Win) -> Self {
        let memory = Scratch::new(ROOM);
        Self { request: win.receive(MPI_ANY_SOURCE, Tag::Batch, Buffer::over(&memory)), memory }
    }

    /// Answers the batches that have come.
    pub fn serve(&mut self, win: &Obj<Win>) {
        while !self.request.is_pending() {
            let (status, result) = self.request.outcome();
            result.expect("a batch fits in the inbox");
            // SAFETY: that much was received, and scratch is aligned.
            let words = unsafe { std::slice::from_raw_parts(self.memory.start().cast::<u64>(), status.bytes / 8) };
            let (order, records) = words.split_last().expect("a batch ends in its order");
            answer(win, status.source as usize, records, ORDERS[*order as usize]);
            self.request = win.receive(MPI_ANY_SOURCE, Tag::Batch, Buffer::over(&self.memory));
        }
    }

    /// Every origin has had its last reply.
    pub fn close(self) {
        self.request.cancel().expect("a receive can be cancelled");
    }
}

fn answer(win: &Obj<Win>, origin: usize, records: &[u64], order: Order) {
    let mut unread = records;
    let fetched: usize = std::iter::from_fn(|| Record::take(&mut unread)).map(|record| record.reply_len()).sum();
    let mut reply = vec![0; fetched + 1];
    win.serve(records, &mut reply);
    let lock = &win.own().desk().epoch;
    if let Order::Unlock(kind) = order
        && lock.release(kind)
    {
        win.wake_all();
    }
    let (granted, win) = (if let Order::Lock(kind) = order { Some(lock.ask(kind)) } else { None }, win.clone());
    engine::spawn(async move {
        until(|| granted.as_ref().is_none_or(|granted| granted(&win.own().desk().epoch))).await;
        win.send(origin, Tag::Reply, Buffer::of(&mut reply)).completion().await.1.expect("a send does not fail");
    });
}
