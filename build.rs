//! Generates the bindings and compiles the C shims.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use oxmpi_generator::Abi;

const OFI_SHIM: &str = "src/transport/ofi/shim.c";

fn main() {
    for input in ["src/api", "src/abi/standard.txt", "src/op/wide_floats.c", OFI_SHIM, "mpi.h.in", "ompi-compat"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let (wanted, folder) =
        if cfg!(feature = "standard-abi") { (Abi::Standard, "standard_abi") } else { (Abi::OpenMpi, "abi") };
    // Beside the libraries, where the Makefile can name it: in target/<profile>.
    let abi = out.ancestors().nth(3).expect("OUT_DIR is three levels below the profile").join(folder);
    oxmpi_generator::generate(wanted, Path::new("."), &out, &abi);

    cc::Build::new().file("src/op/wide_floats.c").flag("-fvisibility=hidden").compile("wide_floats");

    // Only its headers are needed: the library is loaded when a job wants it.
    println!("cargo::rustc-check-cfg=cfg(libfabric)");
    if let Ok(found) = pkg_config::Config::new().atleast_version("1.13").cargo_metadata(false).probe("libfabric") {
        cc::Build::new().file(OFI_SHIM).includes(found.include_paths).flag("-fvisibility=hidden").compile("ofi_shim");
        println!("cargo::rustc-cfg=libfabric");
    }

    // Only lld takes a second version script, which the cdylib needs to show the MPI_ names.
    if links_with_lld() {
        println!("cargo::rustc-cdylib-link-arg={}", abi.join("libmpi.ld").display());
        println!("cargo::rustc-cdylib-link-arg=-Wl,--version-script={}", abi.join("libmpi.map").display());
    }
}

/// The Rust project's own toolchains link this one target with the lld that they bundle.
fn links_with_lld() -> bool {
    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let query = Command::new(rustc).args(["--print", "target-libdir"]).output().expect("rustc runs");
    let bundled = Path::new(String::from_utf8_lossy(&query.stdout).trim()).join("../bin/gcc-ld");
    env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") && bundled.exists()
}
