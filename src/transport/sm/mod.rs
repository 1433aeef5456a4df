//! The shared-memory transports: `sm` for the other ranks of this host, and `self`.

mod blocks;
pub mod link;
pub mod node;
mod region;

use std::cell::{Cell, OnceCell};

use link::{Frame, Header, Link, Room};
pub use region::Region;

use super::Btl;
use crate::mca::Component;
use crate::proc::Proc;
use crate::rte::{self, Job};
use crate::sys::mapping::Mapping;
use crate::sys::process::{self, Direction};

pub(super) const SELF: Component<Job, Btl> = Component {
    names: &["self"],
    priority: 100,
    query: |_| true,
    open: |_| Ok(Btl::Memory { reaches: |peer| peer == rte::job().me }),
};

pub(super) const SM: Component<Job, Btl> = Component {
    names: &["sm", "vader"],
    priority: 50,
    query: |_| true,
    open: |_| Ok(Btl::Memory { reaches: |peer| rte::job().placement.seat_of(peer).is_some() }),
};

/// The link between this process and one peer.
pub struct Endpoint {
    link: Link,
    desk: &'static node::Desk,
    loopback: bool,
    moved: Cell<u64>,
    _memory: Mapping,
    reachable: OnceCell<Option<u32>>,
}

impl Endpoint {
    pub(super) fn new(peer: Proc) -> Self {
        let (node, me) = (node::get(), rte::job().me);
        let (memory, sides) = (node.map_pair(me, peer), [me > peer, peer > me].map(usize::from));
        // SAFETY: the memory is zeros until its two ends use it, and `_memory` keeps it mapped.
        let link = unsafe { Link::new(memory.at(0), node.link_shape, sides) };
        node.knock(peer, me);
        let (desk, loopback) = (node.desk(peer), peer == me);
        Self { link, desk, loopback, moved: Cell::new(0), _memory: memory, reachable: OnceCell::new() }
    }

    /// Sends a frame whose `len` bytes `fill` writes, unless there is no room now.
    #[inline(always)]
    pub fn send(&self, header: Header, len: usize, fill: impl FnOnce(Room)) -> bool {
        let sent = self.link.send(header, len, fill);
        if sent {
            self.moved.update(|bytes| bytes + len as u64);
            self.desk.bell.ring();
        }
        sent
    }

    /// Whether `count` frames of up to `len` bytes, and a short one, can all be sent now.
    #[inline]
    pub fn has_room(&self, count: usize, len: usize) -> bool {
        self.link.has_room(count, len)
    }

    #[inline(always)]
    pub fn is_congested(&self) -> bool {
        self.desk.is_congested()
    }

    /// The longest payload that a frame should have: a power of two, and at least 16 KiB.
    #[inline]
    pub fn longest_frame(&self) -> usize {
        node::get().link_shape.longest
    }

    /// The next frame from the peer. It stays valid until [`Self::consume`].
    #[inline(always)]
    pub fn peek(&self) -> Option<Frame> {
        self.link.peek()
    }

    #[inline(always)]
    pub fn consume(&self, frame: &Frame) {
        if self.link.consume(frame) {
            self.desk.bell.ring();
        }
    }

    /// Whether [`Self::fetch`] is a plain copy, which nothing beats.
    pub fn is_loopback(&self) -> bool {
        self.loopback
    }

    /// Copies from the peer's memory without its help, if the system allows.
    ///
    /// # Safety
    /// Both ranges must be buffers that their owners have handed over for this transfer.
    pub unsafe fn fetch(&self, to: *mut u8, from: usize, len: usize) -> bool {
        // SAFETY: by the contract.
        let fetched = unsafe {
            if self.loopback {
                to.copy_from(from as *const u8, len);
            }
            self.loopback || self.pid().is_some_and(|pid| process::copy(pid, Direction::Read, to, from, len).is_ok())
        };
        self.moved.update(|bytes| bytes + if fetched { len as u64 } else { 0 });
        fetched
    }

    pub fn transport(&self) -> &'static str {
        if self.loopback { SELF.names[0] } else { SM.names[0] }
    }

    pub fn bytes_moved(&self) -> u64 {
        self.moved.get()
    }

    /// The peer's process id, if `process_vm_readv` works on it.
    fn pid(&self) -> Option<u32> {
        *self.reachable.get_or_init(|| self.desk.verified_pid())
    }
}
