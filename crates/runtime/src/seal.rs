//! Keeps what crosses another program's connections, which may be in the clear, from those who listen.
//!
//! The parties trade public keys over that same channel, so they trust it not to alter what it carries.

use std::io;

use base64::prelude::{BASE64_STANDARD_NO_PAD as BASE64, Engine};
use crypto_box::aead::Aead;
use crypto_box::{PublicKey, SalsaBox, SecretKey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const NONCE: usize = 24;

#[derive(Serialize, Deserialize)]
pub struct Key([u8; 32]);

impl Key {
    pub fn new() -> io::Result<Self> {
        crate::random_bytes().map(Self)
    }

    pub fn public(&self) -> String {
        BASE64.encode(SecretKey::from(self.0).public_key())
    }

    /// The same seal that the owner of `public` gets from our public key.
    pub fn seal_with(&self, public: &str) -> io::Result<Seal> {
        let public = PublicKey::from_slice(&BASE64.decode(public).map_err(garbled)?).map_err(garbled)?;
        Ok(Seal(SalsaBox::new(&public, &SecretKey::from(self.0))))
    }
}

pub struct Seal(SalsaBox);

impl Seal {
    /// The text has only letters, digits, `+` and `/`.
    pub fn close(&self, value: &impl Serialize) -> io::Result<String> {
        let (nonce, plain) = (crate::random_bytes::<NONCE>()?, postcard::to_stdvec(value).map_err(io::Error::other)?);
        Ok(BASE64.encode([&nonce[..], &self.0.encrypt(&nonce.into(), &plain[..]).map_err(garbled)?].concat()))
    }

    pub fn open<T: DeserializeOwned>(&self, text: &str) -> io::Result<T> {
        let bytes = BASE64.decode(text).map_err(garbled)?;
        let (nonce, sealed) = bytes.split_first_chunk::<NONCE>().ok_or_else(|| garbled(()))?;
        postcard::from_bytes(&self.0.decrypt(nonce.into(), sealed).map_err(garbled)?).map_err(garbled)
    }
}

fn garbled<E>(_: E) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a message arrived garbled")
}
