//! What processes have published for each other: cards and service names.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use oxmpi_runtime::messages::{Answer, Request};

/// A job's id and a rank.
type Owner = (u64, u32);

#[derive(Default)]
pub struct Directory<Asker> {
    cards: HashMap<Owner, Vec<u8>>,
    waiting: HashMap<Owner, Vec<Asker>>,
    ports: HashMap<String, String>,
}

impl<Asker> Directory<Asker> {
    /// Returns those who were waiting for it.
    pub fn add_card(&mut self, owner: Owner, card: Vec<u8>) -> Vec<Asker> {
        self.cards.insert(owner, card);
        self.waiting.remove(&owner).unwrap_or_default()
    }

    /// `None` if the asker must wait for a card.
    pub fn serve(&mut self, asker: Asker, job: u64, request: Request) -> Option<Answer> {
        let unknown = |service| format!("the service {service:?} is not published");
        Some(match request {
            Request::Card(rank) => {
                let card = self.cards.get(&(job, rank)).cloned();
                if card.is_none() {
                    self.waiting.entry((job, rank)).or_default().push(asker);
                }
                Ok(card?)
            }
            Request::Publish { service, port } => match self.ports.entry(service) {
                Entry::Occupied(entry) => Err(format!("the service {:?} is already published", entry.key())),
                Entry::Vacant(entry) => {
                    entry.insert(port);
                    Ok(Vec::new())
                }
            },
            Request::Unpublish(service) => self.ports.remove(&service).map(|_| Vec::new()).ok_or(unknown(service)),
            Request::Lookup(service) => {
                self.ports.get(&service).map(|port| port.clone().into()).ok_or(unknown(service))
            }
            Request::Spawn { .. } => Err("this mpirun cannot spawn".into()),
        })
    }
}
