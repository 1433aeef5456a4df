//! Starting one rank.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, path};

use oxmpi_runtime::{install, lifeline};
use rustix::fs::Access;
use rustix::process::{Pid, Resource, Rlimit, Signal, set_parent_process_death_signal, setrlimit};
use rustix::thread::{CpuSet, sched_setaffinity};

use crate::protocol::Executable;
use crate::signals;

/// What we have changed in our own process, as the ranks should have it.
#[derive(Clone, Copy)]
pub struct Inheritance {
    pub signal_mask: libc::sigset_t,
    pub file_limit: Rlimit,
}

/// A program as this host will run it.
pub struct Prepared<'a> {
    command: &'a [OsString],
    file: PathBuf,
    folder: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

impl<'a> Prepared<'a> {
    pub fn new(program: &'a Executable) -> io::Result<Self> {
        let given = |name: &str| program.variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        let value = |name| given(name).or_else(|| env::var_os(name));
        let base = Some(Path::new(&program.folder)).filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let folder = program.wdir.as_ref().map_or(base.into(), |wdir| base.join(wdir));
        if !folder.is_dir() {
            refuse!("{}: there is no such directory", folder.display());
        }
        let mut variables = program.variables.clone();
        variables.extend(path::absolute(&folder).map(|folder| ("PWD".into(), folder.into())));
        variables.extend(install::bindir().map(|bindir| (install::BINDIR_VARIABLE.into(), bindir.into())));
        // This folder has no libraries but ours, so that a program built for Open MPI loads them.
        let ours = install::libdir().map(|libdir| libdir.join("oxmpi").into());
        variables.push(("LD_LIBRARY_PATH".into(), join_paths([ours, value("LD_LIBRARY_PATH")])));
        if given("OXMPI_PROFILE_PAGE").is_some() {
            // The loader splits this list at spaces, so there it must search the folder above.
            let folder = install::libdir().filter(|libdir| !libdir.as_os_str().as_bytes().contains(&b' '));
            let profiler = folder.map(|libdir| libdir.join("oxmpi")).unwrap_or_default().join("liboxmpi_profiler.so");
            variables.push(("LD_PRELOAD".into(), join_paths([value("LD_PRELOAD"), Some(profiler.into())])));
        }
        let file = locate(&program.command[0], &join_paths([program.path.clone(), value("PATH")]), [&folder, base])?;
        // Otherwise each rank would load another MPI library, and run as a job of its own.
        let is_redirected = value("LD_AUDIT").is_some_and(|list| list.to_string_lossy().contains("/oxmpi/redirect.so"));
        if !is_redirected && super::rpath::is_in(&file) {
            let ours = install::libdir().map(|libdir| libdir.join("oxmpi/redirect.so").into());
            variables.push(("LD_AUDIT".into(), join_paths([ours, value("LD_AUDIT")])));
        }
        Ok(Self { command: &program.command, file, folder, variables })
    }

    /// Returns the process, and a pipe whose closing kills its process group.
    pub fn start(
        &self,
        variables: &[(&str, String)],
        [stdin, stdout, stderr]: [Stdio; 3],
        cpus: &[usize],
        inheritance: Inheritance,
    ) -> io::Result<(Pid, PipeWriter)> {
        let (watched, lifeline) = io::pipe()?;
        let mut command = Command::new(&self.file);
        command.arg0(&self.command[0]).args(&self.command[1..]).current_dir(&self.folder);
        command.envs(self.variables.iter().cloned()).envs(variables.iter().cloned());
        command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0);

        let mut set = CpuSet::new();
        cpus.iter().for_each(|&cpu| set.set(cpu));
        let binding = (!cpus.is_empty()).then_some(set);
        let prepare = move || {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            rustix::io::fcntl_setfd(&watched, rustix::io::FdFlags::empty())?;
            lifeline::arm(watched.as_raw_fd(), -(std::process::id() as i32))?;
            binding.map(|set| sched_setaffinity(None, &set)).transpose()?;
            signals::set_mask(&inheritance.signal_mask);
            Ok(setrlimit(Resource::Nofile, inheritance.file_limit)?)
        };
        // SAFETY: `prepare` makes only system calls.
        Ok((Pid::from_child(&unsafe { command.pre_exec(prepare) }.spawn()?), lifeline))
    }
}

fn join_paths(paths: [Option<OsString>; 2]) -> OsString {
    paths.into_iter().flatten().filter(|path| !path.is_empty()).collect::<Vec<_>>().join(OsStr::new(":"))
}

/// As Open MPI does, it looks in the working directory after `PATH`.
fn locate(name: &OsStr, search_path: &OsStr, [folder, base]: [&Path; 2]) -> io::Result<PathBuf> {
    let searched = env::split_paths(search_path).filter(|_| !name.as_bytes().contains(&b'/'));
    let folders = searched.map(|entry| base.join(entry)).chain([folder.into(), base.into()]);
    let files: Vec<_> = folders.map(|folder| folder.join(name)).filter(|file| file.is_file()).collect();
    let (kind, why) = match files.iter().find(|file| rustix::fs::access(*file, Access::EXEC_OK).is_ok()) {
        Some(file) => return path::absolute(file),
        None if files.is_empty() => (io::ErrorKind::NotFound, "no such program"),
        None => (io::ErrorKind::PermissionDenied, "it is not executable"),
    };
    Err(io::Error::new(kind, format!("{}: {why}", name.display())))
}
