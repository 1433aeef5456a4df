//! The C type of each kind of parameter.
//!
//! Containers (`Out<K>`, `Array<K>`, ...) are known here. Any other kind declares its C type by its
//! `impl FromC<T>` or `impl ToC<T>` in `src/api/kinds`. Where a kind has two, the second is for `_c` calls.

use std::collections::HashMap;

use quote::ToTokens;
use syn::{GenericArgument, Item, Path, PathArguments, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Int,
    Large,
}

pub struct Kinds(HashMap<String, Vec<String>>);

impl Kinds {
    pub fn scan(modules: &[(String, syn::File)]) -> Self {
        let mut declared: HashMap<String, Vec<String>> = HashMap::new();
        for item in modules.iter().flat_map(|(_, file)| &file.items) {
            if let Item::Impl(block) = item
                && block.generics.params.is_empty()
                && let Some((_, path, _)) = &block.trait_
                && let (name, Some(c_type)) = split(path)
                && (name == "FromC" || name == "ToC")
            {
                let c_types = declared.entry(text(&block.self_ty)).or_default();
                if !c_types.contains(&text(c_type)) {
                    c_types.push(text(c_type));
                }
            }
        }
        Self(declared)
    }

    /// The type, in Rust's spelling, that C passes for `kind`.
    pub fn c_type(&self, kind: &Type, width: Width) -> String {
        if let Some(c_types) = self.0.get(&text(kind)) {
            return c_types[if width == Width::Large { c_types.len() - 1 } else { 0 }].clone();
        }
        let Type::Path(path) = kind else { return text(kind) };
        let (name, argument) = split(&path.path);
        match (name.as_str(), argument) {
            ("Obj", Some(class)) => format!("MPI_{}", text(class)),
            ("Freed", Some(class)) => format!("*mut MPI_{}", text(class)),
            ("i32", None) => "c_int".into(),
            ("Option" | "Late", Some(inner)) => self.c_type(inner, width),
            ("Array", Some(inner)) => format!("*const {}", self.c_type(inner, width)),
            ("Out" | "InOut", Some(inner)) => format!("*mut {}", self.c_type(inner, width)),
            ("Callback", Some(function)) => format!("*mut {}", text(function)),
            (name, None) if name.starts_with("MPI_") || name == "f64" => name.to_owned(),
            _ => panic!("no C type is known for {}: give it an impl of FromC or ToC in src/api/kinds", text(kind)),
        }
    }
}

/// `a::Name<Argument>` as its name and its first type argument.
pub fn split(path: &Path) -> (String, Option<&Type>) {
    let last = path.segments.last().expect("a path has a segment");
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().find_map(|argument| match argument {
            GenericArgument::Type(inner) => Some(inner),
            _ => None,
        }),
        _ => None,
    };
    (last.ident.to_string(), argument)
}

pub fn text(kind: &Type) -> String {
    kind.to_token_stream().to_string().replace("* ", "*")
}
