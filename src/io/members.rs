//! The ranks that opened a file. Its collective calls have several steps each, so they take turns.

use crate::coll::{self, Blocks, Place, Queue, Team};
use crate::engine;
use crate::error::{Error, Result};

pub struct Members {
    pub team: Team,
    queue: Queue,
}

impl Members {
    pub fn new(team: Team) -> Self {
        Self { team, queue: Queue::default() }
    }

    /// Waits for the earlier calls. A call's place in the order is that of its first poll.
    pub async fn turn(&self) -> Turn<'_> {
        Turn { team: &self.team, _place: self.queue.enter().await }
    }

    /// A blocking collective call.
    pub fn together<T>(&self, steps: impl AsyncFnOnce(&Turn<'_>) -> Result<T>) -> Result<T> {
        engine::block_on(async { steps(&self.turn().await).await })
    }
}

/// The use of the team, until this is dropped. No rank leaves a step before all have entered it.
pub struct Turn<'a> {
    team: &'a Team,
    _place: Place<'a>,
}

impl Turn<'_> {
    pub fn team(&self) -> &Team {
        self.team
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
