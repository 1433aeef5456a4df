//! The libfabric transport, for RDMA fabrics: frames are messages on one reliable endpoint, and bulks are writes.
#![expect(clippy::vec_box, reason = "libfabric holds the address of an operation")]

mod library;
mod monitor;
mod operation;
mod record;
mod route;
mod selection;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::io;
use std::mem::MaybeUninit;
use std::rc::Rc;

use library::{Completion, Fabric, Library, Verb};
use operation::{Operation, Pool};
use record::{Head, Hello};
use route::Route;
use rustc_hash::FxHashMap;

use super::network::{self, Flag, Landing, Line, Network, News, Secret, Starter};
use super::{Btl, Header};
use crate::error::Result;
use crate::mca::{Component, params};
use crate::proc::Proc;
use crate::rte::{self, Job};
use crate::sys::lock::{self, Guarded};

pub(super) const OFI: Component<Job, Btl> = Component {
    names: &["ofi"],
    priority: 30,
    query: selection::is_wanted,
    open: |_| Ok(Btl::Network(Starter { name: "ofi", start })),
};

/// How many receives are posted at a time.
const RECEIVES: usize = 32;

pub struct Ofi {
    fabric: Fabric,
    provider: String,
    secret: Secret,
    /// By the pass on what they send us.
    routes: RefCell<FxHashMap<u64, Rc<Route>>>,
    /// Those with operations that wait for room.
    stalled: RefCell<Vec<Rc<Route>>>,
    unfinished: Cell<usize>,
    pool: Pool,
    unposted: RefCell<Vec<Box<Operation>>>,
    /// Records with a pass that we do not know. A hello that completes late may yet explain them.
    orphans: RefCell<VecDeque<Box<Operation>>>,
    /// The bulks that have yet to be written, by their marks.
    expected: RefCell<FxHashMap<u32, Flag>>,
    moved: Cell<u64>,
}

/// The address is on the card, so the endpoint lasts however often MPI starts and ends.
static OPENED: Guarded<OnceCell<(Ofi, u32)>> = Guarded::new(OnceCell::new());

fn open() -> io::Result<(Fabric, String)> {
    let library = Library::load()?;
    // It is refused only if another user of libfabric in this process has a monitor at work.
    monitor::install(library).unwrap_or_else(|cause| trace(format_args!("our memory monitor is not used: {cause}")));
    let mut failure = io::Error::other("no provider fits; see mtl_ofi_provider_include, and FI_LOG_LEVEL");
    for offer in selection::candidates(library) {
        match offer.open() {
            Ok(fabric) => return Ok((fabric, offer.provider())),
            Err(cause) => failure = io::Error::other(format!("{}: {cause}", offer.provider())),
        }
    }
    Err(failure)
}

fn trace(step: std::fmt::Arguments) {
    params::MTL.trace(params::MTL_VERBOSE.number().max(params::BTL_VERBOSE.number()), step);
}

fn start(secret: Secret) -> Result<Option<&'static dyn Network>> {
    let (fabric, provider) = match open() {
        Ok(opened) => opened,
        Err(cause) if selection::is_named() => return Err(error!(MPI_ERR_OTHER, "cannot use libfabric: {cause}")),
        Err(cause) => return Ok((trace(format_args!("libfabric is not used: {cause}")), None).1),
    };
    trace(format_args!("selected the provider {provider}"));
    let (routes, stalled, unfinished, pool, unposted, orphans, expected, moved) = Default::default();
    let ofi = Ofi { fabric, provider, secret, routes, stalled, unfinished, pool, unposted, orphans, expected, moved };
    let (ofi, _) = OPENED.get_or_init(|| (ofi, std::process::id()));
    (0..RECEIVES).for_each(|_| ofi.add_receive());
    // SAFETY: the function lasts as long as this library.
    unsafe { libc::atexit(close) };
    Ok(Some(Box::leak(Box::new(ofi))))
}

/// Some providers leave files behind unless they are closed. A forked child must leave them alone.
extern "C" fn close() {
    if let Some((ofi, _)) = OPENED.get().filter(|(_, owner)| *owner == std::process::id()) {
        // SAFETY: nothing polls once the networks are withdrawn.
        (0..1000).any(|_| lock::borrow(|| network::withdraw().then(|| unsafe { ofi.fabric.close() })).is_some());
    }
}

fn broken(cause: io::Error) -> ! {
    rte::abort(1, format_args!("libfabric has failed: {cause}"))
}

impl Ofi {
    fn add_receive(&self) {
        self.receive_again(Operation::with_room(&self.fabric, Verb::Receive, record::LONGEST));
    }

    /// It is posted by the next poll, which is off the path from a message to its answer.
    fn receive_again(&self, mut receive: Box<Operation>) {
        receive.make_empty();
        self.unposted.borrow_mut().push(receive);
    }

    fn post_receives(&self) {
        let mut unposted = self.unposted.borrow_mut();
        while let Some(receive) = unposted.pop() {
            if let Some(refused) = receive.post(&self.fabric).unwrap_or_else(|cause| broken(cause)) {
                return unposted.push(refused);
            }
        }
    }

    /// Returns false if another bulk has that mark.
    fn expect(&self, mark: u32, written: &Flag) -> bool {
        let mut expected = self.expected.borrow_mut();
        let Entry::Vacant(entry) = expected.entry(mark) else { return false };
        entry.insert(written.clone());
        true
    }

