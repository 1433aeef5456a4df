//! The files that Fortran programs include or use.
//!
//! The names of the modules and of the operators' functions are Open MPI's, because gfortran makes symbols of them.

use std::collections::BTreeSet;

use super::interfaces::{self, ANY_ARRAY};
use super::parameters::ADDRESS;
use super::{Dialect, Routine, constants};
use crate::values::Handle;

const NOTICE: &str = "! The MPI interface of oxmpi. SPDX-License-Identifier: BSD-3-Clause\n";

/// The classes that have attributes, with their types.
const CACHING: [(&str, &str); 3] = [("Comm", "Comm"), ("Type", "Datatype"), ("Win", "Win")];

/// File names with their contents.
pub fn files(plain: &[Routine], f08: &[Routine], header: &str, handles: &[Handle]) -> [(&'static str, String); 5] {
    let shared = constants::all(Dialect::Integers, header, handles) + &externals();
    let functions = format!(
        "external MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK
double precision MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK
external MPI_AINT_ADD, MPI_AINT_DIFF
external PMPI_AINT_ADD, PMPI_AINT_DIFF
{ADDRESS} MPI_AINT_ADD, MPI_AINT_DIFF
{ADDRESS} PMPI_AINT_ADD, PMPI_AINT_DIFF\n"
    );
    let included = format!("{shared}{functions}{}", constants::sizeof("", 7));
    let sizeof = constants::sizeof("", 15) + &constants::sizeof("P", 15);
    let sync_reg = |prefix, suffix, buffer: &str| {
        let name = format!("{prefix}MPI_F_sync_reg");
        format!("interface {name}\nsubroutine {name}{suffix}(buf)\n{buffer}\nend subroutine\nend interface\n")
    };
    let sync_regs = |suffix, buffer: &str| sync_reg("", suffix, buffer) + &sync_reg("P", suffix, buffer);

    let mpi = [
        shared,
        sizeof.clone(),
        sync_regs("", &format!("{ANY_ARRAY} buf\ntype(*), target :: buf(*)")),
        interfaces::plain(plain),
    ];
    let mpi_f08 = [callbacks(), sizeof, sync_regs("_f08ts", "type(*), target :: buf(..)"), interfaces::f08(f08)];
    let f08_types = constants::all(Dialect::F08, header, handles);
    [
        ("mpif.h", included.lines().map(|line| format!("      {line}\n")).collect()),
        ("mpif-ext.h", "! The MPIX_ procedures need no declarations beyond mpif.h.\n".into()),
        ("mpi_types.f90", types(handles)),
        ("mpi.f90", module("mpi", "mpi_types", &mpi.concat()) + &extensions("mpi", plain, header)),
        (
            "mpi_f08.f90",
            module("mpi_f08_types", "mpi_types", &f08_types)
                + &module("mpi_f08", "mpi_f08_types", &mpi_f08.concat())
                + &extensions("mpi_f08", f08, header),
        ),
    ]
    .map(|(file, text)| (file, format!("{NOTICE}{text}")))
}

fn module(name: &str, used: &str, body: &str) -> String {
    let pointers = "use, intrinsic :: iso_c_binding, only: c_ptr";
    format!("module {name}\n{pointers}\nuse {used}\nimplicit none\nprivate :: c_ptr\n{body}end module\n")
}

/// Open MPI keeps the `MPIX_` names in a module of their own.
fn extensions(parent: &str, routines: &[Routine], header: &str) -> String {
    let calls = routines.iter().map(|routine| routine.export.name.as_str()).filter(|name| !name.ends_with("_c"));
    let names = calls.chain(crate::values::integers(header).into_iter().map(|(name, _)| name));
    let used: String =
        names.filter(|name| name.starts_with("MPIX_")).map(|name| format!("use {parent}, only: {name}\n")).collect();
    format!("module {parent}_ext\n{used}end module\n")
}

fn types(handles: &[Handle]) -> String {
    let mut declared = "type, bind(C) :: MPI_Status
  integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR
  integer, private :: internal(3)
end type\n"
        .to_owned();
    let mut functions = String::new();
    for class in handles.iter().map(|handle| &handle.c_type).collect::<BTreeSet<_>>() {
        declared += &format!("type, bind(C) :: {class}\n  integer :: MPI_VAL\nend type\n");
        for (word, operator) in [("eq", "=="), ("ne", "/=")] {
            let name = format!("o{}_op_{word}", class.to_lowercase());
            declared += &format!("interface operator({operator})\n  module procedure {name}\nend interface\n");
            functions += &format!(
                "elemental logical function {name}(a, b)
  type({class}), intent(in) :: a, b
  {name} = a%MPI_VAL {operator} b%MPI_VAL
end function\n"
            );
        }
    }
    format!("module mpi_types\nimplicit none\n{declared}contains\n{functions}end module\n")
}

fn externals() -> String {
    let prefixes = CACHING.iter().map(|(class, _)| format!("MPI_{}", class.to_uppercase())).chain(["MPI".into()]);
    let three = |prefix| ["NULL_COPY", "DUP", "NULL_DELETE"].map(|name| format!("external {prefix}_{name}_FN\n"));
    prefixes.flat_map(three).collect::<String>() + "external MPI_CONVERSION_FN_NULL\n"
}

/// `mpi_f08`'s abstract interfaces, and the predefined procedures that have them.
fn callbacks() -> String {
    let (mut text, mut predefined) = (String::new(), String::new());
    let mut add = |name: &str, dummies: &[&str], instances: &str| {
        let names: Vec<_> = (0..dummies.len()).map(|index| format!("x{index}")).collect();
        let lines: String = dummies.iter().zip(&names).map(|(kind, name)| format!("  {kind} :: {name}\n")).collect();
        text += &format!("subroutine MPI_{name}({})\n  import\n{lines}end subroutine\n", names.join(", "));
        if !instances.is_empty() {
            predefined += &format!("procedure(MPI_{name}) :: {instances}\n");
        }
    };
    let (int, address, pointer, datatype) = ("integer", ADDRESS, "type(c_ptr), value", "type(MPI_Datatype)");
    for (class, handle) in CACHING {
        let handle = &format!("type(MPI_{handle})");
        let copy = [handle, int, address, address, address, "logical", int];
        add(&format!("{class}_copy_attr_function"), &copy, &format!("MPI_{class}_null_copy_fn, MPI_{class}_dup_fn"));
        let delete = [handle, int, address, address, int];
        add(&format!("{class}_delete_attr_function"), &delete, &format!("MPI_{class}_null_delete_fn"));
    }
    for class in ["Comm", "File", "Session", "Win"] {
        add(&format!("{class}_errhandler_function"), &[&format!("type(MPI_{class})"), int], "");
    }
    for (suffix, count) in [("", int), ("_c", "integer(MPI_COUNT_KIND)")] {
        add(&format!("User_function{suffix}"), &[pointer, pointer, count, datatype], "");
        let convert = [pointer, datatype, count, pointer, "integer(MPI_OFFSET_KIND)", address, int];
        add(&format!("Datarep_conversion_function{suffix}"), &convert, &format!("MPI_Conversion_fn_null{suffix}"));
    }
    add("Datarep_extent_function", &[datatype, address, address, int], "");
    add("Grequest_query_function", &[address, "type(MPI_Status)", int], "");
    add("Grequest_free_function", &[address, int], "");
    add("Grequest_cancel_function", &[address, "logical", int], "");
    format!("abstract interface\n{text}end interface\n{predefined}")
}
