//! From a waiting thread's stack to the MPI call that it is in, and the program's line that made it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use addr2line::Loader;
use oxmpi_runtime::stall::Frame;

use crate::protocol::Call;

/// The programs and libraries that have been opened.
#[derive(Default)]
pub struct Binaries(HashMap<OsString, Option<Loader>>);

impl Binaries {
    fn open(&mut self, frame: &Frame) -> Option<&Loader> {
        self.0.entry(frame.file.clone()).or_insert_with(|| Loader::new(&frame.file).ok()).as_ref()
    }

    fn symbol(&mut self, frame: &Frame) -> Option<String> {
        // Without that table, the loader would give the nearest exported name.
        let binary = self.open(frame).filter(|binary| binary.get_section_range(b".symtab").is_some())?;
        Some(addr2line::demangle_auto(binary.find_symbol(frame.address)?.into(), None).into())
    }

    pub fn call_of(&mut self, stack: &[Frame]) -> Call {
        let mut names: Vec<_> = stack.iter().map(|frame| procedure(frame.symbol.as_ref()?)).collect();
        // The innermost frames are the library's.
        let beyond = stack.iter().position(|frame| frame.file != stack[0].file).unwrap_or(stack.len());
        if names[..beyond].iter().all(Option::is_none) {
            // It is linked statically, or a Fortran entry has jumped to its body.
            names.splice(..beyond, stack[..beyond].iter().map(|frame| procedure(&self.symbol(frame)?)));
        }
        let name = names[..beyond].iter().flatten().next();
        // A profiling tool's wrapper has the same name.
        let outermost = name.and_then(|name| names.iter().rposition(|other| other.as_ref() == Some(name)));
        let place = stack.get(outermost.map_or(beyond, |at| at + 1)).and_then(|frame| self.place(frame));
        Call { name: name.map_or("MPI", String::as_str).into(), place }
    }

    fn place(&mut self, frame: &Frame) -> Option<String> {
        let location = self.open(frame).and_then(|binary| binary.find_location(frame.address).ok()?);
        let line = location.and_then(|it| Some(format!("at {}:{}", it.file?, it.line?)));
        line.or_else(|| Some(format!("from {}+{:#x}", Path::new(&frame.file).file_name()?.display(), frame.address)))
    }
}

/// The standard's name for one of our C or Fortran symbols.
fn procedure(symbol: &str) -> Option<String> {
    let symbol = symbol.trim_start_matches("mpi::abi::fortran::entries::").split("::").next()?.to_ascii_lowercase();
    let stem = symbol
        .strip_prefix('p')
        .unwrap_or(&symbol)
        .strip_prefix("mpi_")?
        .trim_end_matches("_body")
        .trim_end_matches('_');
    let stem = ["_f08ts", "_f08", "_cfi"].iter().find_map(|suffix| stem.strip_suffix(suffix)).unwrap_or(stem);
    let (first, rest) = stem.split_at_checked(1)?;
    Some(format!("MPI_{}{rest}", first.to_ascii_uppercase()))
}
