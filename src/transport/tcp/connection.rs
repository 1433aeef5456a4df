//! One connection, as a [`Line`].
//!
//! Every frame is handed to the kernel within its call. In a *burst* of small ones the kernel may gather them into
//! segments (Nagle's algorithm), which is several times cheaper. What it holds then waits only for the receiver,
//! which acknowledges as soon as it has had nothing to read for a moment. The sender's next poll ends the burst.

use std::cell::{Cell, RefCell};
use std::io::{self, IoSlice};
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::time::Duration;

use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::io::Errno;
use rustix::net::{self, RecvFlags, SendFlags, sockopt};

use super::inbox::{self, BULK, GOODBYE, HURRY, Inbox};
use super::{Tcp, dial};
use crate::proc::Proc;
use crate::sys;
use crate::transport::network::{self, Flag, LONGEST_FRAME, Landing, Line};
use crate::transport::{Frame, Header};

/// A payload up to here is copied behind its head, and counts towards a burst.
const SMALL: usize = 4096;
/// So many small frames with no poll between them start a burst. After a streak of twice that, two are enough.
const BURST: u32 = 8;
/// How long a receiver lets a burst gather.
const GATHERING: Duration = Duration::from_micros(10);

pub struct Connection {
    tcp: &'static Tcp,
    key: usize,
    peer: Proc,
    /// `None` once the peer has gone.
    socket: RefCell<Option<TcpStream>>,
    /// Whether a read may find something.
    pub readable: Cell<bool>,
    /// Since when we have been idle after a read; zero until that is known.
    owes_ack: Cell<Option<Duration>>,
    inbox: RefCell<Inbox>,
    /// What the kernel has yet to take: these bytes, and then those of a bulk.
    backlog: RefCell<Vec<u8>>,
    bulk: Cell<&'static [u8]>,
    bulk_is_written: RefCell<Flag>,
    awaits_room: Cell<bool>,
    streak: Cell<u32>,
    /// The streak at which the next burst starts.
    threshold: Cell<u32>,
    sent: Cell<u64>,
    consumed: Cell<u64>,
    /// Whether it is in [`Tcp::flagged`].
    flagged: Cell<bool>,
}

impl Connection {
    pub(super) fn new(tcp: &'static Tcp, key: usize, peer: Proc, socket: TcpStream) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        // BBR paces a flow at the rate that it has seen, and a job's traffic is bursts. Any user may choose Reno.
        if sockopt::tcp_congestion(&socket).is_ok_and(|algorithm| algorithm.starts_with("bbr")) {
            let _ =
                sockopt::set_tcp_congestion(&socket, "cubic").or_else(|_| sockopt::set_tcp_congestion(&socket, "reno"));
        }
        // These notice a dead link while nothing is being sent.
        let interval = (dial::patience() / 4).clamp(Duration::from_secs(1), Duration::from_secs(3600));
        sockopt::set_socket_keepalive(&socket, true)?;
        sockopt::set_tcp_keepidle(&socket, interval)?;
        sockopt::set_tcp_keepintvl(&socket, interval)?;
        sockopt::set_tcp_keepcnt(&socket, 3)?;
        let (socket, readable) = (RefCell::new(Some(socket)), Cell::new(true));
        let (owes_ack, inbox, backlog, bulk, awaits_room, streak, sent, consumed, flagged) = Default::default();
        Ok(Self {
            tcp,
            key,
            peer,
            socket,
            readable,
            owes_ack,
            inbox,
            backlog,
            bulk,
            bulk_is_written: RefCell::default(),
            awaits_room,
            streak,
            threshold: Cell::new(BURST),
            sent,
            consumed,
            flagged,
        })
    }

    /// For what cannot matter if it fails: a broken connection shows when it is read.
    fn try_on_socket<T, E>(&self, act: impl FnOnce(&TcpStream) -> Result<T, E>) -> Option<T> {
        act(self.socket.borrow().as_ref()?).ok()
    }

    fn flag(&self) {
        if !self.flagged.replace(true) {
            self.tcp.flagged.borrow_mut().push(self.key);
        }
    }

