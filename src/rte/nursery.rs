//! An `mpirun` for the children of a process that no `mpirun` of ours started. It starts when first needed.

use std::io;
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use oxmpi_runtime::install;
use oxmpi_runtime::link::{ADOPT_FLAG, Link};
use oxmpi_runtime::messages::{Answer, Request};

use super::Runtime;
use super::launcher::Launcher;

#[derive(Default)]
pub struct Nursery {
    launcher: OnceLock<Launcher>,
    /// Held while the launcher starts.
    active: Mutex<bool>,
}

impl Nursery {
    pub fn set_active(&self, active: bool) {
        *self.active.lock().expect("a panic aborts") = active;
        self.launcher.get().inspect(|launcher| launcher.set_active(active));
    }

    pub fn abort(&self, code: i32) {
        self.launcher.get().inspect(|launcher| launcher.abort(code));
    }

    pub fn ask(&self, request: Request) -> io::Result<Answer> {
        let active = self.active.lock().expect("a panic aborts");
        if self.launcher.get().is_none() {
            let mpirun = install::bindir().unwrap_or_default().join("mpirun");
            let (link, theirs) = Link::pair()?;
            // It outlives us, so we never wait for it.
            let started = Command::new(&mpirun).arg(ADOPT_FLAG).stdin(theirs).spawn();
            let greeted = started.and_then(|_| Launcher::greet(link, 0, 0));
            let (launcher, ..) = greeted.map_err(|cause| io::Error::other(format!("{}: {cause}", mpirun.display())))?;
            self.launcher.get_or_init(|| launcher).set_active(*active);
        }
        drop(active);
        self.launcher.wait().ask(request)
    }
}
