//! Windows. Every one-sided call is an [`Action`] on a [`Site`], and reaches it by one of four roads:
//!
//! ```text
//! osc    the target's memory           road
//! any    our own                       loads and stores, within the call                  access
//! sm     allocated by MPI              the same, through a mapping                        access
//! sm     the program's own             a batch, which the target takes from its tray,     courier
//!                                      or else the origin applies by the kernel's copy
//! pt2pt  any                           a batch, as a message with a reply,                messages
//!                                      or a long copy by the fabric
//! ```
//!
//! Whoever applies an accumulate holds the update lock on the target's [`desk`], so all are atomic with one
//! another on every road. An epoch begins only once its targets are ready, and ends by completing what was
//! queued, so the roads know nothing of epochs.

mod access;
mod action;
mod batch;
mod courier;
mod create;
mod desk;
mod epoch;
mod exposed;
mod hints;
mod link;
pub mod memory;
mod messages;
mod service;
mod tray;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};

pub use access::Site;
pub use action::Action;
pub use create::{FRAMEWORK, Source};
use desk::Desk;
pub use desk::LockKind;
use epoch::{Epochs, Hold};
use exposed::Exposed;
pub use hints::{Hints, alignment};
use link::Link;
use memory::{Block, View};

use crate::coll::Team;
use crate::engine;
use crate::errhandler::HandlerSlot;
use crate::object::class;
use crate::transport::network::Landing;
use crate::transport::sm::node;

pub struct Win {
    pub team: Team,
    pub handler: HandlerSlot,
    pub name: RefCell<Vec<u8>>,
    pub hints: Hints,
    pub facts: Facts,
    component: Osc,
    targets: Box<[Target]>,
    epochs: Epochs,
    exposed: Exposed,
    /// The ranks whose links may have work that is not complete.
    unsettled: RefCell<Vec<usize>>,
    /// Whether a batch has been added to since the service last looked.
    unsent: Cell<bool>,
    /// Whether we have stored to a window's memory since the last memory fence.
    unfenced: Cell<bool>,
    /// A window that every rank reaches by loads and stores has none, and costs other calls nothing.
    has_service: bool,
    closing: Cell<bool>,
    /// While it lasts, a fabric may reach our memory.
    registration: RefCell<Option<Box<dyn Any>>>,
    /// Our desk, tray and memory.
    blocks: RefCell<Vec<Block>>,
}

class!(Win, "window", MPI_Win, MPI_WIN_NULL, MPI_ERR_WIN, handler);

/// The values of the predefined attributes, which programs read through pointers.
pub struct Facts {
    pub base: usize,
    pub size: isize,
    pub unit: i32,
    pub flavor: i32,
    pub model: i32,
}

/// The components of the `osc` framework.
#[derive(Clone, Copy, PartialEq)]
pub enum Osc {
    Sm,
    Pt2pt,
}

/// One rank's part of the window, as this rank sees it.
struct Target {
    /// Its memory, if our operations are loads and stores. A dynamic window has none.
    direct: Option<*mut u8>,
    size: usize,
    unit: isize,
    hold: Cell<Hold>,
    /// The base in its own address space.
    base: usize,
    /// How a fabric names the base, if one can reach it.
    landing: Option<Landing>,
    memory: Option<View>,
    desk: Option<View>,
    tray: Option<View>,
    link: OnceCell<Box<Link>>,
}

impl Target {
    #[inline(always)]
    fn desk(&self) -> &Desk {
        self.desk.as_ref().expect("only messages reach a target whose desk is not mapped").get()
    }

    fn link(&self) -> &Link {
        self.link.get_or_init(Box::default)
    }
}

impl Win {
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.targets.len()
    }

    fn own(&self) -> &Target {
        &self.targets[self.team.rank]
    }

    /// After a lock has been released that anyone may be waiting for.
    fn wake_all(&self) {
        engine::stir();
        if self.component == Osc::Sm {
            node::get().wake(self.team.group.procs());
        }
    }
}
