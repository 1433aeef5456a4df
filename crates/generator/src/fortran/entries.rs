//! The functions that Fortran calls.
//!
//! Each routine has one private body, which converts its arguments and calls the procedure. Thin entries lead to it:
//!
//! | Symbol | Called by | A buffer is |
//! |---|---|---|
//! | `mpi_send_` | `mpif.h` and `use mpi` | an address |
//! | `mpi_send_f08_` | `mpi_f08`; where there is a buffer, only Open MPI's | an address |
//! | `mpi_send_f08ts_` | `mpi_f08` | gfortran's own descriptor |
//! | `mpi_isend_cfi` | `mpi_f08`, for a buffer that outlives the call | the standard's descriptor |

use std::collections::HashMap;

use super::constants::{SIZED_TYPES, sizeof_name};
use super::parameters::Parameter;
use super::{Dialect, Routine};
use crate::exports::{UNLOCKED, as_code};

/// Modules and procedures whose speed counts. Their plain forms are compiled into the entries, as they are into C's.
/// All others are called through a pointer that the compiler cannot follow, so that the library holds one more copy at most.
const HOT: &str = "p2p requests probes statuses partitioned collectives reductions neighborhood accesses epochs \
    comm_rank comm_size type_size get_address pack unpack reduce_local wtime aint_add aint_diff";

#[derive(Default)]
pub struct Entries {
    pub source: String,
    pub script: String,
    /// By their text, so that the dialects share them.
    bodies: HashMap<String, String>,
}

pub fn all(plain: &[Routine], f08: &[Routine]) -> Entries {
    let mut entries = Entries::default();
    plain.iter().chain(f08).for_each(|routine| entries.add(routine));
    for (family, _, size) in SIZED_TYPES {
        let target = format!("p{}_", sizeof_name(family, 0).to_lowercase());
        let signature = "(_: *const c_void, size: *mut c_int, ierror: *mut c_int)";
        entries.define(&target, signature, &format!("*size = {size}; report(ierror, 0)"));
        (0..=15).for_each(|rank| entries.name(&format!("{}_", sizeof_name(family, rank).to_lowercase()), &target));
    }
    for suffix in ["", "f08_", "f08ts_"] {
        entries.name(&format!("mpi_f_sync_reg_{suffix}"), "pmpi_f_sync_reg_");
    }
    let mut callback = |name: &str, target: &str| {
        entries.alias(&format!("{name}_"), target);
        entries.alias(&format!("__mpi_f08_callbacks_MOD_{name}"), target);
    };
    for class in ["comm", "type", "win"] {
        callback(&format!("mpi_{class}_null_copy_fn"), "mpi_null_copy_fn_");
        callback(&format!("mpi_{class}_null_delete_fn"), "mpi_null_delete_fn_");
        callback(&format!("mpi_{class}_dup_fn"), "mpi_comm_dup_fn_");
    }
    callback("mpi_conversion_fn_null", "mpi_conversion_fn_null_");
    entries.alias("mpi_conversion_fn_null_c_", "mpi_conversion_fn_null_");
    entries.alias("mpi_dup_fn_", "mpi_dup_fn_");
    entries
}

impl Entries {
    fn define(&mut self, symbol: &str, signature: &str, body: &str) {
        self.source +=
            &format!("#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {symbol}{signature} {{ unsafe {{ {body} }} }}\n");
        self.alias(symbol, symbol);
    }

    /// Exports both.
    fn alias(&mut self, alias: &str, target: &str) {
        let assignment = if alias == target { String::new() } else { format!(" {alias} = {target};") };
        self.script += &format!("EXTERN({target}){assignment}\n");
    }

    /// Makes `symbol` and its profiling name stand for `target`.
    fn name(&mut self, symbol: &str, target: &str) {
        self.alias(symbol, target);
        self.alias(&format!("p{symbol}"), target);
    }

    fn entry(&mut self, symbol: &str, signature: &str, body: &str) {
        self.define(&format!("p{symbol}"), signature, body);
        self.name(symbol, &format!("p{symbol}"));
    }

    fn add(&mut self, routine: &Routine) {
        let stem = routine.export.name.to_lowercase();
        let symbol = if routine.dialect == Dialect::F08 { format!("{stem}_f08_") } else { format!("{stem}_") };
        let (by_address, key) = (signature(routine, None), signature(routine, None) + &stem + &body(routine));
        let owner = self.bodies.entry(key).or_insert(symbol.clone()).clone();
        let function = format!("{owner}body");
        if owner == symbol {
            let body = body(routine);
            self.source +=
                &format!("#[inline(never)]\nunsafe extern \"C\" fn {function}{by_address} {{ unsafe {{ {body} }} }}\n");
            self.entry(&symbol, &by_address, &call(routine, &function, "$"));
        } else {
            self.name(&symbol, &format!("p{owner}"));
        }
        if routine.parameters.iter().any(|parameter| parameter.name == "baseptr") && routine.dialect != Dialect::F08 {
            self.name(&format!("{stem}_cptr_"), &format!("p{owner}"));
        }
        if routine.dialect != Dialect::F08 || !routine.has_buffers() {
            return;
        }
        let (native, specific) = (signature(routine, Some("Native")), format!("{stem}_f08ts_"));
        self.entry(&specific, &native, &through_descriptors(routine, &function, &native));
        if routine.keeps_buffers() {
            // A profiling tool defines the standard's name, and must still see the call.
            let (standard, tool) = (signature(routine, Some("Standard")), call(routine, "tool", "&Native::like($)"));
            let direct = through_descriptors(routine, &function, &standard);
            let forwarding = format!(
                "unsafe extern \"C\" {{ fn {specific}(); }}
                static DEFINER: Definer = Definer::new();
                #[cold] #[inline(never)] unsafe extern \"C\" fn to_tool{standard} {{ unsafe {{
                    let found = DEFINER.find(c\"{specific}\", {specific} as _, p{specific} as _);
                    let tool: extern \"C\" fn{native} = std::mem::transmute(found);
                    {tool}
                }} }}
                if DEFINER.is_no_tool() {{ {direct} }} else {{ {} }}",
                call(routine, "to_tool", "$")
            );
            self.define(&format!("p{stem}_cfi"), &standard, &direct);
            self.define(&format!("{stem}_cfi"), &standard, &forwarding);
        }
    }
}

