//! Standard input, on its way to the rank that reads it.

use std::io::{self, IsTerminal, PipeReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// How many parts may be on their way to another host.
const WINDOW: usize = 8;

/// A file or pipe is handed over as it is. A rank has its own process group, so it may not read a terminal.
pub fn for_local_rank() -> io::Result<Stdio> {
    if !io::stdin().is_terminal() {
        return Ok(Stdio::inherit());
    }
    let (reader, mut writer) = io::pipe()?;
    thread::spawn(move || while Some(next_part()).is_some_and(|it| !it.is_empty() && writer.write_all(&it).is_ok()) {});
    Ok(reader.into())
}

/// Empty at the end.
fn next_part() -> Vec<u8> {
    let mut part = vec![0; 1 << 16];
    loop {
        match io::stdin().read(&mut part).map_err(|error| error.raw_os_error()) {
            // In the background a read fails, since SIGTTIN is blocked, until the job is brought back.
            Err(Some(libc::EIO | libc::EAGAIN | libc::EINTR)) => thread::sleep(Duration::from_millis(100)),
            len => return part[..len.unwrap_or(0)].to_vec(),
        }
    }
}

/// The head's side of input for another host. The result is to be told whenever a part was taken.
pub fn send(post: impl Fn(Vec<u8>) + Send + 'static) -> mpsc::Receiver<()> {
    let (sent, taken) = mpsc::sync_channel(WINDOW);
    thread::spawn(move || {
        while sent.send(()).is_ok() {
            let part = next_part();
            let is_last = part.is_empty();
            post(part);
            if is_last {
                break;
            }
        }
    });
    taken
}

/// The helper's side: a pipe for the rank, and where to put the parts.
pub fn receive(taken: impl Fn() + Send + 'static) -> io::Result<(PipeReader, mpsc::Sender<Vec<u8>>)> {
    let ((reader, mut writer), (sender, parts)) = (io::pipe()?, mpsc::channel::<Vec<u8>>());
    let mut pass_on = move |part: Vec<u8>| writer.write_all(&part).map(|()| taken());
    thread::spawn(move || parts.iter().take_while(|part| !part.is_empty()).try_for_each(&mut pass_on));
    Ok((reader, sender))
}
