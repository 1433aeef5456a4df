//! The calling end of the [handshake](super::handshake). It tries a peer's addresses in turn, without waiting for
//! one to fail, since a firewall may swallow the attempt.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::addresses;
use super::handshake::{self, Challenge, Hello, Talk, Verdict};
use crate::mca::params;
use crate::proc::Name;
use crate::transport::network::{self, Secret};

/// The start that each address has over the next.
const HEAD_START: Duration = Duration::from_millis(100);

pub fn patience() -> Duration {
    Duration::from_secs(params::TCP_TIMEOUT.number().min(1 << 30))
}

fn connect(address: SocketAddr) -> io::Result<Talk> {
    let socket = addresses::socket_for(address)?;
    match rustix::net::connect(&socket, &address) {
        Ok(()) | Err(Errno::INPROGRESS) => Ok(Talk::new(socket.into())),
        Err(errno) => Err(errno.into()),
    }
}

fn wait_to_read<'a>(talks: impl Iterator<Item = &'a Talk>, until: Instant) {
    let mut files: Vec<_> = talks.map(|talk| PollFd::new(&talk.socket, PollFlags::IN)).collect();
    // Whatever ends the wait, the caller looks at every socket and at the time.
    let _ = poll(&mut files, until.saturating_duration_since(Instant::now()).try_into().ok().as_ref());
}

/// `None` if the peer's call to us stands instead.
pub fn dial(peer: Name, routes: Vec<SocketAddr>, secret: &Secret) -> io::Result<Option<TcpStream>> {
    let deadline = Instant::now() + patience();
    let (mut untried, mut attempts, mut failures) = (routes.into_iter().peekable(), Vec::new(), Vec::new());
    while (untried.peek().is_some() || !attempts.is_empty()) && Instant::now() < deadline {
        if let Some(address) = untried.next() {
            match connect(address) {
                Ok(talk) => attempts.push((address, talk)),
                Err(cause) => {
                    failures.push(format!("{address} ({cause})"));
                    continue;
                }
            }
        }
        let until = if untried.peek().is_some() { Instant::now() + HEAD_START } else { deadline };
        wait_to_read(attempts.iter().map(|(_, talk)| talk), until);
        for (address, mut talk) in std::mem::take(&mut attempts) {
            match talk.hear().and_then(|it| it.map(|it| answer(&mut talk, it, peer, secret, deadline)).transpose()) {
                Ok(Some(accepted)) => return Ok(accepted.then_some(talk.socket)),
                Ok(None) => attempts.push((address, talk)),
                Err(cause) => failures.push(format!("{address} ({cause})")),
            }
        }
    }
    failures.extend(attempts.iter().map(|(address, _)| format!("{address} (no answer in {:?})", patience())));
    Err(io::Error::other(if failures.is_empty() {
        "it has no address that this host has not; see btl_tcp_if_include and btl_tcp_if_exclude".into()
    } else {
        format!("tried {}", failures.join(", "))
    }))
}

/// Returns whether the door accepted the call.
fn answer(talk: &mut Talk, door: Challenge, peer: Name, secret: &Secret, deadline: Instant) -> io::Result<bool> {
    if door.name != peer {
        return Err(handshake::stranger());
    }
    let caller = Challenge::from(network::own_name());
    talk.say(&Hello { caller, proof: secret.prove(&(door, caller)) })?;
    while Instant::now() < deadline {
        wait_to_read([&*talk].into_iter(), deadline);
        if let Some(Verdict { accepted, proof }) = talk.hear()? {
            return secret
                .confirms(&(door, caller, accepted), &proof)
                .then_some(accepted)
                .ok_or_else(handshake::stranger);
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}
