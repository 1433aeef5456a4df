//! The start of every operation: the checks, and the choice of a road.

use std::ops::Range;

use super::batch::{Flattener, RECORD_BYTES, RECORD_RUNS, Run};
use super::exposed::Found;
use super::{Action, Osc, Target, Win};
use crate::buffer::{Buffer, pieces};
use crate::datatype::Datatype;
use crate::engine;
use crate::error::{Error, Result};
use crate::object::Obj;
use crate::sys::scratch::Scratch;

/// How much of a scattered accumulate is packed at a time: it stays in the first cache.
const BOUNCE: usize = 8 << 10;

/// The target buffer, as a call names it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub rank: usize,
    pub displacement: isize,
    pub count: usize,
    pub datatype: &'a Obj<Datatype>,
}

/// An action on the first `len` packed bytes of a site, which is not zero.
#[derive(Clone, Copy)]
struct Operation<'a> {
    action: Action,
    site: Site<'a>,
    operand: &'a Buffer,
    result: &'a Buffer,
    len: usize,
}

impl Site<'_> {
    /// Its packed size.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.count.saturating_mul(self.datatype.size())
    }

    /// The offset in the window of the datatype's origin, and those of the bytes that it spans.
    #[inline(always)]
    fn locate(&self, unit: isize) -> Option<(isize, Range<isize>)> {
        let (origin, map) = (self.displacement.checked_mul(unit)?, &self.datatype.map);
        let len = isize::try_from(self.len()).ok()?;
        if let Some(offset) = map.layout.as_run().filter(|_| map.dense) {
            let first = origin.checked_add(offset)?;
            return Some((origin, first..first.checked_add(len)?));
        }
        let ((first, span), reach) = (map.true_bounds(), map.extent().checked_mul(self.count as isize - 1)?);
        let first = origin.checked_add(first)?;
        Some((origin, first.checked_add(reach.min(0))?..first.checked_add(span)?.checked_add(reach.max(0))?))
    }

    #[cold]
    fn outside(&self, why: std::fmt::Arguments) -> Error {
        let (displacement, count, datatype) = (self.displacement, self.count, self.datatype.describe());
        error!(MPI_ERR_RMA_RANGE, "target_disp = {displacement}: {count} of {datatype} from there {why}")
    }

    fn unattached(&self) -> Error {
        self.outside(format_args!("are not all in memory that rank {} has attached", self.rank))
    }
}

impl Operation<'_> {
    /// Where its bytes start, if they are contiguous.
    #[inline(always)]
    fn contiguous(&self, origin: usize) -> Option<usize> {
        let map = &self.site.datatype.map;
        map.layout.as_run().filter(|_| map.dense || self.site.count == 1).map(|at| origin.wrapping_add_signed(at))
    }

    /// Cuts it into records, for a site whose origin is that address of the target's.
    fn flatten(&self, origin: usize, mut emit: impl FnMut(&[Run], Range<usize>) -> Result<()>) -> Result<()> {
        let mut step = if self.len <= RECORD_BYTES { self.len } else { self.action.whole_units(RECORD_BYTES) };
        if let Some(start) = self.contiguous(origin) {
            return pieces(self.len, step).try_for_each(|at| emit(&[Run::single(start + at.start, at.len())], at));
        }
        let (map, mut flat, mut done) = (&self.site.datatype.map, Flattener { origin, runs: Vec::new() }, 0);
        while done < self.len {
            let piece = done..self.len.min(done + step);
            flat.runs.clear();
            map.layout.walk(map.extent(), piece.clone(), &mut flat);
            if flat.runs.len() > RECORD_RUNS {
                step = self.action.whole_units(piece.len() / 2);
            } else {
                done = piece.end;
                emit(&flat.runs, piece)?;
            }
        }
        Ok(())
    }
}

impl Win {
    /// Starts an action on a site. `operand` may be reused at once, and `result` is filled by the time it completes.
    #[inline(always)]
    pub fn access(&self, action: Action, site: Site, operand: &Buffer, result: &Buffer) -> Result<()> {
        let target = &self.targets[site.rank];
        self.require_access(site.rank, target)?;
        let len = moved(action, site.len(), operand, result)?;
        if len == 0 {
            return Ok(());
        }
        let (operation, place) = (Operation { action, site, operand, result, len }, site.locate(target.unit));
        match (target.direct, &place) {
            (Some(base), Some((origin, span))) if (span.start | origin) >= 0 && span.end as usize <= target.size => {
                // SAFETY: the site is within the target's memory, which is mapped.
                unsafe { self.apply(target, operation, base.wrapping_offset(*origin)) };
                Ok(())
            }
            _ => self.access_indirectly(operation, place),
        }
    }

    /// # Safety
    /// The site lies in the target's window, and `origin` is our address for it.
    #[inline(always)]
    unsafe fn apply(&self, target: &Target, operation: Operation, origin: *mut u8) {
        let Operation { action, operand, result, len, .. } = operation;
        if action.changes() {
            self.unfenced.set(true);
        }
        // SAFETY: by the contract; `moved` has checked the lengths of the buffers.
        unsafe {
            match (operation.contiguous(origin as usize), operand.contiguous(), result.contiguous()) {
                (Some(start), Some(operand), Some(result)) => {
                    let _held = action.atomic.then(|| target.desk().update.hold());
                    action.apply(start as *mut u8, operand, result, len);
                }
                _ => apply_scattered(target, operation, origin),
            }
        }
    }

