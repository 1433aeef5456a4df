//! One rank's counts, from `MPI_Init` to `MPI_Finalize`. One lock guards them, and is never held while a call waits.

use std::ops::AddAssign;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::messages::Routes;
use crate::site::{Arguments, Role, Site};

/// Times are in nanoseconds.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub host: String,
    /// Since 1970.
    pub began: u64,
    pub wall: u64,
    /// While any thread was in MPI.
    pub in_mpi: u64,
    pub calls: FxHashMap<u16, Call>,
    /// By peer, and whether this rank fetched it from there.
    pub traffic: FxHashMap<(u32, bool), Flow>,
    pub events: Vec<Event>,
    pub events_dropped: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Call {
    pub count: u64,
    pub time: u64,
    pub bytes: u64,
    /// Messages, by the number of bits in their size.
    pub sizes: Vec<u64>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Flow {
    pub messages: u64,
    pub bytes: u64,
}

impl AddAssign for Flow {
    fn add_assign(&mut self, other: Self) {
        *self = Self { messages: self.messages + other.messages, bytes: self.bytes + other.bytes };
    }
}

impl Call {
    pub fn add_sizes(&mut self, bits: usize, messages: u64) {
        if self.sizes.len() <= bits {
            self.sizes.resize(bits + 1, 0);
        }
        self.sizes[bits] += messages;
    }
}

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub call: u16,
    pub thread: i32,
    /// Since the record's `began`.
    pub start: u64,
    pub duration: u64,
}

pub struct Recorder {
    record: Record,
    routes: Routes,
    origin: Instant,
    most_events: usize,
    threads_inside: u32,
    /// Where the time that `wall` holds ends.
    counted_until: u64,
    is_paused: bool,
}

static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);

thread_local! {
    // SAFETY: it has no preconditions.
    static THREAD: i32 = unsafe { libc::syscall(libc::SYS_gettid) } as i32;
}

fn lock() -> MutexGuard<'static, Option<Recorder>> {
    RECORDER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` outside the time that is recorded.
pub fn with<T>(action: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    lock().as_mut().map(action)
}

pub fn start(host: String, most_events: usize) {
    let began = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let (record, routes, origin) = (Record { host, began, ..Record::default() }, Routes::default(), Instant::now());
    *lock() =
        Some(Recorder { record, routes, origin, most_events, threads_inside: 0, counted_until: 0, is_paused: false });
}

pub fn finish() -> Record {
    let last = |mut recorder: Recorder| {
        recorder.advance();
        recorder.record
    };
    lock().take().map(last).unwrap_or_default()
}

impl Recorder {
    /// Accounts for the time since the last change of state, and returns the present.
    fn advance(&mut self) -> u64 {
        let now = self.origin.elapsed().as_nanos() as u64;
        let passed = now - std::mem::replace(&mut self.counted_until, now);
        if !self.is_paused {
            self.record.wall += passed;
            self.record.in_mpi += if self.threads_inside > 0 { passed } else { 0 };
        }
        now
    }

    pub fn enter(&mut self) -> u64 {
        let now = self.advance();
        if self.threads_inside == 0 {
            self.routes.freed.clear();
        }
        self.threads_inside += 1;
        now
    }

    pub fn forget(&mut self, handle: usize) {
        let now = self.advance();
        self.routes.forget(handle, now);
    }

    /// A call that failed has no `arguments`.
    pub fn leave(&mut self, site: &Site, start: u64, arguments: Option<&Arguments>) {
        let duration = self.advance() - start;
        self.threads_inside -= 1;
        if let (Role::Control(level), Some(arguments)) = (&site.role, arguments) {
            if let level @ (0 | 1) = arguments.number(*level, 0) {
                self.is_paused = level == 0;
            }
            return;
        }
        if self.is_paused {
            // A persistent request may be started after the pause.
            arguments.inspect(|arguments| self.routes.each_message(site, arguments, start, drop));
            return;
        }
        let Record { calls, traffic, events, events_dropped, .. } = &mut self.record;
        let call = calls.entry(site.call).or_default();
        call.count += 1;
        call.time += duration;
        if let Some(arguments) = arguments {
            self.routes.each_message(site, arguments, start, |message| {
                call.bytes += message.bytes;
                call.add_sizes((u64::BITS - message.bytes.leading_zeros()) as usize, 1);
                if let Some(peer) = message.peer {
                    *traffic.entry((peer, message.is_fetched)).or_default() +=
                        Flow { messages: 1, bytes: message.bytes };
                }
            });
        }
        if events.len() < self.most_events {
            events.push(Event { call: site.call, thread: THREAD.with(|id| *id), start, duration });
        } else {
            *events_dropped += 1;
        }
    }
}
