//! The component for PMI-1, which MPICH's and Intel's `mpiexec` and `srun --mpi=pmi2` speak.
//!
//! Requests and answers are lines of `key=value` words, on a socket that the rank inherits.

use std::collections::HashMap;
use std::env;
use std::io::{self, BufRead, BufReader};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{SendFlags, send, sockopt};

use super::foreign::{self, Identity, Store};
use super::{Job, number_in};
use crate::mca::Component;

pub const COMPONENT: Component<(), Job> = Component {
    names: &["pmi"],
    priority: 60,
    // Open MPI's daemons pass on the variables of an srun that started them.
    query: |()| {
        env::var_os("PMI_FD").is_some() && env::var_os("OMPI_COMM_WORLD_RANK").and(env::var_os("PMIX_RANK")).is_none()
    },
    open: |()| open().map_err(|cause| error!(MPI_ERR_OTHER, "cannot join the job through PMI: {cause}")),
};

/// Launchers take lines of 1024 bytes, so a longer value is put in parts, and each but the last ends in this mark.
const PART: usize = 640;
const MORE: &str = "~";

struct Pmi {
    socket: UnixStream,
    /// Held from a request to its answer.
    answers: Mutex<BufReader<UnixStream>>,
    rank: u32,
    space: String,
}

fn open() -> io::Result<Job> {
    let (number, rank, size) = (number_in("PMI_FD")?, number_in("PMI_RANK")?, number_in("PMI_SIZE")?);
    // SAFETY: it is only given to system calls, which check it.
    let inherited = unsafe { BorrowedFd::borrow_raw(number.try_into().map_err(io::Error::other)?) };
    sockopt::socket_type(inherited).map_err(|_| io::Error::other(format!("PMI_FD={number} is not an open socket")))?;
    fcntl_setfd(inherited, FdFlags::CLOEXEC)?;
    let socket = UnixStream::from(inherited.try_clone_to_owned()?);
    let answers = Mutex::new(BufReader::new(socket.try_clone()?));
    let mut pmi = Pmi { socket, answers, rank, space: String::new() };
    pmi.call("init pmi_version=1 pmi_subversion=1", "cmd")?;
    pmi.space = pmi.call("get_my_kvsname", "kvsname")?;
    // A launcher that does not know says -1.
    let program = pmi.call("get_appnum", "appnum")?.parse().unwrap_or(0);
    let universe = pmi.call("get_universe_size", "size")?.parse().unwrap_or(size);
    foreign::join(Box::new(pmi), Identity { rank, size, program, universe })
}

impl Pmi {
    fn send(&self, command: &str) -> io::Result<()> {
        let line = format!("cmd={command}\n");
        if line.len() > 1024 || retry_on_intr(|| send(&self.socket, line.as_bytes(), SendFlags::NOSIGNAL))? < line.len()
        {
            return Err(io::Error::other("the request is too long for PMI"));
        }
        Ok(())
    }

    /// Returns one field of the answer.
    fn call(&self, command: &str, field: &str) -> io::Result<String> {
        let (mut answers, mut line) = (self.answers.lock().expect("a panic aborts"), String::new());
        self.send(command)?;
        answers.read_line(&mut line)?;
        let fields: HashMap<_, _> = line.split_whitespace().filter_map(|word| word.split_once('=')).collect();
        let is_fine =
            fields.get("rc").is_none_or(|&code| code == "0") && fields.get("info").is_none_or(|&it| it == "ok");
        let found = fields.get(field).filter(|_| is_fine).map(|value| value.to_string());
        found.ok_or_else(|| io::Error::other(format!("the launcher answered {:?}", line.trim())))
    }
}

impl Store for Pmi {
    fn put(&self, key: &str, value: &str) -> io::Result<()> {
        for (index, start) in (0..value.len()).step_by(PART).enumerate() {
            let (part, mark) =
                if start + PART < value.len() { (&value[start..][..PART], MORE) } else { (&value[start..], "") };
            self.call(
                &format!("put kvsname={} key={key}-{}-{index} value={part}{mark}", self.space, self.rank),
                "cmd",
            )?;
        }
        Ok(())
    }

    fn fence(&self) -> io::Result<()> {
        self.call("barrier_in", "cmd").map(drop)
    }

    fn get(&self, rank: u32, key: &str) -> io::Result<String> {
        let mut value = String::new();
        for index in 0.. {
            let part = self.call(&format!("get kvsname={} key={key}-{rank}-{index}", self.space), "value")?;
            value += part.trim_end_matches(MORE);
            if !part.ends_with(MORE) {
                break;
            }
        }
        Ok(value)
    }

    fn publish(&self, service: &str, port: &str) -> io::Result<()> {
        self.call(&format!("publish_name service={service} port={port}"), "cmd").map(drop)
    }

    fn unpublish(&self, service: &str) -> io::Result<()> {
        self.call(&format!("unpublish_name service={service}"), "cmd").map(drop)
    }

    fn lookup(&self, service: &str) -> io::Result<String> {
        self.call(&format!("lookup_name service={service}"), "port")
    }

    fn abort(&self, code: i32) {
        // The launcher may act on this before it has read our last words.
        std::thread::sleep(Duration::from_millis(20));
        let _ = self.send(&format!("abort exitcode={code}"));
    }

    fn leave(&self) {
        let _ = self.call("finalize", "cmd");
    }
}