    #[inline(never)]
    fn access_indirectly(&self, operation: Operation, place: Option<(isize, Range<isize>)>) -> Result<()> {
        let (site, target) = (operation.site, &self.targets[operation.site.rank]);
        if self.is_dynamic() {
            let (origin, span) = place.filter(|(_, span)| span.start >= 0).ok_or_else(|| site.unattached())?;
            return self.access_attached(operation, origin as usize, span.start as usize..span.end as usize);
        }
        ensure!(site.displacement >= 0, MPI_ERR_DISP, "target_disp = {}: it must not be negative", site.displacement);
        match place {
            Some((origin, span)) if span.start >= 0 && span.end as usize <= target.size => {
                self.queue(operation, target.base.wrapping_add_signed(origin))
            }
            _ => Err(site.outside(format_args!(
                "do not fit in the window of rank {}, which has {} bytes in units of {}",
                site.rank, target.size, target.unit
            ))),
        }
    }

    fn access_attached(&self, operation: Operation, origin: usize, span: Range<usize>) -> Result<()> {
        let (site, rank) = (operation.site, operation.site.rank);
        if self.component == Osc::Pt2pt && rank != self.team.rank {
            // The target checks a record at a time, so it is asked first about what may take several.
            if operation.len > if operation.contiguous(origin).is_some() { RECORD_BYTES } else { RECORD_RUNS } {
                self.queue(Operation { action: Action::PROBE, ..operation }, origin)?;
                engine::block_on(self.settle(rank))?;
            }
            return self.queue(operation, origin);
        }
        let start = match self.find(rank, span.start, span.len()) {
            Found::Mapped(start) => start,
            Found::Private => return self.queue(operation, origin),
            Found::Apart => {
                self.with_list(rank, |list| {
                    operation
                        .flatten(origin, |runs, _| list.covers(runs).then_some(()).ok_or_else(|| site.unattached()))
                })?;
                if rank != self.team.rank {
                    // Part of it may be mapped, where the next accumulate would overtake it.
                    self.queue(operation, origin)?;
                    return engine::block_on(self.settle(rank));
                }
                span.start as *mut u8
            }
        };
        // SAFETY: the target has attached all of the site.
        unsafe { self.apply(&self.targets[rank], operation, start.wrapping_add(origin.wrapping_sub(span.start))) };
        Ok(())
    }

    /// `origin` is the site's address at the target.
    fn queue(&self, operation: Operation, origin: usize) -> Result<()> {
        let Operation { action, site, operand, result, len } = operation;
        if let Some(start) = operation.contiguous(origin).filter(|_| !action.atomic)
            && let Some(local) = if action.fetches { result } else { operand }.contiguous()
            // SAFETY: the site has been checked, and so has the length of the buffer.
            && unsafe {
                match self.component {
                    Osc::Sm => self.copy_if_long(site.rank, action, local, start, len),
                    Osc::Pt2pt => self.copy_over_fabric(site.rank, action, local, start, len),
                }
            }
        {
            return Ok(());
        }
        operation.flatten(origin, |runs, range| {
            self.add_to_batch(site.rank, |batch| batch.add(action, runs, range, operand, result));
            Ok(())
        })
    }
}

/// How many bytes of a site of `room` an action works on. As with messages, what receives may be the longer.
#[inline(always)]
fn moved(action: Action, room: usize, operand: &Buffer, result: &Buffer) -> Result<usize> {
    let len = if action.changes() { action.changed_len(operand.len()) } else { room };
    ensure!(len <= room, MPI_ERR_TYPE, "the origin gives {len} bytes, and the target buffer holds {room}");
    let holds = result.len();
    ensure!(!action.fetches || len <= holds, MPI_ERR_TYPE, "{len} bytes are fetched, and their buffer holds {holds}");
    Ok(len)
}

/// # Safety
/// As for [`Win::apply`].
#[inline(never)]
unsafe fn apply_scattered(target: &Target, operation: Operation, origin: *mut u8) {
    let Operation { action, site, operand, result, len } = operation;
    // SAFETY: by the contract.
    let memory = unsafe { Buffer::new(origin, site.count, site.datatype) }.expect("`locate` has checked its size");
    if !action.atomic {
        return if action.fetches { result.copy_from(&memory) } else { memory.copy_from(operand) };
    }
    let step = action.whole_units(len.min(BOUNCE));
    let (given, fetched) = (Scratch::new(action.operand_len(step)), Scratch::new(step));
    for piece in pieces(len, step) {
        // SAFETY: the piece is within each buffer that is used, and each scratch has room for it.
        unsafe {
            let taken = action.operand_len(piece.start)..action.operand_len(piece.end);
            let given = match operand.contiguous() {
                Some(start) => start.wrapping_add(taken.start),
                None => (operand.read(taken, given.start()), given.start()).1,
            };
            let held = target.desk().update.hold();
            if let Some(start) = memory.contiguous() {
                action.apply(start.add(piece.start), given, fetched.start(), piece.len());
            } else {
                let read = |to| (memory.read(piece.clone(), to), true).1;
                let write = |from| (memory.write(piece.clone(), from), true).1;
                action.apply_by_copies(read, write, given, fetched.start(), piece.len());
            }
            drop(held);
            if action.fetches {
                result.write(piece, fetched.start());
            }
        }
    }
}
