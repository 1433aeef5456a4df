//! The whole job's figures. They grow with the number of ranks, not with its square.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::recorder::{Call, Flow, Record};
use crate::wrappers::CALLS;

/// The matrix has no more rows than this. In a larger job, neighbouring ranks share one.
const MOST_ROWS: usize = 256;

/// Times are in nanoseconds.
pub struct Summary {
    pub command: String,
    pub ranks: Vec<Rank>,
    calls: BTreeMap<u16, Total>,
    pub ranks_per_row: usize,
    pub rows: usize,
    /// A row for each sender.
    pub matrix: Vec<Flow>,
}

#[derive(Serialize)]
pub struct Rank {
    pub host: String,
    pub wall: u64,
    pub outside: u64,
}

pub struct Total {
    pub name: &'static str,
    pub sum: Call,
    pub time_by_rank: Vec<u64>,
}

impl Summary {
    pub fn new(command: String, size: usize) -> Self {
        let ranks_per_row = size.div_ceil(MOST_ROWS);
        let rows = size.div_ceil(ranks_per_row);
        let matrix = vec![Flow::default(); rows * rows];
        Self { command, ranks: Vec::new(), calls: BTreeMap::new(), ranks_per_row, rows, matrix }
    }

    /// For each rank in turn.
    pub fn add(&mut self, record: Record) {
        let rank = self.ranks.len();
        for (index, call) in record.calls {
            let new = || Total { name: CALLS[usize::from(index)], sum: Call::default(), time_by_rank: Vec::new() };
            let Total { sum, time_by_rank, .. } = self.calls.entry(index).or_insert_with(new);
            sum.count += call.count;
            sum.time += call.time;
            sum.bytes += call.bytes;
            call.sizes.iter().enumerate().for_each(|(bits, &messages)| sum.add_sizes(bits, messages));
            time_by_rank.resize(rank, 0);
            time_by_rank.push(call.time);
        }
        for ((peer, is_fetched), flow) in record.traffic {
            let (from, to) = if is_fetched { (peer as usize, rank) } else { (rank, peer as usize) };
            self.matrix[from / self.ranks_per_row * self.rows + to / self.ranks_per_row] += flow;
        }
        self.ranks.push(Rank { host: record.host, wall: record.wall, outside: record.wall - record.in_mpi });
    }

    /// The costliest first.
    pub fn calls(&self) -> Vec<&Total> {
        let mut calls: Vec<_> = self.calls.values().collect();
        calls.sort_by_key(|total| Reverse(total.sum.time));
        calls
    }

    /// Summed over the ranks.
    pub fn wall(&self) -> u64 {
        self.ranks.iter().map(|rank| rank.wall).sum::<u64>().max(1)
    }

    /// Two sentences: where the time went, and whom the others wait for.
    pub fn verdict(&self) -> [String; 2] {
        let (size, outside) = (self.ranks.len(), self.ranks.iter().map(|rank| rank.outside).sum::<u64>());
        let longest = self.ranks.iter().map(|rank| rank.wall).max().unwrap_or(0);
        let (number, slowest) =
            self.ranks.iter().enumerate().max_by_key(|(_, rank)| rank.outside).expect("there is rank 0");
        let (share, mean) = (1.0 - outside as f64 / self.wall() as f64, outside as f64 / size as f64);
        [
            format!(
                "{size} rank{}, {:.3} s, {:.1}% of it in MPI",
                if size == 1 { "" } else { "s" },
                longest as f64 / 1e9,
                100.0 * share
            ),
            format!(
                "The slowest is rank {number} on {}: {:.3} s outside MPI, against a mean of {:.3} s (imbalance {:.0}%)",
                slowest.host,
                slowest.outside as f64 / 1e9,
                mean / 1e9,
                100.0 * (slowest.outside as f64 / mean.max(1.0) - 1.0).max(0.0)
            ),
        ]
    }
}
