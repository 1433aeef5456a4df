//! What `mpirun` is on another host: a [`Host`] at the end of a wire. Its ranks die with it.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use libc::{SIGCHLD, SIGTERM};

use crate::host::Host;
use crate::protocol::Order;
use crate::signals::{self, Signals};
use crate::wire::{Patience, Wire};
use crate::{about, inbox};

/// It is followed by the seconds of silence to allow.
pub const FLAG: &str = "--helper";

pub fn run(silence: &str) -> io::Result<u8> {
    let silence = Duration::from_secs(silence.parse().map_err(io::Error::other)?);
    let (signals, (post, orders)) = (Signals::capture()?, inbox::open::<io::Result<Order>>()?);
    let streams = [io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?];
    let wire = Wire::open(streams, Patience { at_first: silence, later: silence }, move |order| post(order))?;
    let mut host = Host::new(Arc::new(move |report| wire.send(report)), signals::set_of(&[]), false)?;
    let (name, mut finished) = (crate::place::this_host(), false);
    loop {
        host.serve([signals.as_fd(), orders.as_fd()], None)?;
        while let Some(signal) = signals.next() {
            match signal {
                SIGCHLD => host.reap()?,
                SIGTERM => refuse!("the helper on {name} was ended by {}", signals::describe(signal)),
                // The head passes on those that are meant for the ranks.
                _ => {}
            }
        }
        for order in orders.take() {
            if finished && order.is_err() {
                return Ok(0);
            }
            let order = order.map_err(about(format_args!("the helper on {name} has lost mpirun")))?;
            finished |= matches!(order, Order::Finish);
            host.obey(order);
        }
    }
}
