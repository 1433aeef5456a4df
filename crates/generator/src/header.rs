//! Splices the predefined handles and cbindgen's prototypes into `mpi.h.in`.

use std::path::Path;

use crate::values::{Handle, distinct};

pub fn render(template: &str, handles: &[Handle], exports: &Path) -> String {
    template.replace("@HANDLES@", &declare(handles)).replace("@PROTOTYPES@", &prototypes(exports))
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

fn prototypes(exports: &Path) -> String {
    let mut config = cbindgen::Config { language: cbindgen::Language::C, no_includes: true, ..Default::default() };
    config.function.args = cbindgen::Layout::Horizontal;
    config.function.prefix = Some("OMPI_DECLSPEC".into());
    let bindings = cbindgen::Builder::new().with_config(config).with_src(exports).generate();
    let mut output = Vec::new();
    bindings.expect("cbindgen reads the exports").write(&mut output);

    // C declares MPI_Pcontrol with an ellipsis, which stable Rust cannot define.
    let output =
        String::from_utf8(output).expect("C is ASCII").replace("Pcontrol(int level)", "Pcontrol(int level, ...)");
    let profiled: Vec<_> = output.lines().filter(|line| !line.is_empty()).collect();
    let plain: Vec<_> = profiled.iter().map(|line| line.replacen("PMPI", "MPI", 1)).collect();
    format!("{}\n\n{}", plain.join("\n"), profiled.join("\n"))
}
