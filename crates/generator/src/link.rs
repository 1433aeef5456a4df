//! The linker script that gives each `PMPI_` function its `MPI_` alias, and the lists that go with it.

use crate::values::{Handle, distinct};

/// File names with their contents.
pub fn files(template: &str, functions: &[&str], handles: &[Handle]) -> [(&'static str, String); 4] {
    let aliases = functions.iter().map(|name| format!("EXTERN(P{name}) {name} = P{name};\n"));
    let objects = distinct(handles).into_iter().map(|handle| format!("EXTERN({})\n", handle.symbol));
    let script: String = [template.to_owned()].into_iter().chain(aliases).chain(objects).collect();

    let mut globals = Vec::new();
    for statement in script.lines().filter_map(|line| line.strip_prefix("EXTERN(")) {
        let words = statement.split([' ', ')', '=', ';']);
        globals.extend(words.filter(|word| !word.is_empty()));
    }
    globals.sort_unstable();
    globals.dedup();
    // A profiling tool may define Fortran's names too.
    let is_fortran =
        |name: &&str| name.starts_with("mpi") && globals.binary_search(&format!("p{name}").as_str()).is_ok();
    let weak: Vec<_> = functions.iter().copied().chain(globals.iter().copied().filter(is_fortran)).collect();
    [
        ("libmpi.map", format!("{{ global: {}; }};\n", globals.join("; "))),
        ("global.txt", globals.join("\n") + "\n"),
        ("weak.txt", weak.join("\n") + "\n"),
        ("libmpi.ld", script.clone()),
    ]
}
