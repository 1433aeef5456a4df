//! The files that ranks write to.

use std::io;
use std::os::fd::OwnedFd;

use rustix::io::Errno;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use crate::protocol::{Stream, Who};

pub struct Source {
    pub file: OwnedFd,
    pub who: Who,
    pub stream: Stream,
}

impl Source {
    /// Also returns the rank's end. Standard output is a terminal, as in Open MPI, so that C flushes each line.
    pub fn open(who: Who, stream: Stream) -> io::Result<(Self, OwnedFd)> {
        let pipe = || io::pipe().map(|(reader, writer)| (reader.into(), writer.into()));
        let (file, theirs) = if stream == Stream::Out { terminal().or_else(|_| pipe()) } else { pipe() }?;
        rustix::io::ioctl_fionbio(&file, true)?;
        Ok((Self { file, who, stream }, theirs))
    }

    /// What it has now, if anything. No bytes is its end.
    pub fn read(&self) -> Option<Vec<u8>> {
        match rustix::io::read(&self.file, &mut [std::mem::MaybeUninit::uninit(); 1 << 16]) {
            Err(Errno::AGAIN | Errno::INTR) => None,
            Ok((bytes, _)) => Some(bytes.to_vec()),
            Err(_) => Some(Vec::new()),
        }
    }
}

fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let ours = pty::openpt(flags)?;
    pty::unlockpt(&ours)?;
    let theirs = pty::ioctl_tiocgptpeer(&ours, flags)?;
    let mut modes = tcgetattr(&theirs)?;
    modes.make_raw();
    tcsetattr(&theirs, OptionalActions::Now, &modes)?;
    Ok((ours, theirs))
}
