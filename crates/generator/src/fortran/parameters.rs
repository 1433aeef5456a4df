//! What each kind of parameter is in Fortran, and how an entry point hands it to the procedure.
//!
//! The conversions that are named here live in `src/abi/fortran`.

use super::Dialect;
use crate::exports::Export;
use crate::kinds::text;
use crate::procedures::Procedure;

pub const BUFFER: &str = "type(*)";
pub const ADDRESS: &str = "integer(MPI_ADDRESS_KIND)";
pub const C_POINTER: &str = "type(c_ptr)";

/// C does not tell an array of results from one result. These, and every `array_of_`, are arrays.
const RESULT_ARRAYS: &str =
    "coords destinations destweights dims edges index neighbors periods ranks2 sources sourceweights";

/// Programs may pass arguments by the standard's names. Where ours differ: part of the call's name, ours, theirs.
const KEYWORDS: &[[&str; 3]] = &[
    ["", "assertions", "assert"],
    ["Status_", "error", "err"],
    ["Comm_", "function", "comm_errhandler_fn"],
    ["File_", "function", "file_errhandler_fn"],
    ["Session_", "function", "session_errhandler_fn"],
    ["MPI_Attr_", "comm_keyval", "keyval"],
    ["MPI_Keyval_", "comm_keyval", "keyval"],
    ["MPI_Keyval_", "comm_copy_attr_fn", "copy_fn"],
    ["MPI_Keyval_", "comm_delete_attr_fn", "delete_fn"],
];

#[derive(Clone, Default)]
pub struct Parameter {
    /// As in Rust and C.
    pub name: String,
    pub keyword: String,
    /// Empty if Fortran has no such parameter.
    pub fortran_type: String,
    pub dimensions: &'static str,
    pub intent: Option<&'static str>,
    /// What the entry point's pointer points to.
    pub pointee: String,
    /// An expression for what the kind converts. In it, `$` is the pointer, and `$_len` a string's length.
    pub raw: String,
}

impl Parameter {
    pub fn is_buffer(&self) -> bool {
        self.fortran_type == BUFFER
    }

    pub fn is_text(&self) -> bool {
        self.fortran_type.starts_with("character")
    }
}

/// One for each parameter of the C export.
pub fn of(procedure: &Procedure, export: &Export, dialect: Dialect, old: bool) -> Vec<Parameter> {
    let describe = |(name, c_type): &(String, String)| {
        let kind = procedure.parameters.iter().find(|(other, _)| other == name);
        let kind = kind.map_or(String::new(), |(_, kind)| text(kind).replace(' ', ""));
        let site = Site { call: &export.name, name, kind: &kind, c_type, f08: dialect == Dialect::F08, old };
        let renamed = KEYWORDS.iter().find(|[call, ours, _]| export.name.contains(call) && ours == name);
        let keyword = renamed.map_or(name.clone(), |[_, _, theirs]| (*theirs).to_owned());
        Parameter { name: name.clone(), keyword, ..site.special().unwrap_or_else(|| site.plain()) }
    };
    export.declared.iter().map(describe).collect()
}

struct Site<'a> {
    call: &'a str,
    name: &'a str,
    kind: &'a str,
    c_type: &'a str,
    f08: bool,
    old: bool,
}

