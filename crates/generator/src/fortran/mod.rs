//! The Fortran forms of the procedures.
//!
//! ```text
//! C export ──► parameters ──► entries ──► fortran.rs, and its aliases in the linker script
//!                        └──► interfaces ─┐
//! mpi.h.in, handles.txt ──► constants ────┴──► modules ──► mpif.h, mpi.f90, mpi_f08.f90
//! ```

mod constants;
mod entries;
mod interfaces;
mod modules;
mod parameters;
pub mod symbols;

use std::path::Path;

use crate::exports::{self, Export};
use crate::kinds::{Kinds, Width};
use crate::procedures::{Procedure, Returns};
use crate::values::Handle;
use crate::write;
use parameters::Parameter;

/// MPI-1's calls, which `mpi_f08` lacks. Their addresses and attributes are default integers.
const OLD: &str = "Address Attr_delete Attr_get Attr_put Errhandler_create Errhandler_get Errhandler_set Keyval_create \
    Keyval_free Type_extent Type_hindexed Type_hvector Type_lb Type_struct Type_ub";

/// Parts of the names that only C has.
const ONLY_C: [&str; 7] = ["MPI_T_", "MPIX_Query_", "_c2f", "_f2c", "_f082c", "_toint", "_fromint"];

/// Parts of the names of calls that have no request or window, yet use a buffer's address later.
const KEEP_ADDRESSES: [&str; 4] = ["_begin", "_end", "_attach", "_address"];

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// `mpif.h` and `use mpi`.
    Integers,
    F08,
}

/// One C export, as one dialect has it.
struct Routine<'a> {
    procedure: &'a Procedure,
    export: &'a Export,
    dialect: Dialect,
    parameters: Vec<Parameter>,
}

impl<'a> Routine<'a> {
    fn new(procedure: &'a Procedure, export: &'a Export, dialect: Dialect) -> Option<Self> {
        let name = export.name.as_str();
        let old = OLD.split(' ').any(|old| name.strip_prefix("MPI_") == Some(old));
        let absent = if dialect == Dialect::F08 { old } else { name.ends_with("_c") };
        let exists = !absent && !ONLY_C.iter().any(|part| name.contains(part));
        exists.then(|| Self { procedure, export, dialect, parameters: parameters::of(procedure, export, dialect, old) })
    }

    fn is_function(&self) -> bool {
        matches!(self.procedure.returns, Returns::Value(_))
    }

    fn has_ierror(&self) -> bool {
        !self.is_function() && self.export.name != "MPI_Pcontrol"
    }

    fn is_large(&self) -> bool {
        self.export.width == Width::Large || self.export.name.ends_with("_c")
    }

    /// Those that Fortran passes.
    fn dummies(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.parameters.iter().filter(|parameter| !parameter.fortran_type.is_empty())
    }

    fn has_buffers(&self) -> bool {
        self.parameters.iter().any(Parameter::is_buffer)
    }

    /// Whether a buffer is in use after the call returns, so that a copy must never stand in for it.
    fn keeps_buffers(&self) -> bool {
        let lasts = |(_, c_type): &(String, String)| c_type.ends_with("MPI_Request") || c_type.ends_with("MPI_Win");
        let named = KEEP_ADDRESSES.iter().any(|part| self.export.name.contains(part));
        self.has_buffers() && (named || self.export.declared.iter().any(lasts))
    }
}

/// Returns what to add to the linker script.
pub fn generate(
    _: &Path,
    procedures: &[Procedure],
    kinds: &Kinds,
    header: &str,
    handles: &[Handle],
    rust_dir: &Path,
    abi_dir: &Path,
) -> String {
    let exports: Vec<_> = procedures.iter().map(|procedure| (procedure, exports::of(procedure, kinds))).collect();
    let each = exports.iter().flat_map(|(procedure, exports)| exports.iter().map(move |export| (*procedure, export)));
    let [plain, f08] = [Dialect::Integers, Dialect::F08].map(|dialect| {
        each.clone().filter_map(|(procedure, export)| Routine::new(procedure, export, dialect)).collect::<Vec<_>>()
    });
    for (file, text) in modules::files(&plain, &f08, header, handles) {
        write(&abi_dir.join(file), &text);
    }
    let entries = entries::all(&plain, &f08);
    write(&rust_dir.join("fortran.rs"), &entries.source);
    entries.script
}
