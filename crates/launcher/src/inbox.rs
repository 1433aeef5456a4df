//! A channel whose receiver can be polled beside other files.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, mpsc};

use rustix::event::{EventfdFlags, eventfd};

pub type Post<T> = Arc<dyn Fn(T) + Send + Sync>;

pub struct Inbox<T> {
    receiver: mpsc::Receiver<T>,
    bell: Arc<OwnedFd>,
}

pub fn open<T: Send + 'static>() -> io::Result<(Post<T>, Inbox<T>)> {
    let (sender, receiver) = mpsc::channel();
    let bell = Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
    let inbox = Inbox { receiver, bell: bell.clone() };
    let post = move |item| _ = sender.send(item).map(|()| rustix::io::write(&bell, &1_u64.to_ne_bytes()));
    Ok((Arc::new(post), inbox))
}

impl<T> Inbox<T> {
    pub fn take(&self) -> Vec<T> {
        let _ = rustix::io::read(&self.bell, &mut [0; 8]);
        self.receiver.try_iter().collect()
    }
}

impl<T> AsFd for Inbox<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}
