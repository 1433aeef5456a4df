//! `mpirun`: starts a job's ranks, carries their input and output, and ends them together.
//!
//! The `head` decides everything: where ranks go (`place`) and when the job ends. On each host a `host::Host` obeys
//! its orders and reports to it. Ours is a plain value; another's lives in a `helper`, which an `agent` such as ssh
//! started, and is reached over that agent's standard input and output (`wire`). So no port is opened.

/// Returns a sentence for the user as an error.
macro_rules! refuse {
    ($($text:tt)+) => {
        return Err(std::io::Error::other(format!($($text)+)))
    };
}

mod agent;
mod head;
mod helper;
mod host;
mod inbox;
mod input;
mod options;
mod place;
mod protocol;
mod signals;
mod wire;

use std::process::ExitCode;
use std::{env, io};

use oxmpi_runtime::link::ADOPT_FLAG;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let status = match &arguments[..] {
        [flag, silence] if flag == helper::FLAG => helper::run(&silence.to_string_lossy()),
        [flag] if flag == ADOPT_FLAG => head::adopt(),
        _ => options::parse(&arguments).and_then(head::run),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        eprintln!("mpirun: {error}");
        1
    }))
}

/// Puts `subject` before an error's text.
fn about(subject: impl std::fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{subject}: {cause}"))
}
