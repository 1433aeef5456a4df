//! Writes the ranks' calls in Chrome's JSON trace format, which Perfetto opens: a process for each rank.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::json;

use crate::recorder::{Event, Record};
use crate::wrappers::CALLS;

/// For the whole job. Each rank keeps its share, from its first calls.
pub const MOST_EVENTS: usize = 2_000_000;

pub struct Trace {
    /// Or the first failure.
    file: io::Result<BufWriter<File>>,
    /// An hour before rank 0 began, since others may have begun sooner and times must not be negative.
    origin: u64,
    dropped: u64,
}

impl Trace {
    pub fn create(file: &Path) -> Self {
        Self { file: File::create(file).map(BufWriter::new), origin: 0, dropped: 0 }
    }

    pub fn add(&mut self, rank: usize, record: &Record) {
        if rank == 0 {
            self.origin = record.began.saturating_sub(3_600_000_000_000);
        }
        self.dropped += record.events_dropped;
        if let Ok(file) = &mut self.file
            && let Err(error) = write_rank(file, rank, record, record.began.saturating_sub(self.origin))
        {
            self.file = Err(error);
        }
    }

    pub fn finish(self) -> io::Result<()> {
        if self.dropped > 0 {
            say!("The trace lacks the last {} calls: the ranks share room for {MOST_EVENTS}", self.dropped);
        }
        let mut file = self.file?;
        writeln!(file, "\n]}}")?;
        file.flush()
    }
}

fn write_rank(file: &mut impl Write, rank: usize, record: &Record, began: u64) -> io::Result<()> {
    // Perfetto keeps process 0 for the kernel.
    let (pid, name) = (rank + 1, format!("rank {rank} on {}", record.host));
    let title = json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}});
    write!(file, "{}\n{title}", if rank == 0 { r#"{"traceEvents":["# } else { "," })?;
    for &Event { call, thread, start, duration } in &record.events {
        let (name, [ts, dur]) = (CALLS[usize::from(call)], [began + start, duration].map(|time| time as f64 / 1e3));
        write!(
            file,
            ",\n{{\"ph\":\"X\",\"name\":\"{name}\",\"pid\":{pid},\"tid\":{thread},\"ts\":{ts},\"dur\":{dur}}}"
        )?;
    }
    Ok(())
}