impl Site<'_> {
    /// Numbers, logicals and handles: alone or in arrays, given or taken.
    fn plain(&self) -> Parameter {
        let element = self.c_type.trim_start_matches("*const ").trim_start_matches("*mut ");
        let (fortran_type, pointee) = match element {
            _ if self.kind.contains("bool") => ("logical".into(), element.into()),
            _ if self.is_position() => ("integer".into(), "Position".into()),
            _ if matches!(self.name, "buflen" | "pset_len") => ("integer".into(), "Unterminated".into()),
            "c_int" | "MPI_Fint" => ("integer".into(), element.into()),
            "MPI_Aint" => self.address(),
            "MPI_Count" | "MPI_Offset" => (format!("integer({}_KIND)", element.to_uppercase()), element.into()),
            "MPI_F08_status" => ("type(MPI_Status)".into(), element.into()),
            handle if handle.starts_with("MPI_") => {
                (if self.f08 { format!("type({handle})") } else { "integer".into() }, format!("Integer<{handle}>"))
            }
            _ => panic!("{}: no Fortran type is known for {}: {}", self.call, self.name, self.kind),
        };
        let (by_value, constant) = (element == self.c_type, self.c_type.starts_with("*const"));
        let listed = RESULT_ARRAYS.split(' ').any(|name| name == self.name) && !self.is_position();
        let dimensions = match self.name {
            "f_status" => "(MPI_STATUS_SIZE)",
            "f08_status" => "",
            name if constant || listed || name.starts_with("array_of_") => "(*)",
            _ => "",
        };
        let pointer = if self.name.ends_with("weights") || self.name.ends_with("errcodes") { "array($)" } else { "$" };
        let (raw, intent) = match () {
            () if by_value => ("*$".into(), Some("in")),
            () if constant => (format!("{pointer}.cast_const()"), Some("in")),
            // An intent of `out` would let the compiler forget a value that the call leaves alone.
            () => (pointer.into(), self.kind.starts_with("Out").then_some("inout")),
        };
        Parameter { fortran_type, dimensions, intent, pointee, raw, ..Parameter::default() }
    }

    /// An index into an array of requests.
    fn is_position(&self) -> bool {
        self.name == "array_of_indices" || self.name == "index" && self.kind.contains("Option")
    }

    fn address(&self) -> (String, String) {
        if self.old { ("integer".into(), "Narrow".into()) } else { (ADDRESS.into(), "MPI_Aint".into()) }
    }

    fn special(&self) -> Option<Parameter> {
        let parameter = |fortran_type: &str, dimensions, intent, pointee: &str, raw: &str| {
            let (fortran_type, pointee, raw) = (fortran_type.into(), pointee.into(), raw.into());
            Some(Parameter { fortran_type, dimensions, intent, pointee, raw, ..Parameter::default() })
        };
        let (address, word) = self.address();
        let (given, taken, text) = (Some("in"), Some("inout"), "character(len=*)");
        let status = |intent, raw| match (self.f08, self.name.starts_with("array_of_")) {
            (true, many) => parameter("type(MPI_Status)", if many { "(*)" } else { "" }, intent, "MPI_Status", raw),
            (false, false) => parameter("integer", "(MPI_STATUS_SIZE)", intent, "MPI_Status", raw),
            (false, true) => parameter("integer", "(MPI_STATUS_SIZE, *)", intent, "MPI_Status", raw),
        };
        match (self.name, self.kind) {
            ("argc" | "argv", _) if !self.call.contains("spawn") => {
                parameter("", "", None, "", &format!("std::mem::zeroed::<{}>()", self.c_type))
            }
            ("extra_state", _) if self.call.contains("Grequest") => parameter(&address, "", given, "c_void", "$"),
            ("extra_state", _) => parameter(&address, "", given, &word, "(isize::from(*$) as *mut c_void)"),
            ("logical_true" | "logical_false", _) => parameter("logical", "", None, "c_void", "$"),
            (_, "Attribute") => parameter(&address, "", given, &word, "*$"),
            (_, "AttributeOut") => parameter(&address, "", taken, &word, "$"),
            ("buffer_addr", _) if self.f08 => parameter(C_POINTER, "", taken, "Detached", "$"),
            ("buffer_addr", _) => parameter(BUFFER, "", None, "Unused", "$"),
            (_, "PointerOut") => parameter(if self.f08 { C_POINTER } else { ADDRESS }, "", taken, "c_void", "$"),
            (_, "SendBuf") => parameter(BUFFER, "", given, "c_void", "choice($).cast_const()"),
            (_, "RecvBuf") => parameter(BUFFER, "", None, "c_void", "choice($)"),
            (_, "*mutc_void" | "*constc_void") => parameter(BUFFER, "", None, "c_void", "Location($)"),
            (_, "Status") => status(given, "real_status($).cast_const()"),
            (_, "StatusOut") => status(None, "real_status($)"),
            (_, "RankRanges") => parameter("integer", "(3, *)", given, "[c_int; 3]", "$"),
            (_, "Text" | "Late<Text>") => parameter(text, "", given, "u8", "&Characters::new($, $_len)"),
            (_, "Late<Argv>" | "Texts") => {
                parameter(text, "(*)", given, "u8", "&Words { start: $, len: $_len, rows: 1 }")
            }
            (_, "Argvs") => parameter(text, "(count, *)", given, "u8", "&Words { start: $, len: $_len, rows: *count }"),
            (_, "TextOut") => parameter(text, "", taken, "u8", "Padded::new($, $_len).room()"),
            _ => {
                let function = self.c_type.strip_prefix("*mut ").filter(|name| name.contains("_function"))?;
                let fortran_type = if self.f08 { format!("procedure({function})") } else { "external".into() };
                let language = if self.old { "OldFortran" } else { "Fortran" };
                parameter(&fortran_type, "", None, function, &format!("Subroutine($, Language::{language})"))
            }
        }
    }
}
