//! A checked collective call, and the three ways to run one.

use std::rc::Rc;

use super::prelude::*;
use crate::coll::{Call, Team};
use crate::engine::{Driver, Work};

pub trait Collective {
    fn run(self) -> Result<()>;
    fn start(self, request: Out<Obj<Request>>) -> Result<()>;
    fn persist(self, info: Option<Obj<Info>>, request: Out<Obj<Request>>) -> Result<()>;
}

/// `operation` owns all that it needs, so the program may free its datatypes and arrays meanwhile.
#[inline(always)]
pub(super) fn plan(comm: Obj<Comm>, operation: impl AsyncFn(&Call<'_>) + 'static) -> Result<impl Collective> {
    Ok(Plan { comm, operation })
}

struct Plan<F> {
    comm: Obj<Comm>,
    operation: F,
}

impl<F: AsyncFn(&Call<'_>) + 'static> Collective for Plan<F> {
    #[inline(always)]
    fn run(self) -> Result<()> {
        self.comm.team.run_blocking(&self.operation)
    }

    fn start(self, request: Out<Obj<Request>>) -> Result<()> {
        let owner = Some(self.comm.any().clone());
        request
            .required()?
            .set(Request::task(owner, async move { (Status::EMPTY, self.comm.team.run(&self.operation).await) }))
    }

    fn persist(self, _: Option<Obj<Info>>, request: Out<Obj<Request>>) -> Result<()> {
        let driver = Persistent { team: self.comm.team.fork(), operation: self.operation };
        request.set(Request::persistent(Work::Driven(Rc::new(driver)), Buffer::EMPTY, Some(self.comm.any().clone())))
    }
}

struct Persistent<F> {
    team: Team,
    operation: F,
}

impl<F: AsyncFn(&Call<'_>) + 'static> Driver for Persistent<F> {
    fn start(self: Rc<Self>, request: &Obj<Request>) -> Result<()> {
        request.complete_by(async move { (Status::EMPTY, self.team.run(&self.operation).await) });
        Ok(())
    }
}
