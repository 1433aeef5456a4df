//! The answering end of the [handshake](super::handshake): a thread that never takes the library's lock.
//!
//! It also decides which call stands when two processes call each other at once: that of the lesser name.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::dial;
use super::handshake::{self, Challenge, Hello, Talk, Verdict};
use super::lookout::Lookout;
use crate::proc::Name;
use crate::transport::network::{self, Secret};
use crate::{rte, sys};

/// So many callers may be unproven at once. The next must wait, but no longer than [`GRACE`].
const MOST_CALLERS: usize = 64;
const GRACE: Duration = Duration::from_secs(2);

pub struct Door {
    book: Mutex<Book>,
    arrival: Condvar,
    has_visitors: AtomicBool,
    lookout: Lookout,
}

#[derive(Default)]
struct Book {
    calling: Option<Name>,
    connected: HashSet<Name>,
    /// Accepted, and not yet taken by the engine.
    visitors: Vec<(Name, TcpStream)>,
}

struct Caller {
    talk: Talk,
    challenge: Challenge,
    since: Instant,
}

impl Door {
    pub fn open(listener: TcpListener, secret: Secret) -> io::Result<Arc<Self>> {
        let (book, arrival, has_visitors) = Default::default();
        let door = Arc::new(Self { book, arrival, has_visitors, lookout: Lookout::new()? });
        let (served, name) = (door.clone(), network::own_name());
        sys::spawn_thread("oxmpi-tcp", move || served.serve(&listener, name, &secret))?;
        Ok(door)
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().expect("a panic aborts")
    }

    /// The pair's connection: one that the peer has made or is making, or else the one that `dial` makes.
    pub fn call(&self, peer: Name, dial: impl FnOnce() -> io::Result<Option<TcpStream>>) -> io::Result<TcpStream> {
        let mut book = self.book();
        if !book.connected.contains(&peer) {
            book.calling = Some(peer);
            drop(book);
            let dialled = dial();
            book = self.book();
            book.calling = None;
            match dialled {
                Ok(Some(socket)) => {
                    book.connected.insert(peer);
                    return Ok(socket);
                }
                Err(error) if !book.connected.contains(&peer) => return Err(error),
                _ => {}
            }
        }
        let waited = self.arrival.wait_timeout_while(book, dial::patience(), |book| !book.connected.contains(&peer));
        let visitors = &mut waited.expect("a panic aborts").0.visitors;
        let position = visitors.iter().position(|(name, _)| *name == peer);
        position.map(|at| visitors.swap_remove(at).1).ok_or_else(|| io::Error::other("its own call never came"))
    }

    #[inline]
    pub fn next_visitor(&self) -> Option<(Name, TcpStream)> {
        if !self.has_visitors.load(Relaxed) {
            return None;
        }
        let mut book = self.book();
        self.has_visitors.store(book.visitors.len() > 1, Relaxed);
        book.visitors.pop()
    }

    pub fn watch(&self, file: &OwnedFd) {
        self.lookout.watch(file);
    }

    fn serve(&self, listener: &TcpListener, name: Name, secret: &Secret) {
        let mut callers = VecDeque::<Caller>::new();
        loop {
            let is_full = callers.len() >= MOST_CALLERS;
            let mut files: Vec<_> = callers.iter().map(|it| PollFd::new(&it.talk.socket, PollFlags::IN)).collect();
            files.push(PollFd::new(&self.lookout, PollFlags::IN));
            files.extend((!is_full).then(|| PollFd::new(listener, PollFlags::IN)));
            // Whatever ends the wait, we look at everything.
            let _ = poll(&mut files, (GRACE / 16).try_into().ok().filter(|_| is_full).as_ref());
            self.lookout.report();

            for mut caller in std::mem::take(&mut callers) {
                match caller.talk.hear() {
                    Ok(None) if is_full && caller.since.elapsed() > GRACE => {}
                    Ok(None) => callers.push_back(caller),
                    // A stranger is dropped, and a peer whose call broke says so itself.
                    Ok(Some(hello)) => _ = self.judge(caller, &hello, secret),
                    Err(_) => {}
                }
            }
            while callers.len() < MOST_CALLERS {
                match listener.accept().and_then(|(socket, _)| Caller::challenge(socket, name)) {
                    Ok(caller) => callers.push_back(caller),
                    Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::MFILE | Errno::NFILE)) => {
                        rte::abort(1, format_args!("no file descriptor is left for a connection (ulimit -n)"))
                    }
                    Err(_) => break,
                }
            }
        }
    }

    fn judge(&self, Caller { mut talk, challenge, .. }: Caller, hello: &Hello, secret: &Secret) -> io::Result<()> {
        if !secret.confirms(&(challenge, hello.caller), &hello.proof) {
            return Err(handshake::stranger());
        }
        let (peer, mut book) = (hello.caller.name, self.book());
        let accepted = !book.connected.contains(&peer) && (book.calling != Some(peer) || peer < challenge.name);
        talk.say(&Verdict { accepted, proof: secret.prove(&(challenge, hello.caller, accepted)) })?;
        if accepted {
            book.connected.insert(peer);
            book.visitors.push((peer, talk.socket));
            self.has_visitors.store(true, SeqCst);
            self.arrival.notify_all();
            self.lookout.ring();
        }
        Ok(())
    }
}

impl Caller {
    fn challenge(socket: TcpStream, name: Name) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        let mut caller = Self { talk: Talk::new(socket), challenge: Challenge::from(name), since: Instant::now() };
        caller.talk.say(&caller.challenge).map(|()| caller)
    }
}
