//! The categories and enumerations that tools browse. Both are fixed when the library is built.

use crate::mca::event;

pub struct Category {
    pub name: &'static str,
    pub description: &'static str,
}

/// The first holds the others.
pub static CATEGORIES: [Category; 7] = [
    Category { name: "oxmpi", description: "The whole library." },
    Category { name: "mpi", description: "The objects that programs hold, and waiting." },
    Category { name: "rte", description: "Joining the job." },
    Category { name: "btl", description: "The transports." },
    Category { name: "pml", description: "Matching messages with receives." },
    Category { name: "coll", description: "Collective operations." },
    Category { name: "osc", description: "One-sided communication." },
];

/// The index of the category that a variable or an event is in: that of its first word, else the root.
pub fn category_of(name: &str) -> usize {
    CATEGORIES.iter().position(|category| name.split('_').next() == Some(category.name)).unwrap_or(0)
}

/// Its items have the values 0, 1 and so on.
pub struct Enumeration {
    pub name: &'static str,
    pub items: &'static [&'static str],
}

impl Enumeration {
    /// The handle of the values of a switch.
    pub const BOOLEAN: usize = 1;

    /// The handle of the names of an event's elements.
    pub fn of_event(index: usize) -> usize {
        Self::BOOLEAN + 1 + index
    }

    pub fn from_handle(handle: usize) -> Option<Self> {
        if handle == Self::BOOLEAN {
            return Some(Self { name: "boolean", items: &["false", "true"] });
        }
        let event = event::ALL.get(handle.checked_sub(Self::of_event(0))?)?;
        Some(Self { name: event.name, items: event.elements })
    }
}
