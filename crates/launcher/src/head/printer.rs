//! Writes the ranks' output in whole lines, on a thread of its own so that a slow reader delays nothing else.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Signal, getpid, kill_process};

use crate::about;
use crate::host::OUTPUT_WINDOW;
use crate::options::Program;
use crate::protocol::{Stream, Who, output_cost};

/// A longer line is passed on in parts.
const LONGEST_LINE: usize = 1 << 20;
/// How long an unfinished line, such as a prompt, waits before it is shown to someone who is watching.
const PROMPT_DELAY: Duration = Duration::from_millis(50);

type Source = (Who, Stream);

pub struct Printer {
    /// Each part comes with the host that sent it.
    parts: mpsc::Sender<(usize, Source, Vec<u8>)>,
    thread: JoinHandle<io::Result<()>>,
}

impl Printer {
    /// `credit` is told a host, and how much of its output has been dealt with.
    pub fn start(options: &Program, one_rank: bool, credit: impl Fn(usize, usize) + Send + 'static) -> Self {
        let (parts, arriving) = mpsc::channel::<(usize, Source, Vec<u8>)>();
        let (mut sink, shows_prompts) = (Sink::new(options), one_rank || io::stdout().is_terminal());
        let thread = std::thread::spawn(move || {
            let mut owed = HashMap::new();
            loop {
                let has_prompt = shows_prompts && !sink.held.is_empty();
                match arriving.recv_timeout(if has_prompt { PROMPT_DELAY } else { Duration::MAX }) {
                    Ok((host, source, bytes)) => {
                        sink.take(source, &bytes);
                        let owed = owed.entry(host).or_insert(0);
                        *owed += output_cost(&bytes);
                        if *owed >= OUTPUT_WINDOW / 4 {
                            credit(host, std::mem::take(owed));
                        }
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if shows_prompts {
                    sink.flush(PROMPT_DELAY);
                }
            }
            sink.flush(Duration::ZERO);
            sink.failure.map_or(Ok(()), Err)
        });
        Self { parts, thread }
    }

    pub fn print(&self, host: usize, source: Source, bytes: Vec<u8>) {
        let _ = self.parts.send((host, source, bytes));
    }

    /// Returns when all has been written.
    pub fn finish(self) -> io::Result<()> {
        drop(self.parts);
        self.thread.join().expect("a panic aborts")
    }
}

#[derive(Default)]
struct Sink {
    tagged: bool,
    timed: bool,
    merged: bool,
    /// Where each source gets a file, and whether that is instead of our own output.
    folder: Option<(PathBuf, bool)>,
    files: HashMap<Source, File>,
    /// The start of a line, and when it last grew.
    held: HashMap<Source, (Vec<u8>, Instant)>,
    /// For each of our streams, whose line is unfinished there.
    open_line: [Option<Source>; 2],
    failure: Option<io::Error>,
}

impl Sink {
    fn new(options: &Program) -> Self {
        let folder = options.output_filename.as_ref().map(|name| match name.rsplit_once(':') {
            Some((folder, flag)) if flag.eq_ignore_ascii_case("nocopy") => (folder.into(), true),
            _ => (name.into(), false),
        });
        let (tagged, timed, merged) = (options.tag_output, options.timestamp_output, options.merge_stderr_to_stdout);
        Self { tagged, timed, merged, folder, ..Self::default() }
    }

    fn take(&mut self, source: Source, bytes: &[u8]) {
        let mut text = self.held.remove(&source).map_or(Vec::new(), |(text, _)| text);
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| text.len() + at + 1);
        text.extend(bytes);
        if !bytes.is_empty() && (1..=LONGEST_LINE).contains(&(text.len() - whole)) {
            let rest = if whole == 0 { std::mem::take(&mut text) } else { text.split_off(whole) };
            self.held.insert(source, (rest, Instant::now()));
        }
        self.pass_on(source, &text);
        if bytes.is_empty() {
            self.files.remove(&source);
        }
    }

    /// Passes on the unfinished lines that have not grown for so long.
    fn flush(&mut self, age: Duration) {
        for (source, (text, _)) in self.held.extract_if(|_, (_, grew)| grew.elapsed() >= age).collect::<Vec<_>>() {
            self.pass_on(source, &text);
        }
    }

    fn pass_on(&mut self, source: Source, text: &[u8]) {
        if self.failure.is_none()
            && let Err(error) = self.save(source, text).and_then(|()| self.show(source, text))
        {
            self.failure = Some(error);
            // Results are being lost, so the job ends as if it had been told to.
            let _ = kill_process(getpid(), Signal::TERM);
        }
    }

    fn save(&mut self, source @ (who, stream): Source, text: &[u8]) -> io::Result<()> {
        let Some((folder, _)) = &self.folder else { return Ok(()) };
        if let Entry::Vacant(entry) = self.files.entry(source) {
            let folder = folder.join(format!("{}/rank.{}", who.job, who.rank));
            let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(name_of(stream))));
            entry.insert(file.map_err(about(folder.display()))?);
        }
        (&self.files[&source]).write_all(text)
    }

    fn show(&mut self, source @ (who, stream): Source, text: &[u8]) -> io::Result<()> {
        if matches!(self.folder, Some((_, true))) {
            return Ok(());
        }
        let mut label = if self.timed { format!("[{}]", local_time()) } else { String::new() };
        if self.tagged {
            label += &format!("[{},{}]", who.job, who.rank);
        }
        if !label.is_empty() {
            label += &format!("<{}>: ", name_of(stream));
        }
        let to_stdout = self.merged || stream == Stream::Out;
        let (mut shown, open_line) = (Vec::with_capacity(text.len()), &mut self.open_line[usize::from(to_stdout)]);
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if *open_line != Some(source) {
                shown.extend(open_line.map(|_| b'\n'));
                shown.extend(label.as_bytes());
            }
            shown.extend(line);
            *open_line = (!line.ends_with(b"\n")).then_some(source);
        }
        write_all(if to_stdout { rustix::stdio::stdout() } else { rustix::stdio::stderr() }, &shown)
    }
}

fn name_of(stream: Stream) -> &'static str {
    if stream == Stream::Out { "stdout" } else { "stderr" }
}

fn local_time() -> String {
    let mut text = [0_u8; 64];
    // SAFETY: the structure is valid as zeros, and strftime is told the buffer's length.
    let len = unsafe {
        let mut parts = std::mem::zeroed();
        libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut parts);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), c"%c".as_ptr(), &parts)
    };
    String::from_utf8_lossy(&text[..len]).into_owned()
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
