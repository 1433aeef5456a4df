//! A waiting rank's answers to its launcher, which finds deadlocks and draws the job.
//!
//! It all runs between two sleeps of a wait, and reads state that is kept anyway. The launcher's `watch` says why
//! the answers prove a deadlock.

mod operations;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use oxmpi_runtime::messages::FromRank;
use oxmpi_runtime::stall::{Frame, Inquiry, Pulse, Scene};

use crate::sys::lock::Guarded;
use crate::sys::{stack, threads};
use crate::transport::network;
use crate::{engine, proc, rte, sys};

/// How long a thread has been idle before it gives a pulse, and waits to try again if it could not.
const LONG: Duration = Duration::from_secs(1);
/// The least time between two pulses.
const PAUSE: Duration = Duration::from_millis(100);
const MOST_STACKS: usize = 8;

#[derive(Default)]
struct State {
    answered: Option<Inquiry>,
    next_pulse: Duration,
    /// The threads that have looked for work since this inquiry, at this count of changes, with their stacks.
    occasion: (Inquiry, u64),
    present: BTreeMap<u32, Vec<Frame>>,
}

static STATE: Guarded<RefCell<Option<State>>> = Guarded::new(RefCell::new(None));

/// The calling thread has been idle since `since`, and has found no work since it saw `inquiry`.
pub fn attend(inquiry: Inquiry, since: Duration) {
    let mut state = STATE.borrow_mut();
    let (state, now, wants_scene) = (state.get_or_insert_default(), sys::now(), inquiry.wants_scene());
    if state.answered == Some(inquiry) || (!wants_scene && now < state.next_pulse.max(since + LONG)) {
        return;
    }
    let occasion = (inquiry, if wants_scene { 0 } else { engine::changes() });
    if std::mem::replace(&mut state.occasion, occasion) != occasion {
        state.present.clear();
    }
    state.present.entry(threads::own_id()).or_insert_with(|| if wants_scene { stack::frames() } else { Vec::new() });
    if state.present.len() < engine::sleepers() {
        return;
    }
    let present = std::mem::take(&mut state.present);
    let answer = if wants_scene {
        let (stacks, (items, omitted)) = (present.into_values().take(MOST_STACKS).collect(), operations::list());
        Some(FromRank::Scene(inquiry, Scene { job: rte::job().id, stacks, items, omitted }))
    } else {
        let pulse = pulse(|thread| present.contains_key(&thread));
        state.next_pulse = now + if pulse.is_some() { PAUSE } else { LONG };
        pulse.map(|pulse| FromRank::Pulse(inquiry, pulse))
    };
    if let Some(answer) = answer {
        rte::job().confide(&answer);
        state.answered = Some(inquiry);
    }
}

/// `None` if something other than a rank's message could move this process.
fn pulse(is_waiting: impl Fn(u32) -> bool) -> Option<Pulse> {
    if engine::may_end_unaided() || network::has_backlog() {
        return None;
    }
    let mark = sys::digest((engine::changes(), threads::parked(is_waiting)?));
    Some(Pulse { job: rte::job().id, mark, traffic: engine::traffic(), partners: proc::connected_jobs() })
}
