//! What `ompi_info` asks the library. They are installed together, so the format may change.

use std::ffi::{CString, c_char};

use crate::mca::{Framework, params};
use crate::{rma, rte, transport};

fn components<A, M>(framework: &Framework<A, M>) -> impl Iterator<Item = String> {
    framework.components.iter().map(|component| format!("component\t{}\t{}", framework.filter.name, component.names[0]))
}

/// A line for each component and each parameter, with tabs between its fields. It is never freed.
#[unsafe(no_mangle)]
extern "C" fn oxmpi_inventory() -> *const c_char {
    let parameters = params::ALL.iter().map(|param| {
        let synonym = param.synonym.unwrap_or_default();
        format!("parameter\t{}\t{synonym}\t{}\t{}", param.name, param.default, param.description)
    });
    let lines = components(&rte::FRAMEWORK).chain(components(&transport::FRAMEWORK)).chain(components(&rma::FRAMEWORK));
    CString::new(lines.chain(parameters).collect::<Vec<_>>().join("\n")).expect("it has no zeros").into_raw()
}
