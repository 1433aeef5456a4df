//! A queue in order of arrival that is scanned while that is quick, and indexed when it is not.
//!
//! Entries keep their positions, and leave holes when taken. An index is built only when a search
//! needs it, and catches up with the newer entries at each use, so every operation is amortised O(1).

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::envelope::{Envelope, Wildcards};

/// How many positions are scanned before an index is used.
const SCAN: usize = 12;
const END: u32 = u32::MAX;

pub struct Queue<T> {
    entries: Vec<Option<(Envelope, T)>>,
    /// No entry lies before this position.
    first: usize,
    live: usize,
    /// For each way of blanking the keys.
    indexes: Option<Box<[Index; 4]>>,
    /// No index covers more positions than this.
    indexed: usize,
}

/// Chains of the positions that have one key. Holes are dropped from a chain when a search meets them.
#[derive(Default)]
struct Index {
    ends: FxHashMap<Envelope, (u32, u32)>,
    next: Vec<u32>,
}

pub enum Scan {
    Found(usize),
    Absent,
    TooDeep,
}

impl<T> Queue<T> {
    pub const fn new() -> Self {
        Self { entries: Vec::new(), first: 0, live: 0, indexes: None, indexed: 0 }
    }

    pub fn len(&self) -> usize {
        self.live
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    #[inline(always)]
    pub fn push(&mut self, key: Envelope, value: T) {
        if self.entries.len() > 4 * self.live + 64 {
            self.compact();
        }
        self.entries.push(Some((key, value)));
        self.live += 1;
    }

    #[inline(always)]
    pub fn scan(&self, wanted: impl Fn(Envelope) -> bool) -> Scan {
        let rest = &self.entries[self.first..];
        match rest.iter().take(SCAN).position(|entry| entry.as_ref().is_some_and(|(key, _)| wanted(*key))) {
            Some(offset) => Scan::Found(self.first + offset),
            None if rest.len() <= SCAN => Scan::Absent,
            None => Scan::TooDeep,
        }
    }

    /// The first position whose key, with those wildcards put in, equals `key`.
    pub fn look_up(&mut self, wildcards: Wildcards, key: Envelope) -> Option<usize> {
        let Index { ends, next } = &mut self.indexes.get_or_insert_default()[wildcards];
        for position in next.len()..self.entries.len() {
            next.push(END);
            if let Some((key, _)) = &self.entries[position] {
                let position = position as u32;
                ends.entry(key.with_wildcards(wildcards))
                    .and_modify(|(_, last)| next[std::mem::replace(last, position) as usize] = position)
                    .or_insert((position, position));
            }
        }
        self.indexed = self.entries.len();

        let Entry::Occupied(mut chain) = ends.entry(key) else { return None };
        let head = &mut chain.get_mut().0;
        while *head != END {
            if self.entries[*head as usize].is_some() {
                return Some(*head as usize);
            }
            *head = next[*head as usize];
        }
        chain.remove();
        None
    }

    /// A slow search by value, for cancelling.
    pub fn position(&self, wanted: impl Fn(&T) -> bool) -> Option<usize> {
        (self.first..self.entries.len()).find(|&at| self.entries[at].as_ref().is_some_and(|(_, value)| wanted(value)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Envelope, T)> {
        self.entries.iter().flatten()
    }

    pub fn get(&self, position: usize) -> &(Envelope, T) {
        self.entries[position].as_ref().expect("a search returned this position")
    }

    #[inline(always)]
    pub fn take(&mut self, position: usize) -> (Envelope, T) {
        let entry = self.entries[position].take().expect("a search returned this position");
        self.live -= 1;
        if self.live == 0 {
            // SAFETY: every entry is a hole, so there is nothing to drop.
            unsafe { self.entries.set_len(0) };
            self.first = 0;
            if self.indexed > 0 || self.entries.capacity() > Self::KEPT {
                self.compact();
            }
        } else if position == self.first {
            while self.entries[self.first].is_none() {
                self.first += 1;
            }
        } else {
            while self.entries.len() > self.indexed && self.entries.pop_if(|last| last.is_none()).is_some() {}
        }
        entry
    }

    /// The capacity that is kept after a flood has passed.
    const KEPT: usize = 1 << 14;

    #[cold]
    fn compact(&mut self) {
        self.entries.retain(Option::is_some);
        let capacity = Self::KEPT.max(2 * self.live);
        self.entries.shrink_to(capacity);
        for Index { ends, next } in self.indexes.iter_mut().flat_map(|indexes| indexes.iter_mut()) {
            ends.clear();
            ends.shrink_to(capacity);
            next.clear();
            next.shrink_to(capacity);
        }
        (self.first, self.indexed) = (0, 0);
    }
}
