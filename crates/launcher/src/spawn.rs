//! Starting one rank.

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, path};

use oxmpi_runtime::{lifeline, link, settings};
use rustix::fs::Access;
use rustix::process::{Pid, Resource, Rlimit, Signal, set_parent_process_death_signal, setrlimit};
use rustix::thread::{CpuSet, sched_setaffinity};

use crate::input;
use crate::options::Program;
use crate::output::{Source, Stream};

/// What every rank starts with.
pub struct Common {
    pub variables: Vec<(OsString, OsString)>,
    pub signal_mask: libc::sigset_t,
    pub file_limit: Rlimit,
}

pub fn job_variables(programs: &[Program], size: usize, universe: usize, address: &str) -> Vec<(OsString, OsString)> {
    let sizes =
        [("OMPI_COMM_WORLD_SIZE", size), ("OMPI_COMM_WORLD_LOCAL_SIZE", size), ("OMPI_UNIVERSE_SIZE", universe)];
    let parameters = programs.iter().flat_map(|program| program.mca.chunks(2));
    let mut variables: Vec<(OsString, OsString)> = vec![(link::ADDRESS_VARIABLE.into(), address.into())];
    variables.extend(sizes.map(|(name, value)| (name.into(), value.to_string().into())));
    variables.extend(parameters.map(|pair| (settings::variable(&pair[0]).into(), pair[1].clone().into())));
    // As in Open MPI, what the first program exports reaches them all.
    variables.extend(exports(&programs[0]));
    variables
}

fn exports(program: &Program) -> impl Iterator<Item = (OsString, OsString)> {
    program.exports.iter().filter_map(|export| {
        let mut parts = export.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        Some((parts.next()?.into(), parts.next()?.into()))
    })
}

/// A folder with nothing but our libraries, so that a program built for Open MPI loads them.
fn private_library_folder() -> Option<PathBuf> {
    let from_bindir = option_env!("OXMPI_LIBDIR_FROM_BINDIR").unwrap_or("../lib");
    env::current_exe().ok()?.parent()?.join(from_bindir).join("oxmpi").canonicalize().ok()
}

/// A program's file, and its own environment.
pub struct Prepared<'a> {
    program: &'a Program,
    file: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

impl<'a> Prepared<'a> {
    pub fn new(program: &'a Program, common: &Common) -> io::Result<Self> {
        let mut variables: Vec<_> = common.variables.iter().cloned().chain(exports(program)).collect();
        let value = |name: &str| {
            variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone()).or(env::var_os(name))
        };
        let (search_path, library_path) = (value("PATH").unwrap_or_default(), value("LD_LIBRARY_PATH"));
        if let Some(ours) = private_library_folder() {
            let paths = [Some(ours.into()), library_path.filter(|path| !path.is_empty())];
            variables.push((
                "LD_LIBRARY_PATH".into(),
                paths.into_iter().flatten().collect::<Vec<OsString>>().join(OsStr::new(":")),
            ));
        }
        if let Some(wdir) = &program.wdir {
            if !wdir.is_dir() {
                return Err(io::Error::other(format!("--wdir {}: there is no such directory", wdir.display())));
            }
            variables.push(("PWD".into(), path::absolute(wdir)?.into()));
        }
        Ok(Self { program, file: locate(program, &search_path)?, variables })
    }

    /// Returns the process, its two outputs, and a pipe whose closing kills its process group.
    pub fn start(
        &self,
        rank: usize,
        cpus: Option<CpuSet>,
        common: &Common,
    ) -> io::Result<(Pid, [Source; 2], PipeWriter)> {
        let (out, err, (watched, lifeline)) = (Stream::Out.channel()?, Stream::Err.channel()?, io::pipe()?);
        let mut command = Command::new(&self.file);
        command.arg0(&self.program.command[0]).args(&self.program.command[1..]).envs(self.variables.iter().cloned());
        for name in [link::RANK_VARIABLE, "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK"] {
            command.env(name, rank.to_string());
        }
        if let Some(wdir) = &self.program.wdir {
            command.current_dir(wdir);
        }
        command.stdin(if rank == 0 { input::for_rank_zero()? } else { Stdio::null() });
        command.stdout(out.1).stderr(err.1).process_group(0);

        let (signal_mask, file_limit) = (common.signal_mask, common.file_limit);
        let prepare = move || {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            rustix::io::fcntl_setfd(&watched, rustix::io::FdFlags::empty())?;
            lifeline::arm(watched.as_raw_fd(), -(std::process::id() as i32))?;
            cpus.map(|cpus| sched_setaffinity(None, &cpus)).transpose()?;
            // SAFETY: the mask is valid.
            unsafe { libc::sigprocmask(libc::SIG_SETMASK, &signal_mask, std::ptr::null_mut()) };
            Ok(setrlimit(Resource::Nofile, file_limit)?)
        };
        // SAFETY: `prepare` makes only system calls.
        let child = unsafe { command.pre_exec(prepare) }.spawn()?;
        Ok((
            Pid::from_child(&child),
            [Source::new(out.0, Stream::Out, rank), Source::new(err.0, Stream::Err, rank)],
            lifeline,
        ))
    }
}

/// As Open MPI does, it looks in the working directory after `PATH`.
fn locate(program: &Program, search_path: &OsStr) -> io::Result<PathBuf> {
    let name = Path::new(&program.command[0]);
    let searched = env::split_paths(search_path).filter(|_| !name.as_os_str().as_bytes().contains(&b'/'));
    let folders = searched.chain(program.wdir.clone()).chain([PathBuf::new()]);
    let files: Vec<_> = folders.map(|folder| folder.join(name)).filter(|file| file.is_file()).collect();
    match files.iter().find(|file| rustix::fs::access(*file, Access::EXEC_OK).is_ok()) {
        Some(file) => path::absolute(file),
        None if files.is_empty() => {
            Err(io::Error::new(io::ErrorKind::NotFound, format!("{}: no such program", name.display())))
        }
        None => {
            Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("{}: it is not executable", name.display())))
        }
    }
}
