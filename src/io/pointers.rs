//! Where accesses start. Programs count in etypes; the pointers hold positions in the view's stream.

use super::File;
use super::view::View;
use crate::consts::{MPI_SEEK_CUR, MPI_SEEK_END, MPI_SEEK_SET};
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Position {
    /// An explicit offset, in etypes.
    At(i64),
    Individual,
    Shared,
    /// The shared pointer, taken by all ranks in their order.
    Ordered,
}

/// `offset` etypes from the position `origin`.
fn moved(view: &View, origin: usize, offset: i64) -> Result<usize> {
    let position = origin as i128 + i128::from(offset) * view.unit as i128;
    ensure!(position >= 0, MPI_ERR_ARG, "offset = {offset}: that is before the start of the view");
    ensure!(position <= i64::MAX.into(), MPI_ERR_ARG, "offset = {offset}: that is past the largest file");
    Ok(position as usize)
}

fn require_reachable(view: &View, start: usize, len: usize) -> Result<()> {
    let end = start.checked_add(len).filter(|&end| end <= isize::MAX as usize);
    let reachable = end.is_some_and(|end| len == 0 || view.bounds(&(start..end)).is_some());
    ensure!(reachable, MPI_ERR_ARG, "{len} bytes from byte {start} of the view are outside any file");
    Ok(())
}

impl File {
    /// Where an access of `len` bytes starts. A pointer moves past them all, even if the file ends sooner.
    pub(super) fn claim(&self, view: &View, position: Position, len: usize) -> Result<usize> {
        let start = match position {
            Position::At(offset) => self.require_random_access().and_then(|()| moved(view, 0, offset))?,
            Position::Individual => self.require_random_access().map(|()| self.pointer.get())?,
            Position::Shared => self.shared_pointer.advance(len),
            Position::Ordered => self.members.together(async |turn| {
                let lens = turn.share(len).await?;
                let sum = |lens: &[usize]| lens.iter().fold(0_usize, |sum, &len| sum.saturating_add(len));
                let first = turn.delegate(|| Ok(self.shared_pointer.advance(sum(&lens)))).await?;
                Ok(first.saturating_add(sum(&lens[..turn.team().rank])))
            })?,
        };
        require_reachable(view, start, len)?;
        if let Position::Individual = position {
            self.pointer.set(start + len);
        }
        Ok(start)
    }

    fn sought(&self, current: usize, offset: i64, whence: i32) -> Result<usize> {
        let view = self.view();
        let origin = match whence {
            MPI_SEEK_SET => 0,
            MPI_SEEK_CUR => current,
            MPI_SEEK_END => view.end_of_file(self.size()?),
            _ => return Err(error!(MPI_ERR_ARG, "whence = {whence}: it is none of the MPI_SEEK_ constants")),
        };
        moved(&view, origin, offset)
    }

    pub fn seek(&self, offset: i64, whence: i32) -> Result<()> {
        self.require_random_access()?;
        self.pointer.set(self.sought(self.pointer.get(), offset, whence)?);
        Ok(())
    }

    pub fn seek_shared(&self, offset: i64, whence: i32) -> Result<()> {
        self.require_random_access()?;
        let pointer = &self.shared_pointer;
        self.members.together(async |turn| {
            turn.require_same("offset", offset).await?;
            turn.delegate(|| self.sought(pointer.get(), offset, whence).map(|position| pointer.set(position))).await
        })
    }

    pub fn position(&self) -> Result<i64> {
        self.require_random_access()?;
        Ok((self.pointer.get() / self.view().unit) as i64)
    }

    pub fn shared_position(&self) -> i64 {
        (self.shared_pointer.get() / self.view().unit) as i64
    }

    pub fn byte_offset(&self, offset: i64) -> Result<i64> {
        let view = self.view();
        let position = moved(&view, 0, offset)?;
        if view.is_empty() {
            return Ok(view.displacement as i64);
        }
        require_reachable(&view, position, 1)?;
        Ok(view.offset(position) as i64)
    }
}
