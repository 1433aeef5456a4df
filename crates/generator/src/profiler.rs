//! Writes the wrappers of `crates/profiler`: for each symbol, a `Site` that says what its arguments mean.

use crate::exports::{self, Export, UNLOCKED};
use crate::fortran::symbols;
use crate::kinds::Kinds;
use crate::procedures::{Procedure, Returns};
use crate::values::Handle;

/// Programs look for these to learn whether an MPI is loaded, and which.
const PROBES: [&str; 3] = ["get_version", "get_library_version", "abi_get_version"];

pub fn source(procedures: &[Procedure], kinds: &Kinds, handles_by_abi: [&[Handle]; 2]) -> String {
    let (mut source, mut calls) = (String::new(), Vec::new());
    for procedure in procedures.iter().filter(|procedure| is_wrapped(procedure)) {
        for export in exports::of(procedure, kinds) {
            let name = export.name.strip_suffix("_c").unwrap_or(&export.name).to_owned();
            if calls.last() != Some(&name) {
                calls.push(name);
            }
            let mut wrap = |[public, shifted]: [&str; 2], language: &str, names: &[String], arity: usize| {
                let signature = Signature { function: &procedure.function, export: &export, names };
                let words: String = (0..arity).map(|at| format!(" a{at}")).collect();
                source += &format!(
                    "wrap!({public} {shifted}{words}; {}, Language::{language}, {}, {});\n",
                    calls.len() - 1,
                    signature.role(),
                    optional(signature.find(&["request"]).filter(|_| export.name.contains("_init"))),
                );
            };
            let names: Vec<_> = export.declared.iter().map(|(name, _)| name.clone()).collect();
            wrap([&export.name, &format!("P{}", export.name)], "C", &names, names.len());
            for symbol in symbols::of(procedure, &export) {
                let (ierror, descriptors) = (symbol.has_ierror.then_some(symbol.dummies.len()), symbol.has_descriptors);
                let language = format!("Fortran {{ ierror: {ierror:?}, descriptors: {descriptors} }}");
                wrap([&symbol.name, &format!("p{}", symbol.name)], &language, &symbol.dummies, symbol.arity);
            }
        }
    }
    for name in ["MPI_COMM_WORLD", "MPI_COMM_SELF", "MPI_COMM_NULL", "MPI_BYTE"] {
        let is_named = |handle: &&Handle| handle.name.as_deref() == Some(name);
        let integers = handles_by_abi.map(|handles| handles.iter().find(is_named).expect("it is predefined").fortran);
        source += &format!(
            "/// As an integer: in Open MPI's ABI, and in the standard's.\npub const {name}: [i32; 2] = {integers:?};\n"
        );
    }
    source + &format!("pub static CALLS: [&str; {}] = {calls:?};\n", calls.len())
}

fn is_wrapped(Procedure { function, returns, .. }: &Procedure) -> bool {
    let is_left_out = UNLOCKED.iter().chain(&PROBES).any(|name| name == function) || function.starts_with("t_");
    !is_left_out && !matches!(returns, Returns::Value(_))
}

fn optional(value: Option<String>) -> String {
    value.map_or("None".into(), |value| format!("Some({value})"))
}

/// An export's parameters, in the order of one language.
struct Signature<'a> {
    function: &'a str,
    export: &'a Export,
    names: &'a [String],
}

impl Signature<'_> {
    /// The `Parameter` for the first of these names that the call has.
    fn find(&self, wanted: &[&str]) -> Option<String> {
        let (name, c_type) = wanted.iter().find_map(|it| self.export.declared.iter().find(|(name, _)| name == it))?;
        let at = self.names.iter().position(|other| other == name)?;
        let (wide, array) = (c_type.ends_with("MPI_Count"), c_type.starts_with('*'));
        Some(format!("Parameter {{ at: {at}, wide: {wide}, array: {array} }}"))
    }

    fn get(&self, wanted: &[&str]) -> String {
        self.find(wanted).unwrap_or_else(|| panic!("{}: the profiler needs one of {wanted:?}", self.export.name))
    }

    /// The count and the datatype of one side: `send`, `recv` or `target_`.
    fn block(&self, side: &str) -> String {
        let [count, counts, datatype, one, many] =
            ["count", "counts", "datatype", "type", "types"].map(|it| format!("{side}{it}"));
        let count = optional(self.find(&[&count, &counts, "count"]));
        format!("Block {{ count: {count}, datatype: {} }}", self.get(&[&datatype, &one, &many, "datatype"]))
    }

    fn role(&self) -> String {
        let free = |class, name| format!("Free(Class::{class}, {})", self.get(&[name]));
        let role = match self.function {
            "init" | "init_thread" => "Init".into(),
            "session_finalize" => "SessionEnd".into(),
            "pcontrol" => format!("Control({})", self.get(&["level"])),
            "comm_free" | "comm_disconnect" => free("Comm", "comm"),
            "win_free" => free("Win", "win"),
            "type_free" => free("Datatype", "datatype"),
            "request_free" => free("Request", "request"),
            "start" | "startall" => {
                let requests = self.get(&["request", "array_of_requests"]);
                format!("Start {{ count: {}, requests: {requests} }}", optional(self.find(&["count"])))
            }
            _ => self.transfer().map_or("Timed".into(), |transfer| format!("Moves(&{transfer})")),
        };
        format!("Role::{role}")
    }

    fn transfer(&self) -> Option<String> {
        let has = |name| self.find(&[name]).is_some();
        let collective =
            || format!("Own {{ root: {}, comm: {} }}", optional(self.find(&["root"])), self.get(&["comm"]));
        let peer = |rank, class: &str| {
            let (rank, handle) = (self.get(&[rank]), self.get(&[&class.to_lowercase()]));
            let is_fetched = matches!(self.function, "get" | "rget");
            format!("Peer {{ rank: {rank}, class: Class::{class}, handle: {handle}, is_fetched: {is_fetched} }}")
        };
        // The route, the side that gives the size, and the side that does when the first is MPI_IN_PLACE.
        let (route, side, other_side) = match self.function {
            "alltoall" | "alltoallv" | "alltoallw" => (format!("All({})", self.get(&["comm"])), "send", Some("recv")),
            "gather" | "gatherv" | "allgather" | "allgatherv" => (collective(), "send", Some("recv")),
            "scatter" | "scatterv" => (collective(), "recv", Some("send")),
            "bcast" => (collective(), "", None),
            _ if has("op") && has("comm") => (collective(), "recv", None),
            _ if has("dest") => (peer("dest", "Comm"), "send", None),
            _ if has("target_rank") => (peer("target_rank", "Win"), "target_", None),
            _ if has("fh") && has("count") => ("File".into(), "", None),
            _ => return None,
        };
        let in_place =
            other_side.map(|other| format!("({}, {})", self.get(&[&format!("{side}buf")]), self.block(other)));
        let (block, in_place, partitions) =
            (self.block(side), optional(in_place), optional(self.find(&["partitions"])));
        Some(format!(
            "Transfer {{ route: Route::{route}, block: {block}, in_place: {in_place}, partitions: {partitions} }}"
        ))
    }
}
