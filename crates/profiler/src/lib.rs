//! `mpirun --profile`: a PMPI tool that is preloaded into each rank.
//!
//! ```text
//! MPI_x ─► wrappers ─► the next MPI_x         in MPI_Finalize, each rank's Record goes to rank 0:
//!             └─► messages ─► recorder ─► gather ─► summary ─► table, page
//!                                            └────► trace
//! ```
//!
//! It is not linked with an MPI library. It uses the one that the program has loaded, in either ABI.

/// Tells the user. A closed standard error must not end the job, as it would with `eprintln!`.
macro_rules! say {
    ($($text:tt)+) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($text)+) + "\n").as_bytes());
    }};
}

mod gather;
mod library;
mod messages;
mod page;
mod recorder;
mod site;
mod summary;
mod table;
mod trace;
mod wrappers;
