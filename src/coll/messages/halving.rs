//! Long broadcasts and reductions in a logarithmic number of steps, with about twice the data through each rank.
//!
//! The ranks form *blocks*, one for each bit of their number: 8 + 4 + 1 for thirteen. Within a block, partners at
//! distance 1, 2, 4, ... halve the bytes that they are in charge of, and later double them again. A rank of a
//! smaller block stands in for those of the next larger one whose bytes are among its own.

use std::ops::Range;

use super::movement::distances;
use super::reduction::{merge, receive, swap};
use crate::coll::Call;
use crate::coll::span::Span;
use crate::op::Reducer;
use crate::sys::scratch::Scratch;

struct Seat<'a> {
    call: &'a Call<'a>,
    /// The rank that counts as 0.
    origin: usize,
    /// Where our block starts, how many it has, and our place in it.
    start: usize,
    width: usize,
    index: usize,
    len: usize,
    unit: usize,
}

impl<'a> Seat<'a> {
    fn new(call: &'a Call<'a>, origin: usize, len: usize, unit: usize) -> Self {
        let me = (call.rank() + call.size() - origin) % call.size();
        let width = 1 << (me ^ call.size()).ilog2();
        Self { call, origin, start: me & !(width - 1), width, index: me & (width - 1), len, unit }
    }

    fn rank(&self, counted: usize) -> usize {
        (counted + self.origin) % self.call.size()
    }

    fn partner(&self, distance: usize) -> usize {
        self.rank(self.start + (self.index ^ distance))
    }

    /// The bytes of the rank at `index`, once they are shared out among `width`.
    fn share(&self, index: usize, width: usize) -> Range<usize> {
        distances(width).fold(0..self.len, |bytes, distance| {
            let middle = bytes.start + bytes.len() / self.unit / 2 * self.unit;
            if index & distance == 0 { bytes.start..middle } else { middle..bytes.end }
        })
    }

    /// Our bytes and our partner's, after the step at `distance`.
    fn halves(&self, distance: usize) -> [Range<usize>; 2] {
        [self.index, self.index ^ distance].map(|index| self.share(index, 2 * distance))
    }

    /// The rank of the next smaller block that stands in for us.
    fn stand_in(&self) -> Option<usize> {
        let next = self.start + self.width;
        Some(self.rank(next + self.index % (1 << (self.call.size() - next).checked_ilog2()?)))
    }

    /// Those of the next larger block that we stand in for, with their bytes.
    fn principals(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let width = self.start & self.start.wrapping_neg();
        let principal = move |index| (self.rank(self.start - width + index), self.share(index, width));
        (self.index..width).step_by(self.width).map(principal)
    }

    /// From the largest block having its shares, to all having everything.
    async fn spread(&self, data: Span) {
        for (principal, bytes) in self.principals() {
            receive(self.call, principal, data.slice(bytes)).await;
        }
        if let Some(stand_in) = self.stand_in() {
            self.call.send(stand_in, data.slice(self.share(self.index, self.width)).buffer()).await;
        }
        for distance in distances(self.width).rev() {
            let [ours, theirs] = self.halves(distance).map(|bytes| data.slice(bytes));
            swap(self.call, self.partner(distance), ours, theirs).await;
        }
    }
}

pub async fn bcast(call: &Call<'_>, data: Span, root: usize) {
    let seat = Seat::new(call, root, data.len(), 1);
    for distance in distances(seat.width).filter(|distance| seat.start == 0 && seat.index < 2 * distance) {
        let [ours, theirs] = seat.halves(distance).map(|bytes| data.slice(bytes));
        if seat.index < distance {
            call.send(seat.partner(distance), theirs.buffer()).await;
        } else {
            receive(call, seat.partner(distance), ours).await;
        }
    }
    seat.spread(data).await;
}

/// A block is a subtree of the canonical tree, and the smaller blocks are its right neighbour.
pub async fn allreduce(call: &Call<'_>, input: Span, output: Span, reducer: &Reducer) {
    let seat = Seat::new(call, 0, input.len(), reducer.unit());
    let (scratch, mut partial) = (Scratch::new(input.len().min(input.len() / 2 + reducer.unit())), input);
    for distance in distances(seat.width) {
        let ([ours, theirs], partner) = (seat.halves(distance), seat.partner(distance));
        let operand = Span::over(&scratch).slice(0..ours.len());
        swap(call, partner, partial.slice(theirs), operand).await;
        merge(call, reducer, output.slice(ours.clone()), partial.slice(ours), partner, operand);
        partial = output;
    }
    if let Some(stand_in) = seat.stand_in() {
        let ours = output.slice(seat.share(seat.index, seat.width));
        let operand = Span::over(&scratch).slice(0..ours.len());
        receive(call, stand_in, operand).await;
        ours.combine(reducer, ours, operand);
    }
    call.wait_all(seat.principals().map(|(rank, bytes)| call.start_send(rank, partial.slice(bytes).buffer()))).await;
    seat.spread(output).await;
}
