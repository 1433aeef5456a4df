//! Making an intercommunicator: a leader of each side speaks for it over a hotline.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Comm, context};
use crate::buffer::Buffer;
use crate::coll::{self, Blocks, Channel, Root};
use crate::engine::{self, Context, Envelope, Outgoing, Request};
use crate::error::{Error, Result};
use crate::object::Obj;
use crate::proc::{Name, Proc};
use crate::transport::network::{self, encode};

/// Messages of any length between two processes.
pub struct Hotline {
    outgoing: Outgoing,
    pub incoming: Envelope,
}

impl Hotline {
    /// The two ends give the same `name`, and opposite values of `first`.
    pub fn named(name: impl std::hash::Hash, peer: Proc, first: bool) -> Self {
        let envelope =
            |from_first: bool| Envelope { context: context::rendezvous(&name), source: from_first.into(), tag: 0 };
        Self {
            outgoing: Outgoing { to: peer, envelope: envelope(first), synchronous: false },
            incoming: envelope(!first),
        }
    }

    pub fn over(comm: &Comm, rank: usize, tag: i32) -> Self {
        let (team, channel) = (&comm.team, Channel::CreateIntercomm);
        Self { outgoing: team.outgoing(channel, rank, tag), incoming: team.pattern(channel, rank as i32, tag) }
    }

    pub async fn say(&self, value: &impl Serialize) -> Result<()> {
        Request::send(self.outgoing, Buffer::of(&mut encode(value))).completion().await.1
    }

    pub async fn hear<T: DeserializeOwned>(&self) -> Result<T> {
        let peer = self.outgoing.to;
        engine::until(|| engine::probe(self.incoming).is_some() || engine::has_gone(peer)).await;
        hear_now(self.incoming).await?.ok_or_else(|| error!(MPI_ERR_PORT, "{peer} has ended"))
    }

    fn swap<T: Serialize + DeserializeOwned>(&self, ours: &T) -> Result<T> {
        let mut bytes = encode(ours);
        let sending = Request::send(self.outgoing, Buffer::of(&mut bytes));
        let theirs = engine::block_on(self.hear());
        sending.wait().1.and(theirs)
    }
}

/// The value in a message that has arrived, if one has.
pub async fn hear_now<T: DeserializeOwned>(pattern: Envelope) -> Result<Option<T>> {
    let Some(status) = engine::probe(pattern) else { return Ok(None) };
    let mut bytes = vec![0_u8; status.bytes];
    Request::receive(pattern, Buffer::of(&mut bytes), None).completion().await.1?;
    decode(&bytes).map(Some)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| error!(MPI_ERR_OTHER, "the other side made a different call"))
}

impl Comm {
    fn root(&self, leader: usize) -> Root {
        if leader == self.rank() { Root::Me } else { Root::Peer(leader) }
    }

    /// The leader does the work, and every rank gets its outcome.
    pub(super) fn delegate<T: Serialize + DeserializeOwned>(
        &self,
        leader: usize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let outcome = (leader == self.rank()).then(|| work().map_err(|error| (error.code(), error.to_string())));
        let mut bytes = outcome.as_ref().map(encode).unwrap_or_default();
        let mut len = [bytes.len()];
        self.team.run_blocking(async |call| {
            coll::bcast(call, &Buffer::of(&mut len), self.root(leader)).await;
            bytes.resize(len[0], 0);
            coll::bcast(call, &Buffer::of(&mut bytes), self.root(leader)).await;
        })?;
        decode::<std::result::Result<T, (i32, String)>>(&bytes)?
            .map_err(|(code, text)| Error::new(code, format_args!("{text}")))
    }

    /// Every rank's card, at the leader. A rank that cannot have one ends the job, since the other side is waiting.
    fn gather_cards(&self, leader: usize) -> Result<Vec<Vec<u8>>> {
        let own = network::own_card().unwrap_or_else(|error| crate::rte::abort(1, format_args!("{error}")));
        let (mut own, mut len) = (own.to_vec(), [own.len()]);
        let mut lens = vec![0; if leader == self.rank() { self.size() } else { 0 }];
        let gather = |own: Buffer, all: Blocks| {
            self.team.run_blocking(async |call| coll::gather(call, Some(&own), &all, self.root(leader)).await)
        };
        gather(Buffer::of(&mut len), Blocks::of(&mut lens))?;
        let mut cards: Vec<_> = lens.into_iter().map(|len: usize| vec![0_u8; len]).collect();
        gather(Buffer::of(&mut own), Blocks::Listed(cards.iter_mut().map(|card| Buffer::of(card)).collect()))?;
        Ok(cards)
    }

    /// Only the leader is asked for the hotline.
    pub fn join_other_side(&self, leader: usize, open: impl FnOnce() -> Result<Hotline>) -> Result<Obj<Self>> {
        let (members, mut hotline) = (Vec::from_iter(self.team.group.procs().map(Proc::name)), None);
        let (id, names): (u64, Vec<Name>) = self.delegate(leader, || {
            let ours = (context::mint_for_any_job(1), members.clone());
            let (id, names) = hotline.insert(open()?).swap(&ours)?;
            Ok((id.min(ours.0), names))
        })?;
        let remote: Vec<_> = names.iter().map(|&name| Proc::named(name)).collect();
        let disjoint = !remote.iter().any(|&proc| self.team.group.contains(proc));
        ensure!(disjoint, MPI_ERR_COMM, "the two groups of an intercommunicator must have no process in common");
        if members.iter().chain(&names).any(|name| name.job != members[0].job) {
            let ours = self.gather_cards(leader)?;
            let theirs = self.delegate(leader, || hotline.expect("the leader has opened it").swap(&ours))?;
            remote.iter().zip(theirs).for_each(|(proc, card)| proc.keep_card(&card));
        }
        Ok(self.child(self.team.group.clone(), Some(self.team.group.derive(remote)), Context(id)))
    }
}
