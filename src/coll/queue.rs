//! A queue of calls that must run one at a time, in the order that they began.

use std::cell::Cell;

use crate::engine::{self, until};

#[derive(Default)]
pub struct Queue {
    tickets: Cell<u64>,
    serving: Cell<u64>,
}

/// The head of the queue, until this is dropped.
pub struct Place<'a>(&'a Queue);

impl Queue {
    pub fn is_in_use(&self) -> bool {
        self.tickets.get() != self.serving.get()
    }

    /// A call's place is that of its first poll.
    #[inline(always)]
    pub async fn enter(&self) -> Place<'_> {
        let ticket = self.tickets.replace(self.tickets.get() + 1);
        until(|| self.serving.get() == ticket).await;
        Place(self)
    }
}

impl Drop for Place<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.serving.update(|ticket| ticket + 1);
        engine::stir();
    }
}
