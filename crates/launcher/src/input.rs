//! Rank 0's standard input.

use std::io::{self, IsTerminal};
use std::process::Stdio;
use std::time::Duration;

/// A file or pipe is handed over as it is. A rank has its own process group, so it may not read a terminal.
pub fn for_rank_zero() -> io::Result<Stdio> {
    if !io::stdin().is_terminal() {
        return Ok(Stdio::inherit());
    }
    let (reader, mut writer) = io::pipe()?;
    std::thread::spawn(move || {
        // In the background a read fails, since SIGTTIN is blocked, until the job is brought back.
        while io::copy(&mut io::stdin(), &mut writer).is_err_and(|error| error.raw_os_error() == Some(libc::EIO)) {
            std::thread::sleep(Duration::from_millis(100));
        }
    });
    Ok(reader.into())
}
