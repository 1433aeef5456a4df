//! Splices the predefined handles and cbindgen's prototypes into `mpi.h.in`.

use std::path::Path;

use crate::values::{Handle, distinct};
use crate::{Abi, standard};

/// The lines for one ABI. Each marker holds until the next.
pub fn sections(abi: Abi, template: &str) -> String {
    let (mut kept, mut wanted) = (String::new(), true);
    for line in template.split_inclusive('\n') {
        match line.trim_end() {
            "@OPEN_MPI@" => wanted = abi == Abi::OpenMpi,
            "@STANDARD@" => wanted = abi == Abi::Standard,
            "@BOTH@" => wanted = true,
            _ if wanted => kept += line,
            _ => {}
        }
    }
    kept
}

pub fn render(abi: Abi, template: &str, handles: &[Handle], exports: &Path) -> String {
    let handles = if abi == Abi::Standard { number(handles) } else { declare(handles) };
    template.replace("@HANDLES@", &handles).replace("@PROTOTYPES@", &prototypes(abi, exports))
}

fn number(handles: &[Handle]) -> String {
    let macros = handles.iter().filter_map(|Handle { name, c_type, number, .. }| {
        Some(format!("#define {} OMPI_CAST({c_type}, {})", name.as_ref()?, (*number)?))
    });
    macros.collect::<Vec<_>>().join("\n")
}

fn declare(handles: &[Handle]) -> String {
    let objects = distinct(handles).into_iter().map(|handle| {
        let class = handle.c_type["MPI_".len()..].to_lowercase();
        format!("OMPI_DECLSPEC extern struct ompi_predefined_{class}_t {};", handle.symbol)
    });
    let macros = handles.iter().filter_map(|Handle { name, c_type, symbol, .. }| {
        Some(format!("#define {} OMPI_PREDEFINED_GLOBAL({c_type}, {symbol})", name.as_ref()?))
    });
    objects.chain([String::new()]).chain(macros).collect::<Vec<_>>().join("\n")
}

fn prototypes(abi: Abi, exports: &Path) -> String {
    let mut config = cbindgen::Config { language: cbindgen::Language::C, no_includes: true, ..Default::default() };
    config.function.args = cbindgen::Layout::Horizontal;
    config.function.prefix = Some("OMPI_DECLSPEC".into());
    let bindings = cbindgen::Builder::new().with_config(config).with_src(exports).generate();
    let mut output = Vec::new();
    bindings.expect("cbindgen reads the exports").write(&mut output);

    // C declares MPI_Pcontrol with an ellipsis, which stable Rust cannot define.
    let mut output =
        String::from_utf8(output).expect("C is ASCII").replace("Pcontrol(int level)", "Pcontrol(int level, ...)");
    if abi == Abi::Standard {
        output = output.split_inclusive('\n').filter(|line| standard::declares(line)).collect();
        output = output.replace("MPI_Fint", "int");
    }
    let profiled: Vec<_> = output.lines().filter(|line| !line.is_empty()).collect();
    let plain: Vec<_> = profiled.iter().map(|line| line.replacen("PMPI", "MPI", 1)).collect();
    format!("{}\n\n{}", plain.join("\n"), profiled.join("\n"))
}
