//! The collectives by messages that only move data.

use crate::buffer::Buffer;
use crate::coll::call::Requests;
use crate::coll::span::Span;
use crate::coll::{Blocks, Call, Root};
use crate::sys::scratch::Scratch;

/// Dissemination: in step `k`, each rank tells the one `2^k` ahead.
pub async fn barrier(call: &Call<'_>) {
    let (rank, size) = (call.rank(), call.size());
    for distance in distances(size) {
        call.exchange((rank + distance) % size, Buffer::EMPTY, (rank + size - distance) % size, Buffer::EMPTY).await;
    }
}

/// 1, 2, 4, ... below `size`.
pub fn distances(size: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..size.next_power_of_two().ilog2()).map(|step| 1 << step)
}

/// A binomial tree: counted from the root, a rank's parent is itself without its lowest bit.
pub async fn bcast(call: &Call<'_>, buffer: &Buffer, root: usize) {
    let size = call.size();
    let me = (call.rank() + size - root) % size;
    let (mut len, mut reach) = (buffer.len(), size);
    if me > 0 {
        reach = 1 << me.trailing_zeros();
        len = call.receive((me - reach + root) % size, buffer.clone()).await;
    }
    let children = distances(reach).rev().map(|distance| me + distance).filter(|&child| child < size);
    call.wait_all(children.map(|child| call.start_send((child + root) % size, buffer.slice(0..len)))).await;
}

/// `send` is `None` at a root whose block is already in place.
pub async fn gather(call: &Call<'_>, send: Option<&Buffer>, receive: &Blocks, root: Root) {
    match (root, send) {
        (Root::Me, _) => {
            let receives: Requests = others(call).map(|rank| call.start_receive(rank, receive.get(rank))).collect();
            send.inspect(|own| call.copy(own, &receive.get(call.rank())));
            call.wait_all(receives).await;
        }
        (Root::Peer(root), Some(send)) => call.send(root, send.clone()).await,
        _ => {}
    }
}

/// `receive` is `None` at a root that leaves its block in place.
pub async fn scatter(call: &Call<'_>, send: &Blocks, receive: Option<&Buffer>, root: Root) {
    match (root, receive) {
        (Root::Me, _) => {
            let sends: Requests = others(call).map(|rank| call.start_send(rank, send.get(rank))).collect();
            receive.inspect(|own| call.copy(&send.get(call.rank()), own));
            call.wait_all(sends).await;
        }
        (Root::Peer(root), Some(receive)) => _ = call.receive(root, receive.clone()).await,
        _ => {}
    }
}

/// The addressed ranks but for this one, starting after it so that the ranks do not all pick the same peer.
pub fn others(call: &Call) -> impl DoubleEndedIterator<Item = usize> + use<> {
    let (rank, size) = (call.rank(), call.size());
    (usize::from(!call.is_inter())..size).map(move |distance| (rank + distance) % size)
}

/// Every rank sends straight to every other.
pub async fn all_pairs(call: &Call<'_>, send: impl Fn(usize) -> Buffer, receive: &Blocks) {
    let receives = others(call).rev().map(|rank| call.start_receive(rank, receive.get(rank)));
    let requests: Requests = others(call).map(|rank| call.start_send(rank, send(rank))).chain(receives).collect();
    if !call.is_inter() {
        call.copy(&send(call.rank()), &receive.get(call.rank()));
    }
    call.wait_all(requests).await;
}

/// In step `s`, the ranks that add up to `s` swap their blocks, so only one block is copied aside at a time.
pub async fn swap_in_place(call: &Call<'_>, blocks: &Blocks) {
    let (rank, size) = (call.rank(), call.size());
    for partner in (0..size).map(|step| (step + size - rank) % size).filter(|&partner| partner != rank) {
        let outgoing = blocks.get(partner).to_scratch();
        call.exchange(partner, Buffer::over(&outgoing), partner, blocks.get(partner)).await;
    }
}

pub async fn allgather(call: &Call<'_>, send: Option<&Buffer>, receive: &Blocks) {
    let (rank, size) = (call.rank(), call.size());
    if size <= 3 {
        let own = receive.get(rank);
        return all_pairs(call, |_| send.unwrap_or(&own).clone(), receive).await;
    }
    send.inspect(|own| call.copy(own, &receive.get(rank)));
    if receive.longest() <= 4096 {
        return bruck(call, receive).await;
    }
    // A ring: each step passes on the block that the last one brought.
    for step in 0..size - 1 {
        let (outgoing, incoming) =
            (receive.get((rank + size - step) % size), receive.get((rank + size - step - 1) % size));
        call.exchange((rank + 1) % size, outgoing, (rank + size - 1) % size, incoming).await;
    }
}

/// A rank holds the blocks from its own onward, and doubles them in each step.
async fn bruck(call: &Call<'_>, blocks: &Blocks) {
    let (rank, size) = (call.rank(), call.size());
    let block = |index: usize| blocks.get((rank + index) % size);
    let mut starts = vec![0];
    (0..size).for_each(|index| starts.push(starts[index] + block(index).len()));
    let scratch = Scratch::new(starts[size]);
    let held = |first: usize, count: usize| Span::over(&scratch).slice(starts[first]..starts[first + count]);

    held(0, 1).pack(&block(0), 0);
    for distance in distances(size) {
        let count = distance.min(size - distance);
        let (to, from) = ((rank + size - distance) % size, (rank + distance) % size);
        let received = call.exchange(to, held(0, count).buffer(), from, held(distance, count).buffer()).await;
        call.check_equal(from, received, held(distance, count).len());
    }
    (1..size).for_each(|index| held(index, 1).unpack(&block(index), 0));
}

/// Each list pairs a rank with the index of its block. Blocks between the same two ranks match in list order.
pub async fn neighbors(
    call: &Call<'_>,
    destinations: &[(usize, usize)],
    send: impl Fn(usize) -> Buffer,
    sources: &[(usize, usize)],
    receive: &Blocks,
) {
    let sends = destinations.iter().map(|&(rank, index)| call.start_send(rank, send(index)));
    let receives = sources.iter().map(|&(rank, index)| call.start_receive(rank, receive.get(index)));
    call.wait_all(sends.chain(receives)).await;
}
