//! The hints of a communicator. The assertions are kept and reported; matching is the same without them.

use super::Comm;
use crate::info::{Info, MEMORY_KINDS};

const ASSERTIONS: [&str; 4] =
    ["mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length", "mpi_assert_allow_overtaking"];

impl Comm {
    /// Ignores keys that it does not know, and values that mean nothing.
    pub fn accept_hints(&self, given: Option<&Info>) {
        let Some(given) = given else { return };
        for key in ASSERTIONS {
            let value = given.get(key).unwrap_or_default().trim_ascii().to_ascii_lowercase();
            if matches!(&value[..], b"true" | b"false") {
                self.hints.set(key, value);
            }
        }
        self.hints.accept_memory_assertion(given);
    }

    /// Those that are set, and the defaults of the others.
    pub fn hints_in_use(&self) -> Info {
        let all = Info::of(ASSERTIONS.map(|key| (key, "false")).into_iter().chain([MEMORY_KINDS]));
        all.merge(&self.hints);
        all
    }
}
