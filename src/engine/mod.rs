//! The message engine: matching, the protocols, requests and progress.
//!
//! A message travels in one of three ways (see [`wire`] for the frames):
//!
//! ```text
//! small     Eager ─────────────────────►     one frame; the send needs no request
//! medium    Begin, More, More ... ─────►     if the lane has room for all of it now
//! large     Offer ─────────────────────►     waits for a matching receive
//!                 ◄──────────────── Pull
//!           Data, Data ... ────────────►     both copies run at once; if the sender is
//!                 ◄──────────────── Done     not in MPI, the receiver fetches the bytes
//! ```
//!
//! A network has one frame of up to 64 KiB for the first two, and moves a large message between contiguous
//! buffers as one bulk.
//!
//! Everything here is guarded by the library's lock.

mod deputy;
mod envelope;
mod hoard;
mod inbound;
mod matcher;
mod outbound;
mod peer;
mod progress;
mod queue;
mod request;
mod status;
mod survey;
mod task;
mod transfer;
mod wait;
mod wire;

pub use envelope::{Context, Envelope};
pub use inbound::{Message, claim, for_each_unmatched, probe, queue_depths, receive_directly};
pub use outbound::{Outgoing, send_at_once};
pub use peer::{has_gone, line_to, reach};
pub use progress::{bytes_moved, leave, nothing_arriving, open, stir};
pub use request::{Driver, Request, Work};
pub use status::Status;
pub use survey::{Pending, pending, traffic, wait_for_message};
pub use task::{block_on, serve, spawn, until};
pub use wait::{changes, is_crowded, may_end_unaided, poll, set_attendant, sleepers, soon, unaided, wait_for};

use crate::consts::{MPI_MESSAGE_NO_PROC, MPI_PROC_NULL};

pub fn install_predefined() {
    MPI_MESSAGE_NO_PROC.place().install(Message::from_nobody());
    request::install_finished();
}

/// The status of an operation with `MPI_PROC_NULL`.
pub const FROM_NOBODY: Status = Status { source: MPI_PROC_NULL, ..Status::EMPTY };
