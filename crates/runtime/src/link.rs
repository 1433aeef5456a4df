//! A rank's connection to its launcher: whole messages over a Unix socket with an abstract name.
//!
//! A rank connects by name, so it may be any descendant of the launcher. It says `Hello` and gets a
//! `Welcome` with two files: the node's memory, and a pipe that closes when the launcher ends.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::retry_on_intr;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketAddrUnix, SocketFlags, SocketType};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The variable that names the launcher's socket.
pub const ADDRESS_VARIABLE: &str = "OXMPI_LAUNCHER";
pub const JOB_VARIABLE: &str = "OXMPI_JOB";
pub const RANK_VARIABLE: &str = "OMPI_COMM_WORLD_RANK";

/// Has `mpirun` serve the process that started it, over a link that is its standard input.
pub const ADOPT_FLAG: &str = "--adopt";

pub struct Link(OwnedFd);

fn socket() -> io::Result<OwnedFd> {
    Ok(net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?)
}

/// Opens the launcher's end under a fresh name.
pub fn listen() -> io::Result<(OwnedFd, String)> {
    let name = format!("oxmpi-{:016x}{:016x}", crate::random()?, crate::random()?);
    let listener = socket()?;
    net::bind(&listener, &SocketAddrUnix::new_abstract_name(name.as_bytes())?)?;
    net::listen(&listener, i32::MAX)?;
    Ok((listener, name))
}

impl Link {
    pub fn connect(name: &str) -> io::Result<Self> {
        let (link, address) = (socket()?, SocketAddrUnix::new_abstract_name(name.as_bytes())?);
        retry_on_intr(|| net::connect(&link, &address))?;
        Ok(Self(link))
    }

    /// A link, and its other end.
    pub fn pair() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        Ok((Self(ours), theirs))
    }

    /// The other end of a pair. Like an accepted link, it never blocks.
    pub fn from_file(file: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&file, true)?;
        Ok(Self(file))
    }

    /// Takes the next connection, or drops it if it is another user's: an abstract name has no permissions.
    pub fn accept(listener: impl AsFd) -> io::Result<Option<Self>> {
        let link = net::accept_with(listener, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK)?;
        let ours = net::sockopt::socket_peercred(&link)?.uid == rustix::process::geteuid();
        Ok(ours.then_some(Self(link)))
    }

    pub fn send(&self, message: &impl Serialize, files: &[BorrowedFd]) -> io::Result<()> {
        let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !files.is_empty() {
            control.push(SendAncillaryMessage::ScmRights(files));
        }
        retry_on_intr(|| net::sendmsg(&self.0, &[IoSlice::new(&bytes)], &mut control, SendFlags::NOSIGNAL))?;
        Ok(())
    }

    /// The next message and the files that came with it. A closed link is an `UnexpectedEof`.
    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let (_, length) = retry_on_intr(|| net::recv(&self.0, &mut [0; 0], RecvFlags::PEEK | RecvFlags::TRUNC))?;
        if length == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; length];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        net::recvmsg(&self.0, &mut [IoSliceMut::new(&mut bytes)], &mut control, RecvFlags::CMSG_CLOEXEC)?;
        let files = control.drain().find_map(|item| match item {
            RecvAncillaryMessage::ScmRights(files) => Some(files.collect()),
            _ => None,
        });
        Ok((postcard::from_bytes(&bytes).map_err(io::Error::other)?, files.unwrap_or_default()))
    }
}

impl AsFd for Link {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
