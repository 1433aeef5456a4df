//! An `mpirun` for the children of a process that no `mpirun` of ours started. It starts when first needed.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Child, Command};
use std::sync::{Mutex, OnceLock};

use oxmpi_runtime::install;
use oxmpi_runtime::link::{ADOPT_FLAG, Link};
use oxmpi_runtime::messages::{Answer, Request};

use super::Runtime;
use super::launcher::Launcher;
use crate::sys::process;

#[derive(Default)]
pub struct Nursery {
    launcher: OnceLock<Launcher>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    active: bool,
    /// With the pipe whose closing kills us.
    mpirun: Option<(Child, OwnedFd)>,
}

impl Nursery {
    pub fn set_active(&self, active: bool) {
        self.state.lock().expect("a panic aborts").active = active;
        self.launcher.get().inspect(|launcher| launcher.set_active(active));
    }

    /// Waits for the children and their output, which a scheduler would cut short once we had gone.
    pub fn leave(&self) {
        if let Some((mut mpirun, lifeline)) = self.state.lock().expect("a panic aborts").mpirun.take() {
            // Without `O_ASYNC` it is harmless.
            let _ = rustix::fs::fcntl_setfl(lifeline, rustix::fs::OFlags::empty());
            self.launcher.wait().hang_up();
            let _ = mpirun.wait();
        }
    }

    pub fn abort(&self, code: i32) {
        self.launcher.get().inspect(|launcher| launcher.abort(code));
    }

    pub fn ask(&self, request: Request) -> io::Result<Answer> {
        let mut state = self.state.lock().expect("a panic aborts");
        if self.launcher.get().is_none() {
            let (file, (link, theirs)) = (install::bindir().unwrap_or_default().join("mpirun"), Link::pair()?);
            let blame = |cause| io::Error::other(format!("{}: {cause}", file.display()));
            let mpirun = Command::new(&file).arg(ADOPT_FLAG).stdin(theirs).spawn().map_err(blame)?;
            let (launcher, _, [_, lifeline]) = Launcher::greet(link, 0, 0).map_err(blame)?;
            process::die_with(lifeline.try_clone()?)?;
            self.launcher.get_or_init(|| launcher).set_active(state.active);
            state.mpirun = Some((mpirun, lifeline));
        }
        drop(state);
        self.launcher.wait().ask(request)
    }
}
