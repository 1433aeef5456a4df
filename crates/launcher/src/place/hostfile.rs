//! Lists of hosts as users write them: hostfiles and `--host`.

use std::io;
use std::net::IpAddr;
use std::path::Path;

use super::{number, read_lines};
use crate::about;

#[derive(Clone, PartialEq, Debug)]
pub struct Entry {
    pub name: String,
    pub slots: Option<usize>,
    pub max_slots: Option<usize>,
}

impl Entry {
    /// `name` or `name:slots`
    pub fn new(word: &str) -> io::Result<Self> {
        let (name, slots) = match word.rsplit_once(':').filter(|_| word.parse::<IpAddr>().is_err()) {
            Some((name, slots)) => (name, Some(number(slots)?)),
            None => (word, None),
        };
        let name = name.trim_start_matches('[').trim_end_matches(']');
        // An agent would take a leading dash for an option.
        let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.@:%".contains(it));
        if !is_plain || !name.starts_with(|it: char| it.is_ascii_alphanumeric() || "_:".contains(it)) {
            refuse!("{name:?} is not a host's name");
        }
        Ok(Self { name: name.into(), slots, max_slots: None })
    }
}

pub fn read_list(list: &str) -> io::Result<Vec<Entry>> {
    let entries = list.split(',').map(str::trim).filter(|word| !word.is_empty()).map(Entry::new);
    entries.collect::<io::Result<_>>().map_err(about(format_args!("the hosts {list:?}")))
}

pub fn read(file: &Path) -> io::Result<Vec<Entry>> {
    read_lines(file, |line| {
        let mut words = line.split_whitespace();
        let mut entry = Entry::new(words.next().unwrap_or_default())?;
        for word in words {
            let (key, value) = word.split_once('=').unwrap_or(("", ""));
            match key.to_lowercase().replace('-', "_").as_str() {
                "slots" | "cpu" | "count" => entry.slots = Some(number(value)?),
                "max_slots" | "slots_max" => entry.max_slots = Some(number(value)?),
                "user" | "username" | "user_name" => entry.name = Entry::new(&format!("{value}@{}", entry.name))?.name,
                _ => refuse!("{word:?} is not slots=N, max_slots=N or username=NAME"),
            }
        }
        entry.slots = entry.slots.or(entry.max_slots);
        if entry.max_slots.is_some() && entry.slots > entry.max_slots {
            refuse!("slots is more than max_slots");
        }
        Ok(entry)
    })
}
