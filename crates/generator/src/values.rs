//! The ABI's constants and predefined handles, which C and Rust take from one source.

use std::collections::HashSet;
use std::fmt::Write;

use crate::Abi;

pub struct Handle {
    pub name: Option<String>,
    pub c_type: String,
    pub symbol: String,
    /// The Fortran handle, or -1 if it has none.
    pub fortran: i32,
    /// Its value in the standard ABI, when that is the one being built.
    pub number: Option<i32>,
}

pub fn handles(table: &str) -> Vec<Handle> {
    let row = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, c_type, symbol, fortran] => Handle {
            name: (name != "-").then(|| name.to_owned()),
            c_type: c_type.to_owned(),
            symbol: symbol.to_owned(),
            fortran: fortran.parse().expect("a Fortran handle is a number"),
            number: None,
        },
        _ => panic!("handles.txt: expected four columns in {line:?}"),
    };
    table.lines().filter(|line| !line.starts_with('#')).map(row).collect()
}

/// The handles that are not synonyms.
pub fn distinct(handles: &[Handle]) -> Vec<&Handle> {
    let mut seen = HashSet::new();
    handles.iter().filter(|handle| seen.insert(&handle.symbol)).collect()
}

/// Executables copy-relocate the predefined objects, so their sizes are part of the ABI.
fn object_size(c_type: &str) -> usize {
    match c_type {
        "MPI_Op" => 2048,
        "MPI_File" => 1536,
        "MPI_Errhandler" => 1024,
        "MPI_Comm" | "MPI_Datatype" | "MPI_Win" | "MPI_Session" => 512,
        _ => 256,
    }
}

/// Each `#define` of a header whose value is a decimal integer.
pub fn integers(header: &str) -> Vec<(&str, i32)> {
    let defined = header.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["#define", name, value] => Some((name, value.trim_matches(['(', ')']).parse().ok()?)),
        _ => None,
    });
    defined.collect()
}

/// The body of the `consts` module: each integer and special address of the header, and each predefined object.
pub fn rust(abi: Abi, header: &str, handles: &[Handle]) -> String {
    let mut source = format!("pub const STANDARD_ABI: bool = {};\n", abi == Abi::Standard);
    for (name, value) in integers(header) {
        writeln!(source, "pub const {name}: i32 = {value};").expect("a string grows");
    }
    for line in header.lines() {
        if let ["#define", name, cast, .., value] = line.split_whitespace().collect::<Vec<_>>()[..]
            && cast.starts_with("OMPI_CAST(")
        {
            let value = value.trim_end_matches(')');
            writeln!(source, "pub const {name}: usize = {value}isize as usize;").expect("a string grows");
        }
    }
    let mut table = String::new();
    for Handle { name, c_type, symbol, fortran, number } in distinct(handles) {
        let (name, size) = (name.clone().unwrap_or_else(|| symbol.to_uppercase()), object_size(c_type));
        let export = format!("#[unsafe(export_name = \"{symbol}\")]");
        let storage = format!("Storage<{size}> = Storage::numbered({})", number.unwrap_or(0));
        writeln!(source, "{export} pub static {name}: {storage};").expect("a string grows");
        let fields = format!("name: {name:?}, c_type: {c_type:?}, storage: {name}.place(), fortran: {fortran}");
        writeln!(table, "    Predefined {{ {fields} }},").expect("a string grows");
    }
    format!("{source}pub static PREDEFINED: &[Predefined] = &[\n{table}];\n")
}
