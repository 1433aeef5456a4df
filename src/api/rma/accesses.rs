//! Put, get and the accumulates.

use crate::api::prelude::*;
use crate::rma::{Action, Site, Win};

/// `None` for `MPI_PROC_NULL`.
#[inline(always)]
fn site<'a>(
    win: &Win,
    rank: Rank,
    displacement: isize,
    count: Count,
    datatype: &'a Committed,
) -> Result<Option<Site<'a>>> {
    Ok(rank.or_nobody(win.size())?.map(|rank| Site { rank, displacement, count: count.0, datatype }))
}

/// Runs a call that fetches from `rank`, and gives the request for it.
#[inline(always)]
fn fetching(win: &Obj<Win>, rank: Rank, request: &Out<Obj<Request>>, call: impl FnOnce() -> Result<()>) -> Result<()> {
    request.required()?;
    call()?;
    request.set(win.fetched(rank.or_nobody(win.size())?))
}

#[inline(always)]
pub fn put(
    origin_addr: SendBuf,
    origin_count: Count,
    origin_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    win: Obj<Win>,
) -> Result<()> {
    let Some(site) = site(&win, target_rank, target_disp, target_count, &target_datatype)? else { return Ok(()) };
    win.access(Action::PUT, site, &origin_addr.of(origin_count, &origin_datatype)?, &Buffer::EMPTY)
}

/// The origin's buffer is free once the call returns, as with every operand.
pub fn rput(
    origin_addr: SendBuf,
    origin_count: Count,
    origin_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    win: Obj<Win>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?;
    put(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, win)?;
    request.set(Request::finished())
}

#[inline(always)]
pub fn get(
    origin_addr: RecvBuf,
    origin_count: Count,
    origin_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    win: Obj<Win>,
) -> Result<()> {
    let Some(site) = site(&win, target_rank, target_disp, target_count, &target_datatype)? else { return Ok(()) };
    win.access(Action::GET, site, &Buffer::EMPTY, &origin_addr.of(origin_count, &origin_datatype)?)
}

pub fn rget(
    origin_addr: RecvBuf,
    origin_count: Count,
    origin_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    win: Obj<Win>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    fetching(&win.clone(), target_rank, &request, || {
        get(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, win)
    })
}

#[inline(always)]
pub fn accumulate(
    origin_addr: SendBuf,
    origin_count: Count,
    origin_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    op: Obj<Op>,
    win: Obj<Win>,
) -> Result<()> {
    let Some(site) = site(&win, target_rank, target_disp, target_count, &target_datatype)? else { return Ok(()) };
    let (action, operand) =
        (Action::accumulate(&op, &target_datatype, false)?, origin_addr.of(origin_count, &origin_datatype)?);
    action.check_operand(&operand, &origin_datatype)?;
    win.access(action, site, &operand, &Buffer::EMPTY)
}

pub fn raccumulate(
    origin_addr: SendBuf,
    origin_count: Count,
    origin_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    op: Obj<Op>,
    win: Obj<Win>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    request.required()?;
    accumulate(
        origin_addr,
        origin_count,
        origin_datatype,
        target_rank,
        target_disp,
        target_count,
        target_datatype,
        op,
        win,
    )?;
    request.set(Request::finished())
}

/// With `MPI_NO_OP` the origin's arguments mean nothing.
pub fn get_accumulate(
    origin_addr: SendBuf,
    origin_count: Late<Count>,
    origin_datatype: Late<Committed>,
    result_addr: RecvBuf,
    result_count: Count,
    result_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    op: Obj<Op>,
    win: Obj<Win>,
) -> Result<()> {
    let Some(site) = site(&win, target_rank, target_disp, target_count, &target_datatype)? else { return Ok(()) };
    let (action, mut operand) = (Action::accumulate(&op, &target_datatype, true)?, Buffer::EMPTY);
    if action.changes() {
        operand = origin_addr.late(&origin_count, &origin_datatype)?;
        action.check_operand(&operand, &origin_datatype.get()?.0)?;
    }
    exchange(&win, action, site, &operand, &result_addr.of(result_count, &result_datatype)?)
}

/// The standard forbids one buffer for both operand and result, but programs get away with it elsewhere.
#[inline(always)]
fn exchange(win: &Win, action: Action, site: Site, operand: &Buffer, result: &Buffer) -> Result<()> {
    let copy =
        (operand.contiguous() == result.contiguous() && result.contiguous().is_some()).then(|| operand.to_scratch());
    win.access(action, site, &copy.as_ref().map_or_else(|| operand.clone(), Buffer::over), result)
}

pub fn rget_accumulate(
    origin_addr: SendBuf,
    origin_count: Late<Count>,
    origin_datatype: Late<Committed>,
    result_addr: RecvBuf,
    result_count: Count,
    result_datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    target_count: Count,
    target_datatype: Committed,
    op: Obj<Op>,
    win: Obj<Win>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    fetching(&win.clone(), target_rank, &request, || {
        get_accumulate(
            origin_addr,
            origin_count,
            origin_datatype,
            result_addr,
            result_count,
            result_datatype,
            target_rank,
            target_disp,
            target_count,
            target_datatype,
            op,
            win,
        )
    })
}

#[inline(always)]
pub fn fetch_and_op(
    origin_addr: SendBuf,
    result_addr: RecvBuf,
    datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    op: Obj<Op>,
    win: Obj<Win>,
) -> Result<()> {
    let Some(site) = site(&win, target_rank, target_disp, Count(1), &datatype)? else { return Ok(()) };
    let action = Action::accumulate(&op, &datatype, true)?;
    let operand = if action.changes() { origin_addr.of(Count(1), &datatype)? } else { Buffer::EMPTY };
    exchange(&win, action, site, &operand, &result_addr.of(Count(1), &datatype)?)
}

pub fn compare_and_swap(
    origin_addr: SendBuf,
    compare_addr: SendBuf,
    result_addr: RecvBuf,
    datatype: Committed,
    target_rank: Rank,
    target_disp: MPI_Aint,
    win: Obj<Win>,
) -> Result<()> {
    let action = Action::compare_and_swap(&datatype)?;
    let Some(site) = site(&win, target_rank, target_disp, Count(1), &datatype)? else { return Ok(()) };
    let (mut values, len) = ([0_i128; 2], datatype.size());
    let operand = Buffer::of(&mut values).slice(0..2 * len);
    operand.slice(0..len).copy_from(&origin_addr.of(Count(1), &datatype)?);
    operand.slice(len..2 * len).copy_from(&compare_addr.of(Count(1), &datatype)?);
    win.access(action, site, &operand, &result_addr.of(Count(1), &datatype)?)
}
