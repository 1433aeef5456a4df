//! The command, such as ssh or srun, that runs our helper on another host.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use libc::{SIGINT, SIGQUIT, SIGTSTP};
use oxmpi_runtime::launch_parameters::{AGENT, AGENT_ARGUMENTS, LAUNCH_TIMEOUT, Parameter, SILENCE_TIMEOUT};
use rustix::process::{Signal, set_parent_process_death_signal};

use crate::protocol::{Order, Report};
use crate::wire::{Patience, Wire};
use crate::{about, helper, place, signals};

/// One task, with all that the allocation has on its host, beside whatever else runs there.
const SRUN_FLAGS: &str =
    "--nodes=1 --ntasks=1 --ntasks-per-node=1 --overlap --whole --cpu-bind=none --mpi=none --export=ALL";

pub struct Agent {
    pub wire: Wire<Order>,
    pub process: Process,
}

impl Agent {
    pub fn start(
        host: &str,
        prefix: Option<&Path>,
        deliver: impl Fn(io::Result<Report>) + Send + 'static,
    ) -> io::Result<Self> {
        let patience = Patience { at_first: seconds(&LAUNCH_TIMEOUT)?, later: seconds(&SILENCE_TIMEOUT)? };
        let mpirun = prefix.map_or_else(env::current_exe, |prefix| Ok(prefix.join("bin/mpirun")))?;
        let mut command = command(host, &mpirun)?;
        command
            .args([helper::FLAG, &patience.later.as_secs().to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // It stays in our process group, to be able to ask for a password. The keyboard's signals are for us alone.
        let mask = signals::set_of(&[SIGINT, SIGQUIT, SIGTSTP]);
        let prepare = move || {
            signals::set_mask(&mask);
            Ok(set_parent_process_death_signal(Some(Signal::TERM))?)
        };
        let name = command.get_program().to_string_lossy().into_owned();
        // SAFETY: `prepare` makes only system calls.
        let mut child =
            unsafe { command.pre_exec(prepare) }.spawn().map_err(about(format_args!("cannot run {name}")))?;
        let streams = [child.stdout.take().expect("piped").into(), child.stdin.take().expect("piped").into()];
        let process = Process { child, name };
        Ok(Self { wire: Wire::open(streams, patience, deliver)?, process })
    }
}

fn seconds(parameter: &Parameter) -> io::Result<Duration> {
    let text = parameter.value().unwrap_or_default();
    let Ok(seconds) = text.parse::<u32>() else { refuse!("{} = {text:?}: it must be a number", parameter.name) };
    Ok(Duration::from_secs(seconds.into()))
}

fn words(parameter: &Parameter) -> io::Result<Vec<String>> {
    let text = parameter.value().unwrap_or_default();
    shlex::split(&text).ok_or_else(|| io::Error::other(format!("{} = {text:?}: a quote is not closed", parameter.name)))
}

fn command(host: &str, mpirun: &Path) -> io::Result<Command> {
    let choices = words(&AGENT)?;
    if choices.is_empty() && place::in_slurm() {
        let mut command = Command::new("srun");
        command.args(SRUN_FLAGS.split(' ')).arg(format!("--nodelist={host}")).arg(mpirun);
        return Ok(command);
    }
    // "ssh : rsh" means the first of them that exists.
    let choices: Vec<_> = choices.split(|word| word == ":").filter(|words| !words.is_empty()).collect();
    let exists =
        |name: &str| env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(name).exists());
    let ssh = ["ssh".to_owned()];
    let agent = *choices.iter().find(|words| exists(&words[0])).or(choices.first()).unwrap_or(&&ssh[..]);
    let mut command = Command::new(&agent[0]);
    if Path::new(&agent[0]).ends_with("ssh") {
        command.args(["-x", "-T"]);
    }
    // A shell reads what follows the host. All that users wrote goes over the wire instead.
    let mpirun = mpirun.to_string_lossy();
    command.args(&agent[1..]).args(words(&AGENT_ARGUMENTS)?).arg(host);
    command.arg(&*shlex::try_quote(&mpirun).map_err(io::Error::other)?);
    Ok(command)
}

/// It is killed when dropped.
pub struct Process {
    child: Child,
    pub name: String,
}

impl Process {
    pub fn wait_until(&mut self, deadline: Instant) -> Option<ExitStatus> {
        loop {
            let status = self.child.try_wait().ok()?;
            if status.is_some() || Instant::now() >= deadline {
                return status;
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