    /// Offers the kernel the backlog and then `tail`. Returns the rest of `tail`.
    fn write<'a>(&self, tail: &'a [u8]) -> &'a [u8] {
        let (mut backlog, flags) = (self.backlog.borrow_mut(), SendFlags::NOSIGNAL);
        let written = self.socket.borrow().as_ref().map_or(Err(Errno::PIPE), |socket| match (&backlog[..], tail) {
            (only, []) | ([], only) => net::send(socket, only, flags),
            (first, _) => net::sendmsg(socket, &[first, tail].map(IoSlice::new), &mut Default::default(), flags),
        });
        let written = match written {
            Err(Errno::AGAIN | Errno::INTR | Errno::NOBUFS | Errno::NOMEM) => return tail,
            // Whether the peer was free to go shows when we have read all that it sent.
            Err(_) => backlog.len() + tail.len(),
            Ok(written) => written,
        };
        self.tcp.stirred.set(true);
        let old = written.min(backlog.len());
        backlog.drain(..old);
        &tail[written - old..]
    }

    fn write_bulk(&self, bulk: &'static [u8]) {
        self.bulk.set(self.write(bulk));
        self.bulk_is_written.borrow().set(self.bulk.get().is_empty());
        self.note_backlog();
    }

    fn note_backlog(&self) {
        let awaits = self.has_backlog();
        if self.awaits_room.replace(awaits) != awaits {
            let events = if awaits { EventFlags::IN | EventFlags::OUT } else { EventFlags::IN };
            let key = EventData::new_u64(self.key as u64);
            self.try_on_socket(|socket| epoll::modify(&self.tcp.readiness, socket, key, events));
        }
        if awaits {
            self.flag();
            network::report_backlog();
        }
    }

    fn push(&self, header: Header, flags: u8, payload: &[u8]) {
        let (copied, tail) = payload.split_at(if payload.len() <= SMALL { payload.len() } else { 0 });
        self.backlog.borrow_mut().extend_from_slice(&inbox::head(header, flags, payload.len()));
        self.backlog.borrow_mut().extend_from_slice(copied);
        let rest = self.write(tail);
        self.backlog.borrow_mut().extend_from_slice(rest);
        self.note_backlog();
    }

    fn end_burst(&self) {
        let streak = self.streak.take();
        if streak >= self.threshold.get() {
            self.try_on_socket(|socket| socket.set_nodelay(true));
            self.threshold.set(if streak >= 2 * BURST { 2 } else { BURST });
        }
    }

    /// A poll's work for a flagged connection. Returns whether it stays flagged.
    pub fn attend(&self) -> bool {
        self.end_burst();
        if self.has_backlog() {
            self.write_bulk(self.bulk.get());
        }
        self.flagged.set(self.has_backlog());
        self.flagged.get()
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.borrow().is_empty() || !self.bulk.get().is_empty()
    }

    fn read(&self, to: &mut [u8]) -> io::Result<usize> {
        let socket = self.socket.borrow();
        let Some(socket) = socket.as_ref().filter(|_| self.readable.take()) else { return Ok(0) };
        match net::recv(socket, &mut *to, RecvFlags::empty()) {
            Err(Errno::AGAIN | Errno::INTR) => Ok(0),
            Err(errno) => Err(errno.into()),
            Ok((0, _)) => Err(io::Error::other("it ended without MPI_Finalize")),
            Ok((len, _)) => {
                self.readable.set(len == to.len());
                self.owes_ack.set(Some(Duration::ZERO));
                self.tcp.stirred.set(true);
                Ok(len)
            }
        }
    }

    /// Sends the acknowledgement that a burst waits for, once we have been idle for that long.
    pub fn acknowledge_after(&self, idle: Duration) {
        let Some(since) = self.owes_ack.get().filter(|_| self.inbox.borrow().flags & HURRY != 0) else { return };
        let now = sys::now();
        let since = if since.is_zero() { now } else { since };
        self.owes_ack.set(Some(since).filter(|_| now - since < idle));
        if let (None, Some(socket)) = (self.owes_ack.get(), &*self.socket.borrow()) {
            // With an even value, the kernel goes on delaying the later ones.
            // SAFETY: it reads one int.
            unsafe {
                libc::setsockopt(socket.as_raw_fd(), libc::SOL_TCP, libc::TCP_QUICKACK, [2_i32].as_ptr().cast(), 4)
            };
        }
    }

    fn close(&self, cause: &io::Error) {
        // A forked child may hold the socket open, and with it its place in the set.
        self.try_on_socket(|socket| epoll::delete(&self.tcp.readiness, socket));
        self.socket.take();
        self.backlog.take();
        self.bulk.take();
        self.flag();
        if !self.inbox.take().heard_goodbye {
            network::lost(self.peer, cause);
        }
    }

    /// Notices a dead link while something is being sent. A peer that merely does not read still acknowledges.
    pub fn check_pulse(&self) {
        // SAFETY: zeros are valid for the structure, and the kernel writes no more than its size.
        let info = self.try_on_socket(|socket| unsafe {
            let (mut info, mut len) = (std::mem::zeroed::<libc::tcp_info>(), size_of::<libc::tcp_info>() as u32);
            let failed =
                libc::getsockopt(socket.as_raw_fd(), libc::SOL_TCP, libc::TCP_INFO, (&raw mut info).cast(), &mut len);
            if failed == 0 { Ok(info) } else { Err(()) }
        });
        let is_silent = |info: libc::tcp_info| {
            info.tcpi_retransmits.max(info.tcpi_probes) >= 3
                && Duration::from_millis(info.tcpi_last_ack_recv.into()) > dial::patience()
        };
        if info.is_some_and(is_silent) {
            self.close(&io::Error::other(format!("nothing has come back for {:?}", dial::patience())));
        }
    }

    /// A bulk that is still under way has no receiver that waits for it.
    pub fn say_goodbye(&self) {
        self.end_burst();
        if self.bulk.get().is_empty() {
            self.push(Header::BLANK, GOODBYE | HURRY, &[]);
        }
    }

    /// Ending with unread input resets the connection, and the kernel then sends nothing again.
    pub fn is_drained(&self) -> bool {
        let mut unacknowledged: libc::c_int = 0;
        if let Some(socket) = &*self.socket.borrow() {
            // SAFETY: the request writes one int.
            unsafe { libc::ioctl(socket.as_raw_fd(), libc::TIOCOUTQ, &mut unacknowledged) };
        }
        unacknowledged == 0 && !self.has_backlog()
    }
}

