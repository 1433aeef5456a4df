//! `mpirun`: starts a job's ranks on this host, carries their input and output, and ends them together.

mod binding;
mod directory;
mod input;
mod job;
mod launch;
mod options;
mod output;
mod signals;
mod spawn;

use std::process::ExitCode;

fn main() -> ExitCode {
    match launch::run(&options::parse(std::env::args_os())) {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            eprintln!("mpirun: {error}");
            ExitCode::from(match error.kind() {
                std::io::ErrorKind::NotFound => 127,
                std::io::ErrorKind::PermissionDenied => 126,
                _ => 1,
            })
        }
    }
}
