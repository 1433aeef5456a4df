//! Turns Open MPI's header and handles into those of MPI 5.0's standard ABI.

use std::collections::HashMap;

use crate::values::Handle;

/// The standard's value for each name, from `src/abi/standard.txt`.
pub struct Numbers<'a>(HashMap<&'a str, i32>);

impl<'a> Numbers<'a> {
    pub fn parse(table: &'a str) -> Self {
        let (mut numbers, mut next) = (HashMap::new(), 0);
        for word in table.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
            next = word.parse().unwrap_or_else(|_| {
                numbers.insert(word, next);
                next + 1
            });
        }
        Self(numbers)
    }

    /// The template with the standard's value in each `#define`.
    pub fn define(&self, template: &str) -> String {
        let renumber = |line: &str| {
            let (name, value) = line.strip_prefix("#define ")?.split_once(' ')?;
            Some(match (value.rsplit_once(", "), self.0.get(name)?) {
                (Some((cast, _)), number) => format!("#define {name} {cast}, {number})"),
                (None, number @ ..0) => format!("#define {name} ({number})"),
                (None, number) => format!("#define {name} {number}"),
            })
        };
        template.lines().map(|line| renumber(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
    }

    /// Gives each handle its number, which is its integer form too.
    pub fn number(&self, handles: &mut [Handle]) {
        let listed = |handle: &Handle| Some((handle.symbol.clone(), *self.0.get(handle.name.as_deref()?)?));
        let by_symbol: HashMap<_, _> = handles.iter().filter_map(listed).collect();
        for handle in handles {
            handle.number = by_symbol.get(&handle.symbol).copied();
            handle.fortran = handle.number.unwrap_or(-1);
        }
    }
}

/// Whether the header declares a procedure. Other libraries lack these, so a portable program must not find them.
pub fn declares(prototype: &str) -> bool {
    let name = prototype.split('(').next().unwrap_or_default();
    let is_open_mpis = name.contains("MPIX_Query_") || name.contains("MPIX_") && name.ends_with("_init");
    !is_open_mpis && !["_c2f", "_f2c", "_f2f08", "_f082"].iter().any(|conversion| name.contains(conversion))
}
