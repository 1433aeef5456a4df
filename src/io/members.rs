//! The ranks that opened a file. Its collective calls have several steps each, so they take turns.

use std::cell::Cell;

use crate::coll::{self, Blocks, Team};
use crate::engine;
use crate::error::{Error, Result};

pub struct Members {
    pub team: Team,
    tickets: Cell<u64>,
    serving: Cell<u64>,
}

impl Members {
    pub fn new(team: Team) -> Self {
        Self { team, tickets: Cell::new(0), serving: Cell::new(0) }
    }

    /// Waits for the earlier calls. A call's place in the order is that of its first poll.
    pub async fn turn(&self) -> Turn<'_> {
        let ticket = self.tickets.replace(self.tickets.get() + 1);
        engine::until(|| self.serving.get() == ticket).await;
        Turn(self)
    }

    /// A blocking collective call.
    pub fn together<T>(&self, steps: impl AsyncFnOnce(&Turn<'_>) -> Result<T>) -> Result<T> {
        engine::block_on(async { steps(&self.turn().await).await })
    }
}

/// The use of the team, until this is dropped. No rank leaves a step before all have entered it.
pub struct Turn<'a>(&'a Members);

impl Turn<'_> {
    pub fn team(&self) -> &Team {
        &self.0.team
    }

    pub fn is_first(&self) -> bool {
        self.team().rank == 0
    }

    pub async fn barrier(&self) -> Result<()> {
        self.team().run(coll::barrier).await
    }

    /// Every rank's value.
    pub async fn share<T: Copy>(&self, value: T) -> Result<Vec<T>> {
        let mut all = vec![value; self.team().group.size()];
        let blocks = Blocks::of(&mut all);
        self.team().run(async |call| coll::allgather(call, None, &blocks).await).await?;
        Ok(all)
    }

    /// Every rank's value, or an error on all if any has one.
    pub async fn agree<T: Copy>(&self, outcome: Result<T>) -> Result<Vec<T>> {
        let all = self.share(outcome.as_ref().copied().map_err(Error::code)).await?;
        outcome?;
        let blame = |rank, code| Error::new(code, format_args!("the call failed on rank {rank}"));
        all.into_iter().enumerate().map(|(rank, outcome)| outcome.map_err(|code| blame(rank, code))).collect()
    }

    /// Checks an argument that all ranks must give alike.
    pub async fn require_same(&self, name: &str, value: i64) -> Result<()> {
        match self.share(value).await?.into_iter().enumerate().find(|&(_, theirs)| theirs != value) {
            Some((rank, theirs)) => Err(error!(MPI_ERR_NOT_SAME, "{name} = {value}: rank {rank} gave {theirs}")),
            None => Ok(()),
        }
    }

    /// The first rank does the work, and all get its outcome.
    pub async fn delegate<T: Copy + Default>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        Ok(self.agree(if self.is_first() { work() } else { Ok(T::default()) }).await?[0])
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.serving.update(|ticket| ticket + 1);
        engine::stir();
    }
}
