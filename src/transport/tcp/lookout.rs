//! A rank sleeps on its bell, which a file cannot ring. So a thread waits on the file, and rings for it.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::Ordering::SeqCst;

use rustix::event::epoll::{self, EventData, EventFlags};

use crate::rte;
use crate::transport::sm::node::{self, Bell};

pub struct Lookout {
    set: OwnedFd,
    bell: &'static Bell,
}

impl Lookout {
    pub fn new() -> io::Result<Self> {
        Ok(Self { set: epoll::create(epoll::CreateFlags::CLOEXEC)?, bell: &node::get().desk(rte::job().me).bell })
    }

    /// Asks for one ring, when `file` is readable.
    pub fn watch(&self, file: impl AsFd) {
        let (data, flags) = (EventData::new_u64(0), EventFlags::IN | EventFlags::ONESHOT);
        let watched =
            epoll::modify(&self.set, &file, data, flags).or_else(|_| epoll::add(&self.set, &file, data, flags));
        watched.unwrap_or_else(|cause| rte::abort(1, format_args!("cannot wait for the network: {cause}")));
    }

    /// The thread's part: rings if a watched file has become readable.
    pub fn report(&self) {
        let mut events = [MaybeUninit::uninit(); 4];
        if epoll::wait(&self.set, &mut events, Some(&Default::default())).is_ok_and(|(events, _)| !events.is_empty()) {
            self.ring();
        }
    }

    pub fn ring(&self) {
        std::sync::atomic::fence(SeqCst);
        self.bell.ring();
    }
}

impl AsFd for Lookout {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.set.as_fd()
    }
}
