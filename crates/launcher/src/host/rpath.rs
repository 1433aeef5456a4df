//! Whether a program would find its libraries before `LD_LIBRARY_PATH` is searched.

use std::fs::File;
use std::path::Path;

use object::elf::{DT_RPATH, DT_RUNPATH, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};

/// False for a script, and for a file that cannot be read.
pub fn is_in(program: &Path) -> bool {
    let search = || {
        let data = &ReadCache::new(File::open(program).ok()?);
        let header = FileHeader64::<Endianness>::parse(data).ok()?;
        let order = header.endian().ok()?;
        let entries =
            header.program_headers(order, data).ok()?.iter().find_map(|it| it.dynamic(order, data).ok()?)?;
        let has = |tag| entries.iter().any(|entry| entry.d_tag(order) == tag);
        Some(has(DT_RPATH) && !has(DT_RUNPATH))
    };
    search().unwrap_or(false)
}
