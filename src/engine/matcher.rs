//! The one matcher: receives that wait for messages, and messages that wait for receives.
//!
//! It has no state for each communicator, so a message may arrive before its communicator exists.

use super::envelope::Envelope;
use super::queue::{Queue, Scan};

pub struct Matcher<R, M> {
    pub posted: Queue<R>,
    pub unexpected: Queue<M>,
    /// A bit for each kind of pattern that has been posted, so that others are not looked for.
    patterns_seen: u8,
}

impl<R, M> Matcher<R, M> {
    pub const fn new() -> Self {
        Self { posted: Queue::new(), unexpected: Queue::new(), patterns_seen: 0 }
    }

    #[inline(always)]
    pub fn post(&mut self, pattern: Envelope, receive: R) {
        self.patterns_seen |= 1 << pattern.wildcards();
        self.posted.push(pattern, receive);
    }

    /// Takes the oldest receive that accepts the message.
    #[inline(always)]
    pub fn take_receive(&mut self, message: Envelope) -> Option<R> {
        let position = match self.posted.scan(|pattern| pattern.accepts(message)) {
            Scan::Found(position) => position,
            Scan::Absent => return None,
            Scan::TooDeep => self.look_up_receive(message)?,
        };
        Some(self.posted.take(position).1)
    }

    #[inline(never)]
    fn look_up_receive(&mut self, message: Envelope) -> Option<usize> {
        let kinds = (0..4).filter(|wildcards| self.patterns_seen >> wildcards & 1 == 1);
        kinds.filter_map(|wildcards| self.posted.look_up(0, message.with_wildcards(wildcards))).min()
    }

    /// The position in `unexpected` of the oldest message that the pattern accepts.
    #[inline(always)]
    pub fn find_message(&mut self, pattern: Envelope) -> Option<usize> {
        match self.unexpected.scan(|message| pattern.accepts(message)) {
            Scan::Found(position) => Some(position),
            Scan::Absent => None,
            Scan::TooDeep => self.unexpected.look_up(pattern.wildcards(), pattern),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Context;

    /// Bursts of arrivals and receives, deep and shallow, against two lists searched from the front.
    #[test]
    fn matches_come_in_the_standards_order() {
        for seed in 0..60 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut matcher = Matcher::<usize, usize>::new();
            let [mut posted, mut unexpected]: [Vec<(Envelope, usize)>; 2] = Default::default();
            let (tags, wild, burst) = (rng.i32(1..50), rng.u8(0..120), rng.usize(1..400));
            let mut arriving = 128;
            for id in 0..6000 {
                if id % burst == 0 {
                    arriving = rng.u8(..);
                }
                let envelope =
                    Envelope { context: Context(rng.u64(0..2)), source: rng.i32(0..3), tag: rng.i32(0..tags) };
                if rng.u8(..) < arriving {
                    let expected = posted.iter().position(|(pattern, _)| pattern.accepts(envelope));
                    assert_eq!(matcher.take_receive(envelope), expected.map(|at| posted.remove(at).1), "seed {seed}");
                    if expected.is_none() {
                        matcher.unexpected.push(envelope, id);
                        unexpected.push((envelope, id));
                    }
                } else {
                    let pattern = envelope.with_wildcards(if rng.u8(..) < wild { rng.usize(1..4) } else { 0 });
                    let expected = unexpected.iter().position(|(message, _)| pattern.accepts(*message));
                    let found = matcher.find_message(pattern).map(|at| matcher.unexpected.take(at));
                    assert_eq!(found, expected.map(|at| unexpected.remove(at)), "seed {seed}");
                    if expected.is_none() {
                        matcher.post(pattern, id);
                        posted.push((pattern, id));
                    }
                }
            }
        }
    }
}
