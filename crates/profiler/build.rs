//! Generates the wrappers.

use std::env;
use std::path::Path;

fn main() {
    for input in ["src/api", "src/abi/standard.txt", "ompi-compat/handles.txt"] {
        println!("cargo::rerun-if-changed=../../{input}");
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    oxmpi_generator::generate_profiler(Path::new("../.."), Path::new(&out));
}
