//! The standard's hints for windows. They are reported back; only those about allocation change anything.

use crate::error::Result;
use crate::info::Info;

const NONCONTIGUOUS: &str = "alloc_shared_noncontig";
const ALIGNMENT: &str = "mpi_minimum_memory_alignment";

/// Each key, its default, and whether it may change once the window exists.
const KNOWN: [(&str, Option<&str>, bool); 10] = [
    ("no_locks", Some("false"), true),
    ("accumulate_ordering", Some("rar,raw,war,waw"), true),
    ("accumulate_ops", Some("same_op_no_op"), true),
    ("mpi_accumulate_granularity", Some("0"), true),
    ("same_size", Some("false"), false),
    ("same_disp_unit", Some("false"), false),
    ("mpi_memory_alloc_kinds", Some("mpi,system"), false),
    ("mpi_assert_memory_alloc_kinds", None, false),
    (NONCONTIGUOUS, Some("false"), false),
    (ALIGNMENT, None, false),
];

pub struct Hints(Info);

impl Hints {
    pub(super) fn new(given: Option<&Info>) -> Self {
        let hints = Info::default();
        for (key, default, _) in KNOWN {
            let given = given.and_then(|info| info.get(key)).filter(|_| key != "mpi_memory_alloc_kinds");
            given.or(default.map(Vec::from)).into_iter().for_each(|value| hints.set(key, value));
        }
        Self(hints)
    }

    pub fn update(&self, given: &Info) {
        for (key, ..) in KNOWN.into_iter().filter(|&(.., changeable)| changeable) {
            given.get(key).into_iter().for_each(|value| self.0.set(key, value));
        }
    }

    pub fn report(&self) -> Info {
        self.0.clone()
    }

    pub(super) fn allows_gaps(&self) -> bool {
        self.0.get(NONCONTIGUOUS).is_some_and(|value| value.trim_ascii().eq_ignore_ascii_case(b"true"))
    }
}

/// The alignment that an info object asks of allocated memory.
pub fn alignment(info: Option<&Info>) -> Result<usize> {
    let Some(value) = info.and_then(|info| info.get(ALIGNMENT)) else { return Ok(1) };
    let text = String::from_utf8_lossy(&value);
    let parsed = text.trim().parse().ok().filter(|align: &usize| align.is_power_of_two());
    parsed.ok_or_else(|| error!(MPI_ERR_INFO_VALUE, "info: {ALIGNMENT} = {text:?}: it must be a power of two"))
}
