//! Reads the signatures of the `pub fn`s in `src/api`.

use quote::ToTokens;
use syn::{Expr, FnArg, Item, ItemFn, Lit, MetaNameValue, Pat, ReturnType, Type, Visibility};

pub struct Procedure {
    pub module: String,
    pub function: String,
    /// Further C names, from `#[doc(alias = "MPI_...")]`.
    pub aliases: Vec<String>,
    pub parameters: Vec<(String, Type)>,
    pub returns: Returns,
}

pub enum Returns {
    /// `Result<()>`: an error code.
    Code,
    /// `Result<impl Collective>`: a blocking, a nonblocking and a persistent call.
    Collective,
    /// A value, from a call that cannot fail.
    Value(Box<Type>),
}

pub fn scan(modules: &[(String, syn::File)]) -> Vec<Procedure> {
    let mut procedures = Vec::new();
    for (module, file) in modules {
        for item in &file.items {
            if let Item::Fn(function @ ItemFn { vis: Visibility::Public(_), .. }) = item {
                procedures.push(read(module, function));
            }
        }
    }
    procedures
}

fn read(module: &str, function: &ItemFn) -> Procedure {
    let name = function.sig.ident.to_string();
    let parameter = |argument: &FnArg| {
        if let FnArg::Typed(typed) = argument
            && let Pat::Ident(pattern) = &*typed.pat
        {
            return (pattern.ident.to_string().trim_start_matches('_').to_owned(), (*typed.ty).clone());
        }
        panic!("{name}: every parameter needs a plain name")
    };
    let ReturnType::Type(_, returned) = &function.sig.output else { panic!("{name} must return a Result or a value") };
    let returns = match returned.to_token_stream().to_string().replace(' ', "").as_str() {
        "Result<()>" => Returns::Code,
        "Result<implCollective>" => Returns::Collective,
        _ => Returns::Value(returned.clone()),
    };
    Procedure {
        module: module.to_owned(),
        aliases: function.attrs.iter().filter_map(alias).collect(),
        parameters: function.sig.inputs.iter().map(parameter).collect(),
        returns,
        function: name,
    }
}

fn alias(attribute: &syn::Attribute) -> Option<String> {
    let pair: MetaNameValue = attribute.parse_args().ok().filter(|_| attribute.path().is_ident("doc"))?;
    match pair.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(name), .. }) if pair.path.is_ident("alias") => Some(name.value()),
        _ => None,
    }
}
