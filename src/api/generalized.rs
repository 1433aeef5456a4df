//! Generalized requests.

use std::cell::Cell;
use std::rc::Rc;

use super::prelude::*;
use crate::engine::{Driver, Work};

/// A request that the program completes.
struct Generalized {
    query: Option<Callback<MPI_Grequest_query_function>>,
    free: Option<Callback<MPI_Grequest_free_function>>,
    cancel: Option<Callback<MPI_Grequest_cancel_function>>,
    /// From Fortran, the address of the program's variable: its callbacks may change it, as in Open MPI.
    state: *mut c_void,
    /// The request, from when the program frees it until the program completes it.
    orphan: Cell<Option<Obj<Request>>>,
}

impl Driver for Generalized {
    fn cancel(&self, request: &Obj<Request>) -> Result<()> {
        let Some(cancel) = &self.cancel else { return Ok(()) };
        let mut complete = request.is_complete().into();
        // SAFETY: these are the arguments that the standard gives it.
        let code = unsafe {
            match cancel.1 {
                Language::C => cancel.invoke(|cancel| cancel(self.state, complete)),
                _ => cancel.invoke_fortran(references![*self.state, complete]),
            }
        };
        Error::from_callback(code, "cancel")
    }

    fn query(&self, status: &mut Status) -> Result<()> {
        let Some(query) = &self.query else { return Ok(()) };
        // SAFETY: as above.
        let code = unsafe {
            match query.1 {
                Language::C => query.invoke(|query| query(self.state, status)),
                _ => query.invoke_fortran(references![*self.state, *status]),
            }
        };
        Error::from_callback(code, "query")
    }

    fn release(&self, request: &Obj<Request>) -> Result<()> {
        if request.is_pending() {
            self.orphan.set(Some(request.clone()));
            return Ok(());
        }
        let Some(free) = &self.free else { return Ok(()) };
        // SAFETY: as above.
        let code = unsafe {
            match free.1 {
                Language::C => free.invoke(|free| free(self.state)),
                _ => free.invoke_fortran(&[self.state]),
            }
        };
        Error::from_callback(code, "free")
    }
}

pub fn grequest_start(
    query_fn: Option<Callback<MPI_Grequest_query_function>>,
    free_fn: Option<Callback<MPI_Grequest_free_function>>,
    cancel_fn: Option<Callback<MPI_Grequest_cancel_function>>,
    extra_state: *mut c_void,
    request: Out<Obj<Request>>,
) -> Result<()> {
    let driver =
        Generalized { query: query_fn, free: free_fn, cancel: cancel_fn, state: extra_state, orphan: Cell::new(None) };
    request.set(Request::started(Work::Driven(Rc::new(driver)), Buffer::EMPTY, None)?)
}

pub fn grequest_complete(request: Obj<Request>) -> Result<()> {
    let Some(driver) = request.driver::<Generalized>().filter(|_| request.is_pending()) else {
        return Err(error!(MPI_ERR_REQUEST, "request: it is not a pending generalized request"));
    };
    request.complete(Status::EMPTY);
    driver.orphan.take().map_or(Ok(()), |orphan| driver.release(&orphan))
}
