//! The Fortran forms of the procedures.

use std::path::Path;

use crate::kinds::Kinds;
use crate::procedures::Procedure;
use crate::values::Handle;

/// Returns what to add to the linker script.
pub fn generate(_: &Path, _: &[Procedure], _: &Kinds, _: &str, _: &[Handle], _: &Path, _: &Path) -> String {
    String::new()
}
