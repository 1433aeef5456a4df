//! The interface blocks of the two modules. Each routine has two, for its `MPI_` and its `PMPI_` name.

use std::collections::BTreeMap;

use super::parameters::{ADDRESS, C_POINTER, Parameter};
use super::{Dialect, Routine};

pub const ANY_ARRAY: &str = "!GCC$ ATTRIBUTES NO_ARG_CHECK ::";

/// `use mpi`. Only what takes a C pointer as well as an address is generic, because a generic call must match in rank.
pub fn plain(routines: &[Routine]) -> String {
    let mut text = String::new();
    for (routine, prefix) in routines.iter().flat_map(|routine| [(routine, ""), (routine, "P")]) {
        let name = format!("{prefix}{}", routine.export.name);
        let body = body(routine, &name, "");
        let baseptr = |fortran_type| format!("{fortran_type}, intent(inout) :: baseptr");
        text += &if body.contains(&baseptr(ADDRESS)) {
            let other = body.replace(&baseptr(ADDRESS), &baseptr(C_POINTER)).replace(&name, &format!("{name}_cptr"));
            format!("interface {name}\n{body}{other}end interface\n")
        } else {
            format!("interface\n{body}end interface\n")
        };
    }
    text
}

/// `use mpi_f08`, where the large form of a call has the same generic name.
pub fn f08(routines: &[Routine]) -> String {
    let mut generics: BTreeMap<&str, Vec<&Routine>> = BTreeMap::new();
    for routine in routines {
        // Fortran cannot choose by a callback's interface.
        let apart = routine.dummies().any(|dummy| dummy.fortran_type.starts_with("procedure"));
        let name = routine.export.name.as_str();
        generics.entry(name.strip_suffix("_c").filter(|_| !apart).unwrap_or(name)).or_default().push(routine);
    }
    let mut text = String::new();
    for (generic, mut specifics) in generics {
        specifics.sort_by_key(|routine| routine.is_large());
        specifics.dedup_by_key(|routine| kinds(routine));
        for prefix in ["", "P"] {
            text += &format!("interface {prefix}{generic}\n");
            for routine in &specifics {
                let name = format!("{prefix}{}", routine.export.name);
                // Without BIND(C), gfortran passes a short-lived copy of a section such as `particles%mass`.
                let binding = format!(" bind(C, name=\"{}_cfi\")", name.to_lowercase());
                let specific = format!("{name}_f08{}", if routine.has_buffers() { "ts" } else { "" });
                text += &body(routine, &specific, if routine.keeps_buffers() { &binding } else { "" });
            }
            text += "end interface\n";
        }
    }
    text
}

/// What tells two specifics apart. Addresses and counts are of one kind.
fn kinds(routine: &Routine) -> Vec<String> {
    routine.dummies().map(|dummy| dummy.fortran_type.replace("ADDRESS", "COUNT")).collect()
}

fn body(routine: &Routine, name: &str, binding: &str) -> String {
    let ierror = routine.has_ierror().then_some("ierror");
    let keywords: Vec<_> = routine.dummies().map(|dummy| dummy.keyword.as_str()).chain(ierror).collect();
    let unit = if routine.is_function() { "function" } else { "subroutine" };
    let mut lines = vec![format!("{unit} {name}({}){binding}", keywords.join(", ")), "import".into()];
    lines.extend(routine.dummies().map(|dummy| declaration(routine, dummy)));
    let optional = if routine.dialect == Dialect::F08 { ", optional" } else { "" };
    lines.extend(ierror.map(|ierror| format!("integer{optional}, intent(out) :: {ierror}")));
    if routine.is_function() {
        lines
            .push(format!("{} :: {name}", if routine.export.returned == "f64" { "double precision" } else { ADDRESS }));
    }
    format!("{}\nend {unit}\n", lines.join("\n  "))
}

fn declaration(routine: &Routine, dummy: &Parameter) -> String {
    let Parameter { keyword, fortran_type, dimensions, .. } = dummy;
    let intent = dummy.intent.map_or(String::new(), |intent| format!(", intent({intent})"));
    if !dummy.is_buffer() {
        return format!("{fortran_type}{intent} :: {keyword}{dimensions}");
    }
    // Of anything but a target, gfortran assumes that a later call cannot reach it.
    match (routine.dialect, routine.keeps_buffers()) {
        (Dialect::F08, true) => format!("type(*){intent}, asynchronous, target :: {keyword}(..)"),
        (Dialect::F08, false) => format!("type(*){intent}, target :: {keyword}(..)"),
        (Dialect::Integers, _) => format!("{ANY_ARRAY} {keyword}\n  type(*), target :: {keyword}(*)"),
    }
}
