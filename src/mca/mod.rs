//! Open MPI's Modular Component Architecture: named parameters, and the choice among components.

pub mod event;
mod framework;
pub mod params;

use std::cell::RefCell;

pub use framework::{Component, Framework, admits};

use crate::error::Result;
use crate::sys::lock::Guarded;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(u64),
    Text(String),
}

pub struct Param {
    pub name: &'static str,
    pub description: &'static str,
    /// Open MPI's older name for it, if any.
    pub synonym: Option<&'static str>,
    /// A parameter whose default is a number takes only numbers.
    pub default: &'static str,
    value: Guarded<RefCell<Option<Value>>>,
}

impl Param {
    const fn new(
        name: &'static str,
        description: &'static str,
        synonym: Option<&'static str>,
        default: &'static str,
    ) -> Self {
        Self { name, description, synonym, default, value: Guarded::new(RefCell::new(None)) }
    }

    pub fn is_number(&self) -> bool {
        parse_number(self.default).is_some()
    }

    /// Whether it is a number that means only yes or no.
    pub fn is_switch(&self) -> bool {
        matches!(self.default, "true" | "false")
    }

    /// Overrides the environment and the file. `value` is of the parameter's kind.
    pub fn set(&self, value: Value) -> Result<()> {
        ensure!(!params::are_frozen(), MPI_T_ERR_CVAR_SET_NEVER, "MPI has started, and has read {}", self.name);
        self.value.replace(Some(value));
        Ok(())
    }

    pub fn value(&self) -> Result<Value> {
        if let Some(value) = &*self.value.borrow() {
            return Ok(value.clone());
        }
        let given = [Some(self.name), self.synonym].into_iter().flatten().find_map(oxmpi_runtime::settings::lookup);
        let text = given.as_deref().unwrap_or(self.default).trim();
        let value = match (parse_number(self.default), parse_number(text)) {
            (None, _) => Value::Text(text.to_owned()),
            (_, Some(number)) => Value::Number(number),
            (_, None) => return Err(error!(MPI_ERR_ARG, "the parameter {} takes a number, not {text:?}", self.name)),
        };
        Ok(self.value.borrow_mut().insert(value).clone())
    }

    /// The value of a numeric parameter. [`params::check`] has refused bad ones.
    pub fn number(&self) -> u64 {
        match self.value() {
            Ok(Value::Number(number)) => number,
            other => panic!("{} is not a number: {other:?}", self.name),
        }
    }

    pub fn text(&self) -> String {
        match self.value() {
            Ok(Value::Text(text)) => text,
            other => panic!("{} is not text: {other:?}", self.name),
        }
    }
}

/// A number with an optional `k`, `m` or `g`, or a truth value.
fn parse_number(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    match text.as_str() {
        "true" | "yes" | "enabled" => return Some(1),
        "false" | "no" | "disabled" => return Some(0),
        _ => {}
    }
    let suffixed = [("k", 10), ("m", 20), ("g", 30), ("", 0)];
    let (digits, shift) = suffixed.into_iter().find_map(|(suffix, shift)| Some((text.strip_suffix(suffix)?, shift)))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << shift)
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_take_suffixes_and_truth_values() {
        let parsed = ["12", "4K", "1m", "True", "no", "", "k", "-1", "99999999999999g"].map(super::parse_number);
        assert_eq!(parsed, [Some(12), Some(4096), Some(1 << 20), Some(1), Some(0), None, None, None, None]);
    }
}
