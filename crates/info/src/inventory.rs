//! The components and parameters: the library's, as it lists them, and `mpirun`'s.

use std::ffi::{CStr, c_char};
use std::path::Path;

use libloading::Library;
use oxmpi_runtime::launch_parameters;

pub struct Parameter {
    pub name: &'static str,
    pub synonyms: Vec<&'static str>,
    pub default: &'static str,
    pub meaning: &'static str,
    pub read_only: bool,
}

#[derive(Default)]
pub struct Inventory {
    /// Each with its framework first.
    pub components: Vec<(&'static str, &'static str)>,
    pub parameters: Vec<Parameter>,
}

/// Facts that scripts look for among the parameters.
const FACTS: [(&str, &str); 2] = [
    ("mpi_built_with_cuda_support", "Whether buffers may be in a CUDA device's memory"),
    ("mpi_built_with_rocm_support", "Whether buffers may be in a ROCm device's memory"),
];

impl Inventory {
    pub fn load(library: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: it is our library, whose function has this type. The text is copied while it is loaded.
        let text = unsafe {
            let library = Library::new(library)?;
            let list = library.get::<extern "C" fn() -> *const c_char>(b"oxmpi_inventory")?;
            CStr::from_ptr(list()).to_string_lossy().into_owned().leak()
        };
        let mut found = Self::default();
        for line in text.lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["component", framework, name] => found.components.push((framework, name)),
                ["parameter", name, synonyms, default, meaning] => {
                    let synonyms = synonyms.split_whitespace().collect();
                    found.parameters.push(Parameter { name, synonyms, default, meaning, read_only: false });
                }
                _ => panic!("the library is of another version: it lists {line:?}"),
            }
        }
        for &launch_parameters::Parameter { name, synonyms, default, meaning } in launch_parameters::ALL {
            found.parameters.push(Parameter { name, synonyms: synonyms.into(), default, meaning, read_only: false });
        }
        for (name, meaning) in FACTS {
            found.parameters.push(Parameter { name, synonyms: Vec::new(), default: "false", meaning, read_only: true });
        }
        found.parameters.sort_by_key(|parameter| parameter.name);
        Ok(found)
    }

    /// The framework and the component that a parameter's name starts with.
    pub fn owner(&self, parameter: &Parameter) -> (&'static str, &'static str) {
        let mut words = parameter.name.split('_');
        let owner = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        if self.components.contains(&owner) { owner } else { (owner.0, "base") }
    }
}