    fn add_route(&'static self, peer: Proc, address: &[u8], pass: u64) -> io::Result<Rc<Route>> {
        let route = Route::new(self, peer, self.fabric.insert(address)?, pass);
        self.routes.borrow_mut().insert(record::pass(&self.secret, peer.name()), route.clone());
        Ok(route)
    }

    fn sort(&'static self, receive: Box<Operation>, hear: &mut dyn FnMut(News)) {
        let Some((head, payload)) = Head::parse(receive.bytes()) else { return self.receive_again(receive) };
        let route = self.routes.borrow().get(&head.pass).cloned();
        match (route, head.role) {
            (Some(route), record::FRAME | record::BULK) => return route.accept(head.number, receive),
            (Some(route), role) => route.heard_goodbye.update(|heard| heard || role == record::GOODBYE),
            (None, record::HELLO) => {
                let is_proven = |hello: &Hello| record::pass(&self.secret, hello.name) == head.pass;
                if let Some(hello) = postcard::from_bytes(payload).ok().filter(is_proven) {
                    let peer = Proc::named(hello.name);
                    let route = self.add_route(peer, &hello.address, hello.pass_for_answers);
                    hear(News::Visitor(peer, route.unwrap_or_else(|cause| broken(cause))));
                    self.orphans.take().into_iter().for_each(|orphan| self.sort(orphan, hear));
                }
            }
            (None, _) => {
                // The hello was matched first, so no more than the other receives can overtake it.
                let mut orphans = self.orphans.borrow_mut();
                orphans.push_back(receive);
                if orphans.len() >= RECEIVES {
                    orphans.pop_front().into_iter().for_each(|oldest| self.receive_again(oldest));
                }
                return;
            }
        }
        self.receive_again(receive);
    }

    fn complete(&'static self, Completion { order, len, data, error }: Completion, hear: &mut dyn FnMut(News)) {
        if order.is_null() {
            let written = self.expected.borrow_mut().remove(&(data as u32)).filter(|_| error == 0);
            return written.into_iter().for_each(|written| written.set(true));
        }
        // SAFETY: `Operation::post` left it on the heap, and it completes once.
        let mut operation = unsafe { Box::from_raw(order.cast::<Operation>()) };
        match operation.route.take() {
            Some(route) => {
                route.finish_one(self.fabric.library.check(error));
                operation.done.take().inspect(|done| done.set(true));
                self.pool.give_back(operation);
            }
            // No peer of ours sends what a receive cannot hold, and one that dies half-way is its launcher's business.
            None if error != 0 => self.receive_again(operation),
            None => {
                operation.order.len = len;
                self.sort(operation, hear);
            }
        }
    }
}

impl Network for &'static Ofi {
    fn address(&self) -> Vec<u8> {
        network::encode(&(&self.provider, &self.fabric.address))
    }

    fn dial(&self, peer: Proc, address: &[u8], secret: &Secret) -> Result<Option<Rc<dyn Line>>> {
        let theirs = postcard::from_bytes::<(&str, &[u8])>(address).ok();
        let Some((_, address)) = theirs.filter(|(provider, _)| *provider == self.provider) else { return Ok(None) };
        let (name, pass_for_answers) = (network::own_name(), record::pass(&self.secret, peer.name()));
        let route =
            self.add_route(peer, address, record::pass(secret, name)).map_err(|it| error!(MPI_ERR_OTHER, "{it}"))?;
        let hello = network::encode(&Hello { name, address: self.fabric.address.clone(), pass_for_answers });
        route.start(route.record(Verb::Send, record::HELLO, Header::BLANK, &hello));
        self.orphans.take().into_iter().for_each(|orphan| self.sort(orphan, &mut drop));
        Ok(Some(route))
    }

    fn poll(&self, hear: &mut dyn FnMut(News)) {
        self.post_receives();
        let mut room = [MaybeUninit::uninit(); 16];
        let completions = self.fabric.reap(&mut room).unwrap_or_else(|cause| broken(cause));
        completions.iter().for_each(|&completion| self.complete(completion, hear));
        self.stalled.borrow_mut().retain(|route| !route.post_waiting());
        if !completions.is_empty() {
            hear(News::Movement);
        }
    }

    /// A queue that can be waited on is slower, on the providers that have one.
    fn watch(&self) -> bool {
        false
    }

    unsafe fn expose(&self, start: *mut u8, len: usize) -> Option<(Landing, Box<dyn Any>)> {
        let uses = library::READ_BY_PEERS | library::WRITTEN_BY_PEERS;
        // SAFETY: by the contract.
        let registration = self.fabric.facts.rma.then(|| unsafe { self.fabric.register(start, len, uses) })?.ok()?;
        Some((self.fabric.landing(&registration, start), Box::new(registration)))
    }

    fn has_backlog(&self) -> bool {
        self.unfinished.get() > 0
    }

    fn say_goodbye(&self) {
        self.routes.borrow().values().for_each(|route| route.say_goodbye());
    }

    fn is_drained(&self) -> bool {
        self.routes.borrow().values().all(|route| route.is_drained())
    }

    fn bytes_moved(&self) -> u64 {
        self.moved.get()
    }
}
