//! What processes have published for each other: a job's cards, and everyone's service names.

use std::collections::HashMap;

use oxmpi_runtime::messages::Answer;

use crate::protocol::Who;

/// Which of the job's runs, and a rank.
type Owner = (usize, u32);

#[derive(Default)]
pub struct Cards {
    published: HashMap<Owner, Vec<u8>>,
    waiting: HashMap<Owner, Vec<Who>>,
}

impl Cards {
    /// Returns those who were waiting for it.
    pub fn add(&mut self, owner: Owner, card: Vec<u8>) -> Vec<Who> {
        self.published.insert(owner, card);
        self.waiting.remove(&owner).unwrap_or_default()
    }

    /// `None` if the asker must wait.
    pub fn get(&mut self, owner: Owner, asker: Who) -> Option<Vec<u8>> {
        let card = self.published.get(&owner).cloned();
        if card.is_none() {
            self.waiting.entry(owner).or_default().push(asker);
        }
        card
    }
}

#[derive(Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    pub fn publish(&mut self, service: String, port: String) -> Answer {
        if self.0.contains_key(&service) {
            return Err(format!("the service {service:?} is already published"));
        }
        self.0.insert(service, port);
        Ok(Vec::new())
    }

    pub fn lookup(&self, service: &str) -> Answer {
        self.0
            .get(service)
            .map(|port| port.clone().into())
            .ok_or_else(|| format!("the service {service:?} is not published"))
    }

    pub fn unpublish(&mut self, service: &str) -> Answer {
        self.lookup(service).inspect(|_| _ = self.0.remove(service))
    }
}
