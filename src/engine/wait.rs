//! The one way to wait: serve all pending work, spin briefly, yield, and at last sleep in the kernel.

use std::cell::Cell;
use std::time::Duration;

use oxmpi_runtime::stall::Inquiry;

use super::progress;
use crate::mca::params;
use crate::rte::Job;
use crate::sys;
use crate::sys::lock::{self, Guarded};
use crate::transport::network;
use crate::transport::sm::node::{self, Desk};

/// Idle passes before the first yield, in case the rank that we wait for shares our processor.
const SPINS: u32 = 500;
const AWAKE: Duration = Duration::from_millis(2);
/// A yield that lasts this long gave a whole time slice to someone who computes.
const SLOW_YIELD: Duration = Duration::from_millis(1);
const FIRST_SLEEP: Duration = Duration::from_micros(200);
const LONGEST_SLEEP: Duration = Duration::from_millis(200);
/// On a network that cannot wake it, a rank sleeps for a small part of what it has waited, and at most this long.
pub const LONGEST_BLIND_SLEEP: Duration = Duration::from_millis(1);

struct State {
    /// `None` until MPI is first initialised.
    desk: Cell<Option<&'static Desk>>,
    crowded: Cell<bool>,
    /// Stretches the times above where so many ranks share a processor that a turn of all takes long.
    slowness: Cell<u32>,
    sleepers: Cell<u32>,
    yielders: Cell<u32>,
    idle_polls: Cell<u32>,
    yields: YieldRecord,
    ended_sleeps: Cell<u64>,
    unaided_waits: Cell<u32>,
    attendant: Cell<fn(Inquiry, Duration)>,
}

static STATE: Guarded<State> = Guarded::new(State {
    desk: Cell::new(None),
    crowded: Cell::new(false),
    slowness: Cell::new(1),
    sleepers: Cell::new(0),
    yielders: Cell::new(0),
    idle_polls: Cell::new(0),
    yields: YieldRecord { quick: Cell::new(0), penalty: Cell::new(0), skips: Cell::new(0) },
    ended_sleeps: Cell::new(0),
    unaided_waits: Cell::new(0),
    attendant: Cell::new(|_, _| ()),
});

/// While yields keep being slow, more and more waits sleep instead: the kernel runs a woken sleeper at once.
struct YieldRecord {
    /// How many have been quick since the last slow one.
    quick: Cell<u32>,
    penalty: Cell<u32>,
    skips: Cell<u32>,
}

impl YieldRecord {
    fn skip(&self) -> bool {
        self.skips.replace(self.skips.get().saturating_sub(1)) > 0
    }

    fn note(&self, length: Duration) {
        if length < SLOW_YIELD * STATE.slowness.get() {
            return self.quick.update(|count| count.saturating_add(1));
        }
        self.penalty.update(|penalty| if self.quick.take() < 32 { 1023.min(2 * penalty + 1) } else { 0 });
        self.skips.set(self.penalty.get());
    }
}

pub fn configure(job: &Job) {
    STATE.desk.set(Some(node::get().desk(job.me)));
    let ranks = job.placement.neighbours().len();
    STATE.slowness.set(ranks.div_ceil(16 * job.processors) as u32);
    STATE.crowded.set(ranks > job.processors || params::YIELD_WHEN_IDLE.number() != 0);
}

#[inline(always)]
fn desk() -> &'static Desk {
    STATE.desk.get().expect("nothing waits before MPI is initialised")
}

/// Whether ranks outnumber processors.
#[inline(always)]
pub fn is_crowded() -> bool {
    STATE.crowded.get()
}

/// Whether a short spin keeps no other rank or thread from running.
#[inline(always)]
fn may_spin() -> bool {
    !is_crowded() && !lock::is_shared()
}

/// Spins briefly on a condition that another processor is about to make true, with nothing else in the loop.
#[inline(always)]
pub fn soon<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    const LOOKS: u32 = 64;
    let mut looks = 0;
    loop {
        let found = look();
        if found.is_some() || looks == LOOKS || (looks == 0 && (!may_spin() || progress::has_chores())) {
            return found;
        }
        pause(looks);
        looks += 1;
    }
}

/// Between two looks at a line that another processor will write. Looking less often lets its write through sooner.
#[inline(always)]
fn pause(looks: u32) {
    std::hint::spin_loop();
    if looks >= 8 {
        std::hint::spin_loop();
    }
}

#[inline(always)]
pub fn wake_own_threads() {
    if STATE.sleepers.get() > 0 {
        desk().bell.ring();
    }
}

/// Whether a thread of the program is asleep or yielding in a wait, and so will make progress itself.
pub fn is_anyone_waiting() -> bool {
    STATE.sleepers.get() + STATE.yielders.get() > 0
}

