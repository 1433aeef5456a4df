//! The variables and the directory that ranks get from `mpirun`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use oxmpi_runtime::launch_parameters::EXPORTS;
use oxmpi_runtime::settings;

use crate::options::Program;
use crate::protocol::Executable;

/// Variables that reach other hosts unasked.
const FORWARDED: [&str; 3] = ["OMPI_", "PRTE_MCA_", "FI_"];

/// Puts `--mca` in our own environment, where we and the ranks look for parameters. Call it before any thread starts.
pub fn set_parameters(programs: &[Program]) -> io::Result<()> {
    for pair in programs.iter().flat_map(|program| program.mca.chunks(2)) {
        if pair[0].contains('=') {
            refuse!("--mca {}: the name and the value must be two words", pair[0]);
        }
        // SAFETY: there is no other thread.
        unsafe { env::set_var(settings::variable(&pair[0]), &pair[1]) };
    }
    Ok(())
}

/// By the name that the shell has for it, which is likelier to exist on other hosts.
pub fn working_directory() -> OsString {
    let actual = env::current_dir().unwrap_or_default();
    let is_same =
        |name: &OsString| Path::new(name).is_absolute() && fs::canonicalize(name).is_ok_and(|it| it == actual);
    env::var_os("PWD").filter(is_same).unwrap_or(actual.into())
}

pub fn executable(program: &Program, whole_job: &Program, folder: &OsStr, is_remote: bool) -> Executable {
    let mut variables = Vec::new();
    if is_remote {
        // Ranks must agree on their parameters, whatever files their hosts have.
        variables.extend(settings::from_files().map(|(name, value)| (settings::variable(name).into(), value.into())));
        let is_forwarded = |name: &OsStr| FORWARDED.iter().any(|prefix| name.as_bytes().starts_with(prefix.as_bytes()));
        variables.extend(env::vars_os().filter(|(name, _)| is_forwarded(name)));
    }
    let listed = EXPORTS.value().unwrap_or_default();
    // As in Open MPI, what the first program exports reaches them all.
    let flagged = whole_job.exports.iter().chain(&program.exports).map(OsString::as_os_str);
    for export in listed.split(';').map(OsStr::new).chain(flagged) {
        let mut parts = export.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        match (parts.next().unwrap_or_default(), parts.next()) {
            (name, Some(value)) => variables.push((name.into(), value.into())),
            (pattern, None) => variables.extend(env::vars_os().filter(|(name, _)| matches(pattern, name))),
        }
    }
    let files = [("OXMPI_PROFILE_PAGE", &whole_job.profile_page), ("OXMPI_PROFILE_TRACE", &whole_job.profile_trace)];
    if whole_job.profile || files.iter().any(|(_, file)| file.is_some()) {
        // Each is set, if only to nothing, and that tells the host to preload the profiler.
        let value = |file: &Option<PathBuf>| file.as_ref().map(|file| Path::new(folder).join(file));
        variables.extend(files.map(|(name, file)| (name.into(), value(file).unwrap_or_default().into())));
    }
    let (command, path) = (program.command.clone(), program.path.clone());
    Executable { command, folder: folder.into(), wdir: program.wdir.clone().map(Into::into), path, variables }
}

fn matches(pattern: &OsStr, name: &OsStr) -> bool {
    pattern.as_bytes().strip_suffix(b"*").map_or(pattern == name, |prefix| name.as_bytes().starts_with(prefix))
}