impl Line for Connection {
    fn has_room(&self) -> bool {
        self.bulk.get().is_empty() && self.backlog.borrow().len() <= LONGEST_FRAME
    }

    fn send(&self, header: Header, payload: &[u8]) {
        self.sent.update(|count| count + 1);
        self.tcp.moved.update(|bytes| bytes + payload.len() as u64);
        if payload.len() > SMALL {
            self.end_burst();
            return self.push(header, 0, payload);
        }
        self.streak.update(|streak| streak.saturating_add(1));
        self.flag();
        self.push(header, if self.streak.get() >= self.threshold.get() { HURRY } else { 0 }, payload);
        // Only now, so that the receiver has been told.
        if self.streak.get() == self.threshold.get() {
            self.try_on_socket(|socket| socket.set_nodelay(false));
        }
    }

    fn peek(&self) -> Option<Frame> {
        let peeked = self.inbox.borrow_mut().peek(|to| self.read(to));
        let frame = peeked.inspect_err(|cause| self.close(cause)).ok()?;
        if frame.is_none() {
            self.acknowledge_after(GATHERING);
        }
        frame
    }

    fn consume(&self) {
        self.consumed.update(|count| count + 1);
        self.inbox.borrow_mut().consume();
    }

    fn frames(&self) -> [u64; 2] {
        [self.sent.get(), self.consumed.get()]
    }

    unsafe fn expect(&self, to: *mut u8, len: usize) -> Option<Landing> {
        // SAFETY: by the contract.
        unsafe { self.inbox.borrow_mut().expect(to, len) };
        Some(Landing::default())
    }

    unsafe fn deliver(&self, header: Header, from: *const u8, len: usize, _: Landing) -> Flag {
        self.sent.update(|count| count + 1);
        self.tcp.moved.update(|bytes| bytes + len as u64);
        self.end_burst();
        self.backlog.borrow_mut().extend_from_slice(&inbox::head(header, BULK, len));
        self.bulk_is_written.take();
        // SAFETY: by the contract.
        self.write_bulk(unsafe { std::slice::from_raw_parts(from, len) });
        self.bulk_is_written.borrow().clone()
    }

    fn is_closed(&self) -> bool {
        self.socket.borrow().is_none()
    }
}
