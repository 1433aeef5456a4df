//! `ompi_info`: what is installed, in the layouts that scripts expect of Open MPI's.

mod inventory;

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use inventory::{Inventory, Parameter};
use oxmpi_runtime::{OPEN_MPI_VERSION, VERSION, install, settings};

/// Shows oxmpi's version, components and parameters
#[derive(Parser)]
#[command(name = "ompi_info", args_override_self = true)]
struct Options {
    /// Also show every parameter, with its meaning, value, source and default
    #[arg(short, long)]
    all: bool,
    /// Show only the parameters of a framework's components; either may be a list, or "all"
    #[arg(long, alias = "params", num_args = 2, value_names = ["FRAMEWORK", "COMPONENT"])]
    param: Vec<String>,
    /// Show only a folder
    #[arg(long, value_parser = ["prefix", "bindir", "libdir", "all"])]
    path: Option<String>,
    /// Show only the version
    #[arg(short = 'V', long)]
    version: bool,
    /// Print each fact on one line, with colons between its fields
    #[arg(long, alias = "parseable")]
    parsable: bool,
    /// Has no effect: no parameter is hidden
    #[arg(short, long)]
    level: Option<u8>,
    /// Has no effect: the configuration is shown by default
    #[arg(short, long, alias = "arch")]
    config: bool,
}

struct Report {
    parsable: bool,
    text: String,
}

impl Report {
    /// `label` is for people and `key` for scripts. A fact is left out of the layout for which it has none.
    fn fact(&mut self, label: &str, key: &str, value: impl Display) {
        let value = value.to_string();
        match (self.parsable, label, key) {
            (true, _, "") | (false, "", _) => {}
            (true, ..) if value.contains(':') => self.text += &format!("{key}:\"{}\"\n", value.replace('"', "\\\"")),
            (true, ..) => self.text += &format!("{key}:{value}\n"),
            (false, ..) => self.text += &format!("{label:>24}: {value}\n"),
        }
    }

    fn summary(&mut self, inventory: &Inventory) {
        self.fact("Architecture", "config:arch", format_args!("{}-linux", std::env::consts::ARCH));
        self.fact("C bindings", "bindings:c", "yes");
        self.fact("Thread support", "option:threads", "posix (MPI_THREAD_MULTIPLE: yes)");
        for (framework, name) in &inventory.components {
            self.fact(&format!("MCA {framework}"), "", format_args!("{name} (Component v{OPEN_MPI_VERSION})"));
            self.fact("", &format!("mca:{framework}:{name}:version"), format_args!("component:{OPEN_MPI_VERSION}"));
        }
    }

    fn parameter(&mut self, (framework, component): (&str, &str), parameter: &Parameter) {
        let Parameter { name, synonyms, default, meaning, read_only } = parameter;
        let given = [name].into_iter().chain(synonyms).find_map(|name| settings::find(name)).filter(|_| !read_only);
        let (value, source) =
            given.map_or(((*default).into(), "default".into()), |(value, source)| (value, source.to_string()));
        let others: String = synonyms.iter().map(|synonym| format!(", synonym: {synonym}")).collect();
        let state = format!("current value: \"{value}\", data source: {source}, default: \"{default}\"{others}");
        let label = format!("MCA {framework} {component}");
        self.fact(&label, "", format_args!("parameter \"{name}\" ({state})\n{:26}{meaning}", ""));

        let status = if *read_only { "read-only" } else { "writeable" };
        let fields =
            [("value", &*value), ("source", &source), ("default", default), ("status", status), ("help", meaning)];
        for (field, text) in fields.into_iter().chain(synonyms.iter().map(|&synonym| ("synonym:name", synonym))) {
            self.fact("", &format!("mca:{framework}:{component}:param:{name}:{field}"), text);
        }
    }
}

fn describe(options: &Options) -> Result<String, Box<dyn Error>> {
    if options.version && !options.parsable {
        return Ok(format!("Open MPI v{OPEN_MPI_VERSION}\n\nThis is oxmpi {VERSION}, a compatible implementation.\n"));
    }
    let (bindir, libdir) = install::bindir().zip(install::libdir()).ok_or("the rest of the installation is missing")?;
    let prefix = bindir.ancestors().find(|folder| libdir.starts_with(folder)).unwrap_or(&bindir);
    let inventory = Inventory::load(&libdir.join("libmpi.so.40"))?;
    let whole = options.all || options.param.is_empty() && options.path.is_none() && !options.version;

    let mut report = Report { parsable: options.parsable, text: String::new() };
    if whole || options.version {
        report.fact("Package", "package", "oxmpi, compatible with Open MPI");
        report.fact("Open MPI", "ompi:version:full", OPEN_MPI_VERSION);
        report.fact("oxmpi", "oxmpi:version:full", VERSION);
        report.fact("MPI API", "mpi-api:version:full", "5.0.0");
    }
    for (label, folder) in [("Prefix", prefix), ("Bindir", &bindir), ("Libdir", &libdir)] {
        let name = label.to_lowercase();
        if whole || options.path.as_ref().is_some_and(|path| *path == name || path == "all") {
            report.fact(label, &format!("path:{name}"), folder.display());
        }
    }
    if whole {
        let has = |library: &str| if libdir.join(library).exists() { "yes" } else { "no" };
        report.fact("Fort mpif.h", "bindings:mpif.h", has("libmpi_mpifh.so"));
        report.fact("Fort use mpi", "bindings:use_mpi", has("libmpi_usempi_ignore_tkr.so"));
        report.fact("Fort use mpi_f08", "bindings:use_mpi_f08", has("libmpi_usempif08.so"));
        report.summary(&inventory);
    }
    let lists = |list: &str, name| list.split(',').any(|entry| entry == name || entry == "all");
    for parameter in &inventory.parameters {
        let owner @ (framework, component) = inventory.owner(parameter);
        if options.all || options.param.chunks(2).any(|pair| lists(&pair[0], framework) && lists(&pair[1], component)) {
            report.parameter(owner, parameter);
        }
    }
    if report.text.is_empty() {
        eprintln!("ompi_info: {} has no parameters here; --all shows those there are", options.param.join(" "));
    }
    Ok(report.text)
}

fn main() -> ExitCode {
    // Long options take one dash or two.
    let words = std::env::args_os().enumerate().map(|(index, word)| match word.to_str() {
        Some(text) if index > 0 && text.len() > 3 && text.rfind('-') == Some(0) => format!("-{text}").into(),
        _ => word,
    });
    let printed =
        describe(&Options::parse_from(words)).and_then(|text| match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        });
    printed.inspect_err(|error| eprintln!("ompi_info: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
