//! Starting, completing and freeing requests.

use std::cell::Cell;

use super::prelude::*;
use crate::engine;
use crate::sys::lock::Guarded;

/// An array of requests, as one family of calls treats it.
trait Requests {
    fn get(&self, index: usize) -> Result<Option<Obj<Request>>>;

    /// What becomes of a complete request once it has been reported.
    fn retire(&self, index: usize, request: &Obj<Request>) -> Result<()>;

    #[inline(always)]
    fn active(&self, index: usize) -> Result<Option<Obj<Request>>> {
        Ok(self.get(index)?.filter(|request| request.is_active()))
    }

    #[inline(always)]
    fn finish(&self, index: usize, request: &Obj<Request>, status: StatusOut) -> Result<()> {
        status.report(request.outcome()).and(self.retire(index, request))
    }
}

/// The wait and test calls.
impl Requests for Freed<Request> {
    #[inline(always)]
    fn get(&self, index: usize) -> Result<Option<Obj<Request>>> {
        self.at(index)
    }

    #[inline(always)]
    fn retire(&self, index: usize, request: &Obj<Request>) -> Result<()> {
        if request.is_persistent() {
            request.deactivate();
            return Ok(());
        }
        self.set_at(index, None)?;
        request.release()
    }
}

/// The `MPI_Request_get_status` calls, which only look.
impl Requests for Array<Option<Obj<Request>>> {
    fn get(&self, index: usize) -> Result<Option<Obj<Request>>> {
        self.at(index)
    }

    fn retire(&self, _: usize, _: &Obj<Request>) -> Result<()> {
        Ok(())
    }
}

/// The first error of a call that completes several requests.
#[derive(Default)]
struct Failure(Option<Error>);

impl Failure {
    /// Success is written too: the standard does not ask it, but programs read it.
    #[inline(always)]
    fn note(&mut self, result: Result<()>, status: StatusOut) {
        status.update(|status| status.error = result.as_ref().map_or_else(Error::code, |()| MPI_SUCCESS));
        result.unwrap_or_else(|error| _ = self.0.get_or_insert(error));
    }

    #[inline(always)]
    fn report(self) -> Result<()> {
        self.0.map_or(Ok(()), |error| Err(error.with_code(MPI_ERR_IN_STATUS)))
    }
}

#[inline(always)]
fn finish_all(count: usize, requests: &impl Requests, statuses: StatusOut) -> Result<()> {
    let mut failure = Failure::default();
    for index in 0..count {
        match requests.active(index)? {
            Some(request) => {
                request.wait_until_complete();
                failure.note(requests.finish(index, &request, statuses.at(index)), statuses.at(index));
            }
            None => statuses.at(index).set_empty(),
        }
    }
    failure.report()
}

fn test_all(count: usize, requests: &impl Requests, flag: &Out<bool>, statuses: StatusOut) -> Result<()> {
    engine::poll(|| false);
    for index in 0..count {
        if requests.get(index)?.is_some_and(|request| request.is_pending()) {
            return flag.set(false);
        }
    }
    flag.set(true)?;
    finish_all(count, requests, statuses)
}

enum Search {
    Complete(usize, Obj<Request>),
    AllPending,
    NoneActive,
}

#[inline(always)]
fn search(indexes: impl Iterator<Item = usize>, requests: &impl Requests) -> Result<Search> {
    let mut found = Search::NoneActive;
    for index in indexes {
        match requests.active(index)? {
            Some(request) if request.is_complete() => return Ok(Search::Complete(index, request)),
            Some(_) => found = Search::AllPending,
            None => {}
        }
    }
    Ok(found)
}

const LONG: usize = 64;

/// A long array is searched from just past the last find, so that draining it does not take quadratic time.
#[inline(always)]
fn search_any(count: usize, requests: &impl Requests) -> Result<Search> {
    static RESUME: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));
    let first = if count > LONG && RESUME.get() < count { RESUME.get() } else { 0 };
    let found = search((first..count).chain(0..first), requests)?;
    if let Search::Complete(index, _) = found {
        RESUME.set(index + 1);
    }
    Ok(found)
}

#[inline(always)]
fn until_found(search: impl Fn() -> Result<Search>) -> Result<Search> {
    engine::wait_for(|| Some(search()).filter(|found| !matches!(found, Ok(Search::AllPending))))
}

#[inline(always)]
fn search_after_progress(count: usize, requests: &impl Requests) -> Result<Search> {
    engine::poll(|| false);
    search(0..count, requests)
}

#[inline(always)]
fn finish_any(found: Search, requests: &impl Requests, index: &Out<Option<usize>>, status: StatusOut) -> Result<()> {
    match found {
        Search::Complete(at, request) => index.set(Some(at)).and_then(|()| requests.finish(at, &request, status)),
        Search::AllPending => index.set(None),
        Search::NoneActive => index.set(None).map(|()| status.set_empty()),
    }
}

#[inline(always)]
fn test_any(
    count: usize,
    requests: &impl Requests,
    index: &Out<Option<usize>>,
    flag: &Out<bool>,
    status: StatusOut,
) -> Result<()> {
    engine::poll(|| false);
    let found = search_any(count, requests)?;
    flag.set(!matches!(found, Search::AllPending))?;
    finish_any(found, requests, index, status)
}

