//! The TCP transport: one connection for each pair that talks.
//!
//! The caller [dials](dial) and waits for the answer. That comes from the peer's [`door`], a thread that takes no
//! part in MPI, so it comes whatever the peer is doing. All later traffic is polled by the engine.

mod addresses;
mod connection;
mod dial;
mod door;
mod handshake;
mod inbox;
mod lookout;

use std::cell::{Cell, RefCell};
use std::io;
use std::mem::MaybeUninit;
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use addresses::Addresses;
use connection::Connection;
use door::Door;
use rustix::event::epoll::{self, EventData, EventFlags};
use slab::Slab;

use super::Btl;
use super::network::{self, Line, Network, News, Secret, Starter};
use crate::error::Result;
use crate::mca::Component;
use crate::proc::Proc;
use crate::rte::Job;
use crate::sys;

pub(super) const TCP: Component<Job, Btl> = Component {
    names: &["tcp"],
    priority: 10,
    query: |_| true,
    open: |_| Ok(Btl::Network(Starter { name: "tcp", start })),
};

/// Up to here, trying to read each connection is quicker than asking which to read.
const FEW: usize = 1;
const CHECK_UP: Duration = Duration::from_secs(1);

struct Tcp {
    addresses: Addresses,
    door: Arc<Door>,
    /// An epoll set of the connections, by their keys.
    readiness: OwnedFd,
    connections: RefCell<Slab<Rc<Connection>>>,
    /// The keys of those that the next poll must see to.
    flagged: RefCell<Vec<usize>>,
    /// Whether bytes have moved since the last poll.
    stirred: Cell<bool>,
    checked: Cell<Duration>,
    moved: Cell<u64>,
}

fn start(secret: Secret) -> Result<Option<&'static dyn Network>> {
    let start = || -> io::Result<Tcp> {
        let (listener, addresses) = addresses::listen()?;
        let (readiness, door) = (epoll::create(epoll::CreateFlags::CLOEXEC)?, Door::open(listener, secret)?);
        let (connections, flagged, stirred, checked, moved) = Default::default();
        Ok(Tcp { addresses, door, readiness, connections, flagged, stirred, checked, moved })
    };
    let tcp = start().map_err(|cause| error!(MPI_ERR_OTHER, "cannot listen for TCP connections: {cause}"))?;
    Ok(Some(Box::leak(Box::new(&*Box::leak(Box::new(tcp))))))
}

impl Tcp {
    fn adopt(&'static self, peer: Proc, socket: TcpStream) -> io::Result<Rc<dyn Line>> {
        let mut connections = self.connections.borrow_mut();
        let entry = connections.vacant_entry();
        epoll::add(&self.readiness, &socket, EventData::new_u64(entry.key() as u64), EventFlags::IN)?;
        let connection = Rc::new(Connection::new(self, entry.key(), peer, socket)?);
        Ok(entry.insert(connection).clone())
    }

    fn find_readable(&self) {
        let connections = self.connections.borrow();
        if connections.len() <= FEW {
            return connections.iter().for_each(|(_, connection)| connection.readable.set(true));
        }
        let mut events = [MaybeUninit::uninit(); 64];
        // An interruption only puts the news off until the next poll.
        if let Ok((events, _)) = epoll::wait(&self.readiness, &mut events, Some(&Default::default())) {
            for event in events.iter().filter(|event| { event.flags } != EventFlags::OUT) {
                connections[event.data.u64() as usize].readable.set(true);
            }
        }
    }
}

impl Network for &'static Tcp {
    fn address(&self) -> Vec<u8> {
        network::encode(&self.addresses)
    }

    fn dial(&self, peer: Proc, address: &[u8], secret: &Secret) -> Result<Option<Rc<dyn Line>>> {
        let Ok(theirs) = postcard::from_bytes(address) else { return Ok(None) };
        let socket = self.door.call(peer.name(), || dial::dial(peer.name(), self.addresses.routes_to(&theirs), secret));
        socket.and_then(|socket| self.adopt(peer, socket)).map(Some).map_err(|cause| error!(MPI_ERR_OTHER, "{cause}"))
    }

    fn poll(&self, hear: &mut dyn FnMut(News)) {
        while let Some((name, socket)) = self.door.next_visitor() {
            let peer = Proc::named(name);
            match self.adopt(peer, socket) {
                Ok(line) => hear(News::Visitor(peer, line)),
                Err(cause) => network::lost(peer, &cause),
            }
        }
        self.flagged.borrow_mut().retain(|&key| {
            let connection = self.connections.borrow()[key].clone();
            if connection.is_closed() {
                self.connections.borrow_mut().remove(key);
                hear(News::Departure);
                return false;
            }
            connection.attend()
        });
        self.find_readable();
        if self.stirred.take() {
            hear(News::Movement);
        }
    }

    fn watch(&self) -> bool {
        self.connections.borrow().iter().for_each(|(_, connection)| connection.acknowledge_after(Duration::ZERO));
        self.door.watch(&self.readiness);
        if sys::now() - self.checked.get() >= CHECK_UP {
            self.checked.set(sys::now());
            self.connections.borrow().iter().for_each(|(_, connection)| connection.check_pulse());
        }
        true
    }

    fn has_backlog(&self) -> bool {
        self.flagged.borrow().iter().any(|&key| self.connections.borrow()[key].has_backlog())
    }

    fn say_goodbye(&self) {
        self.connections.borrow().iter().for_each(|(_, connection)| connection.say_goodbye());
    }

    fn is_drained(&self) -> bool {
        self.connections.borrow().iter().all(|(_, connection)| connection.is_drained())
    }

    fn bytes_moved(&self) -> u64 {
        self.moved.get()
    }
}
