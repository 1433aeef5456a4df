//! How a connection begins. Each end proves that it knows the secret on the answering end's card.
//!
//! ```text
//! caller ◄── Challenge ── door      who answers, and a fresh number
//!        ─── Hello ─────►           who calls, a fresh number, and a proof over both messages
//!        ◄── Verdict ────           whether this connection is the pair's one, and a proof
//! ```

use std::io::{self, Read, Write};
use std::net::TcpStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::proc::Name;
use crate::transport::network::{self, Proof};

/// Every message is padded to this, so that a reader takes no byte of what follows.
const LENGTH: usize = 80;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Challenge {
    pub name: Name,
    pub nonce: [u8; 16],
}

impl Challenge {
    pub fn from(name: Name) -> Self {
        Self { name, nonce: crate::sys::random() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub caller: Challenge,
    pub proof: Proof,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    /// If not, the two called each other at once, and the other call stands.
    pub accepted: bool,
    pub proof: Proof,
}

/// A socket that does not block, during the handshake.
pub struct Talk {
    pub socket: TcpStream,
    heard: Vec<u8>,
}

impl Talk {
    pub fn new(socket: TcpStream) -> Self {
        Self { socket, heard: Vec::new() }
    }

    /// A new socket has room for so little.
    pub fn say(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut bytes = network::encode(message);
        bytes.resize(LENGTH, 0);
        self.socket.write_all(&bytes)
    }

    /// `None` until the whole message has come.
    pub fn hear<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        match (&self.socket).take((LENGTH - self.heard.len()) as u64).read_to_end(&mut self.heard) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(error),
            Ok(_) if self.heard.len() < LENGTH => Err(io::Error::other("it hung up")),
            Ok(_) => postcard::from_bytes(&std::mem::take(&mut self.heard)).map(Some).map_err(|_| stranger()),
        }
    }
}

pub fn stranger() -> io::Error {
    io::Error::other("another process answers there")
}
