//! Turns the typed procedures in `src/api` into everything that mentions them twice.
//!
//! ```text
//! src/api/*.rs ──► procedures ──► exports.rs ──► cbindgen ──► mpi.h
//! handles.txt, mpi.h.in ──► consts.rs            └──► libmpi.ld and the symbol lists
//! ```
//!
//! It serves one [`Abi`] at a time, for which the whole library is compiled.
//! It runs inside the build script, where a panic is the way to report a fault.

mod exports;
mod fortran;
mod header;
mod kinds;
mod link;
mod procedures;
mod profiler;
mod standard;
mod values;

use std::fs;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Abi {
    OpenMpi,
    /// MPI 5.0's, which has no Fortran.
    Standard,
}

/// Reads the source tree at `root`. Rust goes to `rust_dir`; what C and the linker need, to `abi_dir`.
pub fn generate(abi: Abi, root: &Path, rust_dir: &Path, abi_dir: &Path) {
    let read = |path: &str| read(root, path);
    let mut template = read("mpi.h.in");
    let mut handles = values::handles(&read("ompi-compat/handles.txt"));
    if abi == Abi::Standard {
        let table = read("src/abi/standard.txt");
        let numbers = standard::Numbers::parse(&table);
        template = numbers.define(&template);
        numbers.number(&mut handles);
    }
    let (procedures, kinds) = scan_api(root);
    let exports: Vec<_> = procedures.iter().flat_map(|procedure| exports::of(procedure, &kinds)).collect();

    let source: String = exports.iter().map(|export| export.source.as_str()).collect();
    write(&rust_dir.join("exports.rs"), &source);
    write(&rust_dir.join("consts.rs"), &values::rust(abi, &template, &handles));
    let template = header::sections(abi, &template);

    fs::create_dir_all(abi_dir).expect("the target folder is writable");
    write(&abi_dir.join("mpi.h"), &header::render(abi, &template, &handles, &rust_dir.join("exports.rs")));
    let names: Vec<_> = exports.iter().map(|export| export.name.as_str()).collect();
    let files = if abi == Abi::Standard {
        link::files("", &names, &[])
    } else {
        let script = read("ompi-compat/libmpi.ld.in")
            + "EXTERN(oxmpi_inventory)\n"
            + &fortran::generate(root, &procedures, &kinds, &template, &handles, rust_dir, abi_dir);
        link::files(&script, &names, &handles)
    };
    for (file, text) in files {
        write(&abi_dir.join(file), &text);
    }
}

/// Writes the profiler's wrappers, which serve both ABIs.
pub fn generate_profiler(root: &Path, rust_dir: &Path) {
    let [ours, mut standard] = [(); 2].map(|()| values::handles(&read(root, "ompi-compat/handles.txt")));
    standard::Numbers::parse(&read(root, "src/abi/standard.txt")).number(&mut standard);
    let (procedures, kinds) = scan_api(root);
    write(&rust_dir.join("wrappers.rs"), &profiler::source(&procedures, &kinds, [&ours, &standard]));
}

fn read(root: &Path, path: &str) -> String {
    fs::read_to_string(root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn scan_api(root: &Path) -> (Vec<procedures::Procedure>, kinds::Kinds) {
    let mut modules = parse_folder(&root.join("src/api"), "api");
    let kinds = kinds::Kinds::scan(&modules);
    modules.retain(|(module, _)| !module.starts_with("api::kinds"));
    (procedures::scan(&modules), kinds)
}

/// Each module in and below a folder, with its path, in a fixed order.
fn parse_folder(folder: &Path, parent: &str) -> Vec<(String, syn::File)> {
    let entries = fs::read_dir(folder).expect("the source folder is readable");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("the source folder is readable").path()).collect();
    paths.sort();
    let mut modules = Vec::new();
    for path in paths {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let module = if stem == "mod" { parent.to_owned() } else { format!("{parent}::{stem}") };
        if path.is_dir() {
            modules.extend(parse_folder(&path, &module));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).expect("the source file is readable");
            modules
                .push((module, syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))));
        }
    }
    modules
}

/// Leaves an unchanged file alone, so that make rebuilds nothing because of it.
fn write(path: &Path, text: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
}