/// It is called between two sleeps, with an inquiry since which the thread has looked for work in vain, and the time
/// at which it became idle.
pub fn set_attendant(attendant: fn(Inquiry, Duration)) {
    STATE.attendant.set(attendant);
}

pub fn sleepers() -> usize {
    STATE.sleepers.get() as usize
}

/// It stays the same only while nothing happens, and no sleeper's wait ends.
pub fn changes() -> u64 {
    progress::activity() + STATE.ended_sleeps.get()
}

/// Runs a wait that may end with no help from the processes that we know: by a timer, or by a stranger.
pub fn unaided<R>(wait: impl FnOnce() -> R) -> R {
    STATE.unaided_waits.update(|count| count + 1);
    (wait(), STATE.unaided_waits.update(|count| count - 1)).0
}

pub fn may_end_unaided() -> bool {
    STATE.unaided_waits.get() > 0
}

/// `done` only reads state: it may be called in the middle of a pass.
#[inline(always)]
pub fn wait_until(done: impl Fn() -> bool) {
    let mut waiter = Waiter::new();
    while !done() {
        waiter.turn(&done);
    }
}

/// For a check that is slow, or that changes state. It is repeated only after something has happened.
pub fn wait_for<T>(mut check: impl FnMut() -> Option<T>) -> T {
    loop {
        if let Some(found) = check() {
            return found;
        }
        let before = progress::activity();
        wait_until(|| progress::activity() != before);
    }
}

/// One pass, for the calls that test. A program that only tests lets the others run, too.
pub fn poll(enough: impl Fn() -> bool) {
    let Some(desk) = STATE.desk.get() else { return };
    let before = progress::activity();
    progress::pass(desk, &enough);
    if !may_spin() && progress::activity() == before && !enough() {
        STATE.idle_polls.update(|count| count.wrapping_add(1));
        if STATE.idle_polls.get().is_multiple_of(4) {
            lock::unlocked(std::thread::yield_now);
        }
    }
}

/// The state of one wait. Its owner checks its own condition between turns.
pub struct Waiter {
    activity: u64,
    idle_turns: u32,
    yielding_since: Duration,
    sleep: Option<Sleep>,
}

/// It counts as a sleeper from before the last look for work until the wait has some again.
struct Sleep {
    ticket: u32,
    length: Duration,
    /// The launcher's, as it was before the last look for work.
    inquiry: Option<Inquiry>,
}

impl Sleep {
    fn new() -> Self {
        STATE.sleepers.update(|count| count + 1);
        node::get().count_sleeper(true);
        Self { ticket: desk().bell.arm(), length: FIRST_SLEEP, inquiry: None }
    }

    fn doze(&mut self, since: Duration) {
        self.inquiry.inspect(|&inquiry| STATE.attendant.get()(inquiry, since));
        let bell = &desk().bell;
        let blind = || ((sys::now() - since) / 32).min(LONGEST_BLIND_SLEEP);
        let length = if network::watch() { self.length } else { blind() };
        lock::unlocked(|| bell.sleep(self.ticket, length));
        let ticket = bell.arm();
        self.length = if ticket == self.ticket { LONGEST_SLEEP.min(4 * self.length) } else { FIRST_SLEEP };
        (self.ticket, self.inquiry) = (ticket, Some(node::get().inquiry()));
    }
}

impl Drop for Sleep {
    #[cold]
    fn drop(&mut self) {
        node::get().count_sleeper(false);
        STATE.ended_sleeps.update(|count| count + 1);
        STATE.sleepers.update(|count| count - 1);
        if STATE.sleepers.get() == 0 {
            desk().bell.disarm();
        }
    }
}

impl Waiter {
    #[inline(always)]
    pub fn new() -> Self {
        Self { activity: progress::activity(), idle_turns: 0, yielding_since: Duration::ZERO, sleep: None }
    }

    #[inline(always)]
    pub fn is_asleep(&self) -> bool {
        self.sleep.is_some()
    }

    #[inline(never)]
    pub fn turn(&mut self, enough: &dyn Fn() -> bool) {
        progress::pass(desk(), enough);
        if progress::activity() != self.activity {
            *self = Self::new();
        } else if self.idle_turns < SPINS && may_spin() {
            pause(self.idle_turns);
            self.idle_turns += 1;
        } else {
            self.rest();
        }
    }

    #[inline(never)]
    fn rest(&mut self) {
        if let Some(sleep) = &mut self.sleep {
            return sleep.doze(self.yielding_since);
        }
        let now = sys::now();
        if self.yielding_since.is_zero() {
            self.yielding_since = now;
        }
        if now - self.yielding_since >= AWAKE * STATE.slowness.get() || STATE.yields.skip() {
            self.sleep = Some(Sleep::new());
            return;
        }
        STATE.yielders.update(|count| count + 1);
        lock::unlocked(std::thread::yield_now);
        STATE.yielders.update(|count| count - 1);
        STATE.yields.note(sys::now() - now);
    }
}
