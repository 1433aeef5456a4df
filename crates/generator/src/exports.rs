//! Writes the `extern "C"` functions of one procedure.

use crate::kinds::{Kinds, Width, text};
use crate::procedures::{Procedure, Returns};

/// These take no lock: they touch no guarded state, and programs call them from signal handlers and timers.
pub const UNLOCKED: [&str; 7] = ["abort", "wtime", "wtick", "initialized", "finalized", "aint_add", "aint_diff"];

/// An error goes to the handler of the first argument of one of these types.
const HAVE_HANDLERS: [&str; 4] = ["MPI_File", "MPI_Win", "MPI_Session", "MPI_Comm"];

/// One C function of a procedure.
pub struct Export {
    /// The name without its leading `P`.
    pub name: String,
    pub mode: &'static Mode,
    pub width: Width,
    /// Its parameters' names and C types, in Rust's spelling.
    pub declared: Vec<(String, String)>,
    pub returned: String,
    pub source: String,
}

/// How a call runs what its procedure returned.
pub struct Mode {
    /// The names and C types of the parameters that follow the procedure's own.
    pub extra: &'static [(&'static str, &'static str)],
    pub method: Option<&'static str>,
}

const PLAIN: Mode = Mode { extra: &[], method: None };
const BLOCKING: Mode = Mode { extra: &[], method: Some("run") };
const NONBLOCKING: Mode = Mode { extra: &[("request", "*mut MPI_Request")], method: Some("start") };
const PERSISTENT: Mode =
    Mode { extra: &[("info", "MPI_Info"), ("request", "*mut MPI_Request")], method: Some("persist") };

pub fn of(procedure: &Procedure, kinds: &Kinds) -> Vec<Export> {
    let function = &procedure.function;
    let (prefix, stem) = function.strip_prefix("mpix_").map_or(("MPI", function.as_str()), |stem| ("MPIX", stem));
    let capitalised = stem[..1].to_uppercase() + &stem[1..];
    let mut calls = vec![(format!("{prefix}_{capitalised}"), &PLAIN)];
    let mut aliases: Vec<_> = procedure.aliases.iter().map(|alias| (alias.clone(), &PLAIN)).collect();
    if matches!(procedure.returns, Returns::Collective) {
        calls = vec![
            (format!("MPI_{capitalised}"), &BLOCKING),
            (format!("MPI_I{function}"), &NONBLOCKING),
            (format!("MPI_{capitalised}_init"), &PERSISTENT),
        ];
        aliases.push((format!("MPIX_{capitalised}_init"), &PERSISTENT));
    }
    let has_large_form = procedure
        .parameters
        .iter()
        .any(|(_, kind)| text(kind) != "Form" && kinds.c_type(kind, Width::Int) != kinds.c_type(kind, Width::Large));

    let mut exports = Vec::new();
    for (name, mode) in calls {
        if has_large_form {
            exports.push(export(format!("{name}_c"), procedure, mode, Width::Large, kinds));
        }
        exports.push(export(name, procedure, mode, Width::Int, kinds));
    }
    for (name, mode) in aliases {
        let width = if name.ends_with("_x") { Width::Large } else { Width::Int };
        exports.push(export(name, procedure, mode, width, kinds));
    }
    exports
}

fn export(name: String, procedure: &Procedure, mode: &'static Mode, width: Width, kinds: &Kinds) -> Export {
    let fallible = !matches!(procedure.returns, Returns::Value(_));
    let convert =
        |parameter: &str| if fallible { format!("argument({parameter}, \"{parameter}\")?") } else { parameter.into() };
    let (mut declared, mut passed) = (Vec::new(), Vec::new());
    for (parameter, kind) in &procedure.parameters {
        if text(kind) == "Form" {
            passed.push(if width == Width::Large { "Form::Large" } else { "Form::Int" }.to_owned());
        } else {
            declared.push((parameter.as_str(), kinds.c_type(kind, width)));
            passed.push(convert(parameter));
        }
    }
    let mut call = format!("{}::{}({})", procedure.module, procedure.function, passed.join(", "));
    if let Some(method) = mode.method {
        let extra: Vec<_> = mode.extra.iter().map(|(parameter, _)| convert(parameter)).collect();
        call = format!("{call}?.{method}({})", extra.join(", "));
    }
    declared.extend(mode.extra.iter().map(|&(parameter, c_type)| (parameter, c_type.to_owned())));

    let (returned, body) = match &procedure.returns {
        Returns::Value(kind) => (kinds.c_type(kind, width), call),
        _ => ("c_int".into(), as_code(&name, &declared, &call)),
    };
    let lock = if UNLOCKED.contains(&procedure.function.as_str()) { "" } else { "let _guard = lock::enter(); " };
    let signature: Vec<_> = declared.iter().map(|(parameter, c_type)| format!("{parameter}: {c_type}")).collect();
    let source = format!(
        "#[unsafe(no_mangle)]\npub unsafe extern \"C\" fn P{name}({}) -> {returned} {{\n    {lock}unsafe {{ {body} }}\n}}\n",
        signature.join(", ")
    );
    let declared = declared.into_iter().map(|(parameter, c_type)| (parameter.to_owned(), c_type)).collect();
    Export { name, mode, width, declared, returned, source }
}

/// An expression that makes the call, reports its failure to whoever must hear of it, and gives the code.
pub fn as_code(name: &str, declared: &[(&str, String)], call: &str) -> String {
    if name.starts_with("MPI_T_") {
        return format!("tool_call({}, || {call})", name != "MPI_T_init_thread");
    }
    match (error_target(declared), declared.iter().find(|(_, c_type)| c_type == "MPI_Errhandler")) {
        (None, Some((handler, _))) => format!("checked_by(\"{name}\", {handler}, || {call})"),
        (target, _) => format!("checked(\"{name}\", {}, || {call})", target.as_deref().unwrap_or("0")),
    }
}

/// An expression for the handle whose error handler hears of a failure.
pub fn error_target(declared: &[(&str, String)]) -> Option<String> {
    if let Some((parameter, _)) = declared.iter().find(|(_, c_type)| HAVE_HANDLERS.contains(&c_type.as_str())) {
        return Some(format!("{parameter}.address()"));
    }
    // The calls that free such an object take nothing else.
    match declared {
        [(parameter, c_type)]
            if *parameter != "parent" && HAVE_HANDLERS.iter().any(|handle| *c_type == format!("*mut {handle}")) =>
        {
            Some(format!("{parameter}.as_ref().map_or(0, |handle| handle.address())"))
        }
        _ => None,
    }
}