fn finish_some(
    mut found: Search,
    count: usize,
    requests: &impl Requests,
    outcount: &Out<Option<usize>>,
    indices: &Out<usize>,
    statuses: StatusOut,
) -> Result<()> {
    if let Search::NoneActive = found {
        return outcount.set(None);
    }
    let (mut done, mut failure, outcount) = (0, Failure::default(), outcount.required()?);
    while let Search::Complete(index, request) = found {
        indices.set_at(done, index)?;
        failure.note(requests.finish(index, &request, statuses.at(done)), statuses.at(done));
        done += 1;
        found = search(index + 1..count, requests)?;
    }
    outcount.set(Some(done))?;
    failure.report()
}

/// Whether a request is complete or inactive, after a pass of progress if it is not.
#[inline(always)]
fn is_over(request: Option<&Obj<Request>>) -> bool {
    let over = || !request.is_some_and(|request| request.is_pending());
    over() || (engine::poll(over), over()).1
}

#[inline(always)]
pub fn wait(request: Freed<Request>, status: StatusOut) -> Result<()> {
    let Some(active) = request.active(0)? else {
        status.set_empty();
        return Ok(());
    };
    active.wait_until_complete();
    request.finish(0, &active, status)
}

#[inline(always)]
pub fn test(request: Freed<Request>, flag: Out<bool>, status: StatusOut) -> Result<()> {
    let over = is_over(request.at(0)?.as_ref());
    flag.set(over)?;
    if over { wait(request, status) } else { Ok(()) }
}

pub fn request_get_status(request: Option<Obj<Request>>, flag: Out<bool>, status: StatusOut) -> Result<()> {
    let over = is_over(request.as_ref());
    flag.set(over)?;
    match request.filter(|request| request.is_active()) {
        Some(request) if over => return status.report(request.outcome()),
        Some(_) => {}
        None => status.set_empty(),
    }
    Ok(())
}

#[inline(always)]
pub fn waitall(count: Length, array_of_requests: Freed<Request>, array_of_statuses: StatusOut) -> Result<()> {
    finish_all(count.0, &array_of_requests, array_of_statuses)
}

#[inline(always)]
pub fn testall(
    count: Length,
    array_of_requests: Freed<Request>,
    flag: Out<bool>,
    array_of_statuses: StatusOut,
) -> Result<()> {
    test_all(count.0, &array_of_requests, &flag, array_of_statuses)
}

pub fn request_get_status_all(
    count: Length,
    array_of_requests: Array<Option<Obj<Request>>>,
    flag: Out<bool>,
    array_of_statuses: StatusOut,
) -> Result<()> {
    test_all(count.0, &array_of_requests, &flag, array_of_statuses)
}

#[inline(always)]
pub fn waitany(
    count: Length,
    array_of_requests: Freed<Request>,
    index: Out<Option<usize>>,
    status: StatusOut,
) -> Result<()> {
    if count.0 > LONG {
        // A search that finds nothing costs more than this.
        engine::poll(|| false);
    }
    finish_any(until_found(|| search_any(count.0, &array_of_requests))?, &array_of_requests, &index, status)
}

#[inline(always)]
pub fn testany(
    count: Length,
    array_of_requests: Freed<Request>,
    index: Out<Option<usize>>,
    flag: Out<bool>,
    status: StatusOut,
) -> Result<()> {
    test_any(count.0, &array_of_requests, &index, &flag, status)
}

pub fn request_get_status_any(
    count: Length,
    array_of_requests: Array<Option<Obj<Request>>>,
    index: Out<Option<usize>>,
    flag: Out<bool>,
    status: StatusOut,
) -> Result<()> {
    test_any(count.0, &array_of_requests, &index, &flag, status)
}

pub fn waitsome(
    incount: Length,
    array_of_requests: Freed<Request>,
    outcount: Out<Option<usize>>,
    array_of_indices: Out<usize>,
    array_of_statuses: StatusOut,
) -> Result<()> {
    engine::poll(|| false);
    let found = until_found(|| search(0..incount.0, &array_of_requests))?;
    finish_some(found, incount.0, &array_of_requests, &outcount, &array_of_indices, array_of_statuses)
}

pub fn testsome(
    incount: Length,
    array_of_requests: Freed<Request>,
    outcount: Out<Option<usize>>,
    array_of_indices: Out<usize>,
    array_of_statuses: StatusOut,
) -> Result<()> {
    let found = search_after_progress(incount.0, &array_of_requests)?;
    finish_some(found, incount.0, &array_of_requests, &outcount, &array_of_indices, array_of_statuses)
}

pub fn request_get_status_some(
    incount: Length,
    array_of_requests: Array<Option<Obj<Request>>>,
    outcount: Out<Option<usize>>,
    array_of_indices: Out<usize>,
    array_of_statuses: StatusOut,
) -> Result<()> {
    let found = search_after_progress(incount.0, &array_of_requests)?;
    finish_some(found, incount.0, &array_of_requests, &outcount, &array_of_indices, array_of_statuses)
}

#[inline(always)]
pub fn start(request: Freed<Request>) -> Result<()> {
    startall(Length(1), request)
}

#[inline(always)]
pub fn startall(count: Length, array_of_requests: Freed<Request>) -> Result<()> {
    for index in 0..count.0 {
        let request =
            array_of_requests.at(index)?.ok_or_else(|| error!(MPI_ERR_REQUEST, "the request must not be null"))?;
        let started = if request.is_persistent() && !request.is_active() {
            request.start()
        } else {
            Err(error!(MPI_ERR_REQUEST, "only a persistent request that is not active can be started"))
        };
        started.map_err(|error| error.raised_on(request.owner.clone()))?;
    }
    Ok(())
}

pub fn cancel(request: Freed<Request>) -> Result<()> {
    request.live()?.cancel()
}

pub fn request_free(request: Freed<Request>) -> Result<()> {
    let freed = request.live()?;
    request.set(None)?;
    freed.release()
}
