//! Files and data representations.

pub mod files;
pub mod reads;
pub mod representations;
pub mod writes;

use super::prelude::*;
use crate::io::{Data, Direction};

/// The program's side of a read or a write. Only a read's buffer is written.
fn data<const WRITTEN: bool>(buf: Address<WRITTEN>, count: Count, datatype: Committed) -> Result<Data> {
    let direction = if WRITTEN { Direction::Read } else { Direction::Write };
    Ok(Data { direction, buffer: buf.of(count, &datatype)?, address: buf.address(), datatype: datatype.0 })
}
