//! Carries the ranks' output to ours in whole lines, on a thread of its own so that a slow reader delays nothing else.

use std::io::{self, IsTerminal, PipeWriter};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

/// A longer line is passed on in parts.
const LONGEST_LINE: usize = 1 << 20;
/// How long an unfinished line, such as a prompt, waits before it is shown to someone who is watching.
const PROMPT_DELAY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

impl Stream {
    fn ours(self) -> BorrowedFd<'static> {
        if self == Self::Out { rustix::stdio::stdout() } else { rustix::stdio::stderr() }
    }

    /// Our end and the rank's. Standard output is a terminal, as in Open MPI, so that C flushes each line.
    pub fn channel(self) -> io::Result<(OwnedFd, OwnedFd)> {
        let pipe = || io::pipe().map(|(reader, writer)| (reader.into(), writer.into()));
        let ends = if self == Self::Out { terminal().or_else(|_| pipe()) } else { pipe() }?;
        rustix::io::ioctl_fionbio(&ends.0, true)?;
        Ok(ends)
    }
}

fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let ours = pty::openpt(flags)?;
    pty::unlockpt(&ours)?;
    let theirs = pty::ioctl_tiocgptpeer(&ours, flags)?;
    let mut modes = tcgetattr(&theirs)?;
    modes.make_raw();
    tcsetattr(&theirs, OptionalActions::Now, &modes)?;
    Ok((ours, theirs))
}

pub struct Source {
    file: OwnedFd,
    stream: Stream,
    rank: usize,
    /// The start of a line, and when it last grew.
    held: Vec<u8>,
    grew: Instant,
}

impl Source {
    pub fn new(file: OwnedFd, stream: Stream, rank: usize) -> Self {
        Self { file, stream, rank, held: Vec::new(), grew: Instant::now() }
    }
}

struct Sink {
    tagged: bool,
    /// For each stream, the rank whose line is unfinished there.
    open_line: [Option<usize>; 2],
    failure: Option<io::Error>,
}

impl Sink {
    /// Takes what `source` has now. Returns how many bytes that was, or `None` at its end.
    fn read(&mut self, source: &mut Source) -> Option<usize> {
        let mut chunk = [0; 1 << 16];
        let len = match rustix::io::read(&source.file, &mut chunk) {
            Err(Errno::AGAIN | Errno::INTR) => return Some(0),
            Ok(0) | Err(_) => return None,
            Ok(len) => len,
        };
        let whole = chunk[..len].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| source.held.len() + at + 1);
        source.held.extend(&chunk[..len]);
        source.grew = Instant::now();
        self.pass_on(source, if source.held.len() - whole > LONGEST_LINE { source.held.len() } else { whole });
        Some(len)
    }

    fn pass_on(&mut self, source: &mut Source, len: usize) {
        let (mut text, open_line) = (Vec::new(), &mut self.open_line[source.stream as usize]);
        for line in source.held[..len].split_inclusive(|&byte| byte == b'\n') {
            if open_line.is_some_and(|rank| rank != source.rank) {
                text.push(b'\n');
            }
            if self.tagged && *open_line != Some(source.rank) {
                let name = if source.stream == Stream::Out { "stdout" } else { "stderr" };
                text.extend(format!("[1,{}]<{name}>: ", source.rank).bytes());
            }
            text.extend(line);
            *open_line = (!line.ends_with(b"\n")).then_some(source.rank);
        }
        source.held.drain(..len);
        if self.failure.is_none()
            && let Err(error) = write_all(source.stream.ours(), &text)
        {
            self.failure = Some(error);
            // Results are being lost, so the job ends as if it had been told to.
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::TERM);
        }
    }

    fn flush(&mut self, source: &mut Source) {
        self.pass_on(source, source.held.len());
    }
}

/// Whoever started us may have left the file non-blocking.
fn write_all(file: BorrowedFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(file, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::AGAIN | Errno::INTR) => _ = poll(&mut [PollFd::new(&file, PollFlags::OUT)], None),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

pub struct Forwarder {
    thread: JoinHandle<io::Result<()>>,
    running: PipeWriter,
}

impl Forwarder {
    pub fn start(mut sources: Vec<Source>, tagged: bool) -> io::Result<Self> {
        let (stop, running) = io::pipe()?;
        let shows_prompts = sources.iter().all(|source| source.rank == 0) || io::stdout().is_terminal();
        let mut sink = Sink { tagged, open_line: [None; 2], failure: None };
        let thread = std::thread::spawn(move || {
            loop {
                let mut files: Vec<_> = sources.iter().map(|source| PollFd::new(&source.file, PollFlags::IN)).collect();
                files.push(PollFd::new(&stop, PollFlags::IN));
                let has_prompt = shows_prompts && sources.iter().any(|source| !source.held.is_empty());
                let timeout = PROMPT_DELAY.try_into().ok().filter(|_| has_prompt);
                rustix::io::retry_on_intr(|| poll(&mut files, timeout.as_ref()))?;
                let mut ready = files.iter().map(|file| !file.revents().is_empty()).collect::<Vec<_>>().into_iter();
                sources.retain_mut(|source| {
                    let open = ready.next() == Some(false) || sink.read(source).is_some();
                    if !open || (shows_prompts && source.grew.elapsed() >= PROMPT_DELAY) {
                        sink.flush(source);
                    }
                    open
                });
                if ready.next() == Some(true) {
                    break;
                }
            }
            for source in &mut sources {
                // A process that a rank left behind may write for ever; no pipe holds more than this.
                let mut left = 1_usize << 20;
                while let Some(len @ 1..) = sink.read(source).filter(|_| left > 0) {
                    left = left.saturating_sub(len);
                }
                sink.flush(source);
            }
            sink.failure.map_or(Ok(()), Err)
        });
        Ok(Self { thread, running })
    }

    /// Passes on all that the ranks have written.
    pub fn finish(self) -> io::Result<()> {
        drop(self.running);
        self.thread.join().expect("a panic aborts")
    }
}
