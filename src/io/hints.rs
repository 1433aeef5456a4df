//! The hints that a file acts on. As the standard asks, any other hint or value is ignored.

use super::disk::Direction;
use crate::info::Info;

const LARGEST_WINDOW: usize = 1 << 30;

/// Whether collective calls aggregate.
#[derive(Clone, Copy, PartialEq)]
pub enum Buffering {
    Automatic,
    Always,
    Never,
}

const BUFFERINGS: [(&str, Buffering); 3] =
    [("automatic", Buffering::Automatic), ("enable", Buffering::Always), ("disable", Buffering::Never)];

/// Every rank uses the first rank's.
#[derive(Clone, Copy)]
pub struct Tuning {
    /// The most bytes that an aggregator handles at once.
    pub window: usize,
    pub aggregators: usize,
    reads: Buffering,
    writes: Buffering,
}

fn text(info: &Info, key: &str) -> Option<String> {
    Some(String::from_utf8(info.get(key)?).ok()?.trim().to_ascii_lowercase())
}

/// For a file that the call creates.
pub fn permissions(info: Option<&Info>) -> u32 {
    let given = info.and_then(|info| u32::from_str_radix(&text(info, "file_perm")?, 8).ok());
    given.filter(|&bits| bits <= 0o7777).unwrap_or(0o666)
}

impl Tuning {
    pub fn new(ranks: usize) -> Self {
        Self { window: 1 << 20, aggregators: ranks, reads: Buffering::Automatic, writes: Buffering::Automatic }
    }

    pub fn with(self, info: Option<&Info>, ranks: usize) -> Self {
        let Some(info) = info else { return self };
        let number = |key| text(info, key)?.parse::<usize>().ok().filter(|&number| number > 0);
        let buffering = |key, current| {
            let own = text(info, key).and_then(|value| BUFFERINGS.iter().find(|(name, _)| *name == value));
            match (text(info, "collective_buffering").as_deref(), own.map(|&(_, choice)| choice)) {
                (Some("false"), _) => Buffering::Never,
                (_, Some(choice)) => choice,
                (Some("true"), None) if current == Buffering::Never => Buffering::Automatic,
                _ => current,
            }
        };
        Self {
            window: number("cb_buffer_size").map_or(self.window, |size| size.min(LARGEST_WINDOW)),
            aggregators: number("cb_nodes").map_or(self.aggregators, |count| count.min(ranks)),
            reads: buffering("romio_cb_read", self.reads),
            writes: buffering("romio_cb_write", self.writes),
        }
    }

    pub fn buffering(&self, direction: Direction) -> Buffering {
        if direction == Direction::Read { self.reads } else { self.writes }
    }

    pub fn report(&self) -> Info {
        let info = Info::default();
        let allowed = self.reads != Buffering::Never || self.writes != Buffering::Never;
        info.set("collective_buffering", allowed.to_string());
        info.set("cb_buffer_size", self.window.to_string());
        info.set("cb_nodes", self.aggregators.to_string());
        for (key, choice) in [("romio_cb_read", self.reads), ("romio_cb_write", self.writes)] {
            BUFFERINGS.iter().filter(|(_, named)| *named == choice).for_each(|(name, _)| info.set(key, name));
        }
        info
    }
}
