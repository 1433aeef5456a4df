//! The Fortran entries of a C export, as a tool that intercepts them must know them.

use super::{Dialect, Routine};
use crate::exports::Export;
use crate::procedures::Procedure;

pub struct Symbol {
    /// Without its leading `p`.
    pub name: String,
    pub dummies: Vec<String>,
    pub has_ierror: bool,
    /// How many arguments it takes, with `ierror` and the lengths of strings.
    pub arity: usize,
    pub has_descriptors: bool,
}

/// The `_cfi` entries are not among them: they lead to a tool's `_f08ts_`.
pub fn of(procedure: &Procedure, export: &Export) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for routine in [Dialect::Integers, Dialect::F08].into_iter().filter_map(|it| Routine::new(procedure, export, it)) {
        let dummies: Vec<_> = routine.dummies().map(|dummy| dummy.name.clone()).collect();
        let has_ierror = routine.has_ierror();
        let arity = dummies.len() + usize::from(has_ierror) + routine.dummies().filter(|dummy| dummy.is_text()).count();
        let suffixes: &[_] = match routine.dialect {
            Dialect::F08 if routine.has_buffers() => &["f08_", "f08ts_"],
            Dialect::F08 => &["f08_"],
            Dialect::Integers if dummies.iter().any(|name| name == "baseptr") => &["", "cptr_"],
            Dialect::Integers => &[""],
        };
        symbols.extend(suffixes.iter().map(|&suffix| Symbol {
            name: format!("{}_{suffix}", export.name.to_lowercase()),
            dummies: dummies.clone(),
            has_ierror,
            arity,
            has_descriptors: suffix == "f08ts_",
        }));
    }
    symbols
}