/// Calls `body` with an address or a mark for each descriptor.
fn through_descriptors(routine: &Routine, body: &str, signature: &str) -> String {
    let general = call(routine, body, "$.address_or_mark()");
    if !is_hot(routine) {
        return general;
    }
    let buffers = routine.dummies().filter(|dummy| dummy.is_buffer());
    let simple: Vec<_> = buffers.map(|buffer| format!("{}.is_simple()", buffer.name)).collect();
    let (quick, slow) = (call(routine, body, "$.head().0.cast()"), call(routine, "general", "$"));
    format!(
        "#[inline(never)] unsafe extern \"C\" fn general{signature} {{ unsafe {{ {general} }} }}
        if {} {{ {quick} }} else {{ {slow} }}",
        simple.join(" && ")
    )
}

fn is_hot(Routine { procedure, export, .. }: &Routine) -> bool {
    let listed = HOT.split(' ').any(|hot| hot == procedure.function || procedure.module.ends_with(&format!("::{hot}")));
    listed && !export.name.contains("_init")
}

/// The arguments after the declared ones, with their types.
fn trailing(routine: &Routine) -> Vec<(String, &'static str)> {
    let lengths = routine.dummies().filter(|dummy| dummy.is_text()).map(|text| (format!("{}_len", text.name), "c_int"));
    routine.has_ierror().then(|| ("ierror".into(), "*mut c_int")).into_iter().chain(lengths).collect()
}

fn signature(routine: &Routine, descriptor: Option<&str>) -> String {
    let declare = |dummy: &Parameter| match descriptor {
        Some(descriptor) if dummy.is_buffer() => format!("{}: *const {descriptor}", dummy.name),
        _ => format!("{}: *mut {}", dummy.name, dummy.pointee),
    };
    let trailing = trailing(routine).into_iter().map(|(name, rust_type)| format!("{name}: {rust_type}"));
    let list: Vec<_> = routine.dummies().map(declare).chain(trailing).collect();
    format!("({}) -> {}", list.join(", "), if routine.is_function() { &routine.export.returned } else { "()" })
}

/// Passes all arguments on. `buffer` is the expression for each buffer `$`.
fn call(routine: &Routine, function: &str, buffer: &str) -> String {
    let pass = |dummy: &Parameter| if dummy.is_buffer() { buffer } else { "$" }.replace('$', &dummy.name);
    let list: Vec<_> = routine.dummies().map(pass).chain(trailing(routine).into_iter().map(|(name, _)| name)).collect();
    format!("{function}({})", list.join(", "))
}

fn body(routine: &Routine) -> String {
    let Routine { procedure, export, .. } = routine;
    let argument = if is_hot(routine) { "argument" } else { "shared_argument" };
    let convert = |name: &str| match routine.parameters.iter().find(|parameter| parameter.name == name) {
        None => format!("Form::{}", if routine.is_large() { "Large" } else { "Int" }),
        Some(parameter) if routine.is_function() => parameter.raw.replace('$', name),
        Some(parameter) => format!("{argument}({}, \"{name}\")?", parameter.raw.replace('$', name)),
    };
    let passed: Vec<_> = procedure.parameters.iter().map(|(name, _)| convert(name)).collect();
    let inlined = is_hot(routine) && !routine.is_large() && export.mode.method != Some("start");
    let path = |path: String, arity| {
        if inlined { path } else { format!("black_box::<fn({}) -> _>({path})", vec!["_"; arity].join(", ")) }
    };
    let function = path(format!("{}::{}", procedure.module, procedure.function), passed.len());
    let mut call = format!("{function}({})", passed.join(", "));
    if let Some(method) = export.mode.method {
        let extra: Vec<_> = export.mode.extra.iter().map(|(name, _)| convert(name)).collect();
        let method = path(format!("Collective::{method}"), 1 + extra.len());
        call = format!("{method}({call}?, {})", extra.join(", "));
    }
    let lock = if UNLOCKED.contains(&procedure.function.as_str()) { "" } else { "let _guard = lock::enter(); " };
    if routine.is_function() {
        return format!("{lock}{call}");
    }
    // Only a failure needs C's handles, to find its error handler.
    let declared: Vec<_> = export.declared.iter().map(|(name, c_type)| (name.as_str(), c_type.clone())).collect();
    let handles = routine.dummies().filter(|dummy| dummy.pointee.starts_with("Integer") && dummy.raw == "*$");
    let in_c: String = handles.map(|dummy| format!("let {0} = (*{0}).in_c(); ", dummy.name)).collect();
    let failure = as_code(&export.name, &declared, "Err(error)");
    let ierror = if routine.has_ierror() { "ierror" } else { "std::ptr::null_mut()" };
    format!("{lock}report({ierror}, (|| {call})().map_or_else(|error| {{ {in_c}{failure} }}, |()| 0))")
}
