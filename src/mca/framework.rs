//! Component selection, for every framework.

use std::fmt;

use super::Param;
use crate::error::Result;

/// One implementation of a framework's interface `M`, opened with an `A`.
pub struct Component<A, M> {
    /// Its name, then any other names that select it.
    pub names: &'static [&'static str],
    pub priority: u32,
    /// Whether it can run here. This is cheap and has no effect.
    pub query: fn(&A) -> bool,
    pub open: fn(&A) -> Result<M>,
}

pub struct Framework<A: 'static, M: 'static> {
    /// Named after the framework: `a,b` keeps only those components, and `^a,b` drops them.
    pub filter: &'static Param,
    pub verbose: &'static Param,
    pub components: &'static [Component<A, M>],
}

impl<A, M> Framework<A, M> {
    /// Opens the usable component of highest priority.
    pub fn select_best(&self, argument: &A) -> Result<M> {
        let usable = self.usable(argument, self.filter.text())?;
        for loser in &usable[1..] {
            self.trace(format_args!("closing {}", loser.names[0]));
        }
        self.open(usable[0], argument)
    }

    /// Opens every usable component, best first. `filter` is the parameter's value, or what overrides it.
    pub fn select_all(&self, argument: &A, filter: String) -> Result<Vec<M>> {
        self.usable(argument, filter)?.into_iter().map(|component| self.open(component, argument)).collect()
    }

    fn open(&self, component: &Component<A, M>, argument: &A) -> Result<M> {
        self.trace(format_args!("selected {}", component.names[0]));
        (component.open)(argument)
    }

    /// At least one component, best first.
    fn usable(&self, argument: &A, filter: String) -> Result<Vec<&Component<A, M>>> {
        let framework = self.filter.name;
        let mut usable = Vec::new();
        for component in self.components {
            let name = component.names[0];
            if !admits(&filter, component.names) {
                self.trace(format_args!("{name} is excluded by \"{filter}\""));
            } else if (component.query)(argument) {
                self.trace(format_args!("{name} can run, with priority {}", component.priority));
                usable.push(component);
            } else {
                self.trace(format_args!("{name} cannot run here"));
            }
        }
        let known: Vec<_> = self.components.iter().map(|component| component.names[0]).collect();
        ensure!(
            !usable.is_empty(),
            MPI_ERR_OTHER,
            "no {framework} component can run with {framework} = \"{filter}\"; the components are {}",
            known.join(", ")
        );
        usable.sort_by_key(|component| std::cmp::Reverse(component.priority));
        Ok(usable)
    }

    fn trace(&self, step: fmt::Arguments) {
        self.filter.trace(self.verbose.number(), step);
    }
}

/// For a parameter that filters components.
impl Param {
    /// Whether it asks for a component by name.
    pub fn names(&self, component: &str) -> bool {
        !admits(&self.text(), &[]) && admits(&self.text(), &[component])
    }

    pub fn trace(&self, verbosity: u64, step: fmt::Arguments) {
        if verbosity > 0 {
            eprintln!("[{}:{}] mca: {}: {step}", crate::sys::host_name(), std::process::id(), self.name);
        }
    }
}

/// Names of components that we do not have are no error: job scripts are full of them.
pub fn admits(filter: &str, names: &[&str]) -> bool {
    let (list, excluding) = filter.strip_prefix('^').map_or((filter, filter.is_empty()), |list| (list, true));
    list.split(',').any(|entry| names.iter().any(|name| entry.trim().eq_ignore_ascii_case(name))) != excluding
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_filter_keeps_or_drops_by_any_name() {
        let admitted = ["", "sm", "self, Vader", "self", "^openib", "^tcp,vader"];
        assert_eq!(
            admitted.map(|filter| super::admits(filter, &["sm", "vader"])),
            [true, true, true, false, true, false]
        );
    }
}
