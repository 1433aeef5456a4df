//! Messages between the head and a helper, over a pair of byte streams that an agent carries.
//!
//! Each message is a sealed line of text, since srun passes on whole lines, in the clear. Threads do the reading and
//! the writing, so a busy end still sends heartbeats, and a silent one is noticed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use oxmpi_runtime::VERSION;
use oxmpi_runtime::seal::{Key, Seal};
use rustix::event::{PollFd, PollFlags, poll};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const GREETING: &str = "oxmpi-wire ";
/// The heartbeats in one period of allowed silence.
const BEATS: u32 = 5;

#[derive(Serialize, Deserialize)]
enum Frame<T> {
    Message(T),
    Beat,
    /// Any silence is allowed until the next frame.
    Pause,
}

/// How long the other end may take to greet us, and then be silent. Zero is for ever.
#[derive(Clone, Copy)]
pub struct Patience {
    pub at_first: Duration,
    pub later: Duration,
}

/// A frame, and something to drop once it is written.
type Outgoing<T> = (Frame<T>, Option<mpsc::Sender<()>>);

pub struct Wire<T>(mpsc::Sender<Outgoing<T>>);

impl<T: Serialize + Send + 'static> Wire<T> {
    /// `deliver` gets each message, and at last the error that ended them.
    pub fn open<In: DeserializeOwned>(
        [input, output]: [OwnedFd; 2],
        patience: Patience,
        deliver: impl Fn(io::Result<In>) + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, outgoing) = mpsc::channel();
        let converse = move |deliver: &dyn Fn(io::Result<In>)| -> io::Result<()> {
            let (mut input, mut output) = (BufReader::new(Watched(input, patience.at_first)), File::from(output));
            let seal = Arc::new(greet(&mut input, &mut output)?);
            let ours = seal.clone();
            thread::Builder::new().spawn(move || write_frames(&outgoing, output, &ours, patience.later))?;
            let mut paused = false;
            loop {
                input.get_mut().1 = if paused { Duration::ZERO } else { patience.later };
                let frame = seal.open(&read_line(&mut input)?)?;
                paused = matches!(frame, Frame::Pause);
                if let Frame::Message(message) = frame {
                    deliver(Ok(message));
                }
            }
        };
        thread::Builder::new().spawn(move || converse(&deliver).map_err(|error| deliver(Err(error))))?;
        Ok(Self(sender))
    }

    /// Never blocks. The reading side reports a broken wire.
    pub fn send(&self, message: T) {
        let _ = self.0.send((Frame::Message(message), None));
    }

    /// Warns that this process is about to stop, and waits a little for that to leave.
    pub fn pause(&self) {
        let (written, wait) = mpsc::channel();
        let _ = self.0.send((Frame::Pause, Some(written)));
        let _ = wait.recv_timeout(Duration::from_millis(200));
    }
}

fn greet(input: &mut impl BufRead, output: &mut File) -> io::Result<Seal> {
    let key = Key::new()?;
    // If the other end has gone, reading says so.
    let _ = output.write_all(format!("{GREETING}{VERSION} {}\n", key.public()).as_bytes());
    loop {
        // A login script may print anything first.
        let line = read_line(input)?;
        match line.split_once(GREETING).and_then(|(_, rest)| rest.split_once(' ')) {
            Some((VERSION, public)) => return key.seal_with(public),
            Some((version, _)) => refuse!("it has oxmpi {version}, and this is {VERSION}"),
            None => eprintln!("{line}"),
        }
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    if input.read_until(b'\n', &mut line)? == 0 {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the connection was closed"));
    }
    Ok(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
}

fn write_frames<T: Serialize>(
    outgoing: &mpsc::Receiver<Outgoing<T>>,
    mut output: File,
    seal: &Seal,
    silence: Duration,
) -> io::Result<()> {
    let mut paused = false;
    loop {
        let interval = if paused || silence.is_zero() { Duration::MAX } else { silence / BEATS };
        let (frame, _written) = match outgoing.recv_timeout(interval) {
            Err(mpsc::RecvTimeoutError::Disconnected) => return Ok(()),
            next => next.unwrap_or((Frame::Beat, None)),
        };
        paused = matches!(frame, Frame::Pause);
        output.write_all((seal.close(&frame)? + "\n").as_bytes())?;
    }
}

/// A file whose reads fail after so long a silence.
struct Watched(OwnedFd, Duration);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // In steps, so that time in which a scheduler suspended the whole job counts as only one of them.
        let step = (self.1 / BEATS).try_into().ok().filter(|_| !self.1.is_zero());
        for _ in 0..BEATS {
            if poll(&mut [PollFd::new(&self.0, PollFlags::IN)], step.as_ref())? > 0 {
                return Ok(rustix::io::read(&self.0, buffer)?);
            }
        }
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("nothing was heard for {} s", self.1.as_secs())))
    }
}
