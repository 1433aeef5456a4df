//! The collectives on a board that only move data.

use super::{FLAT, pipelined};
use crate::buffer::Buffer;
use crate::coll::board::{Board, LONGEST_POST};
use crate::coll::{Blocks, Call};

#[inline(always)]
pub async fn barrier(board: &Board) {
    let round = board.next_round();
    let collects = board.size <= FLAT || board.rank == 0;
    let announces = board.size > FLAT && board.rank == 0;
    if !announces {
        board.post(board.draft(round, 0).await, 0);
    }
    if collects {
        for member in board.others() {
            board.posted(member, round).await;
        }
    } else {
        board.posted(0, round).await;
    }
    if announces {
        board.post(board.draft(round, 0).await, 0);
    }
    board.finish(round);
}

/// The root's length decides the rounds, so the others stay in step even if theirs differ.
#[inline(always)]
pub async fn bcast(call: &Call<'_>, board: &Board, buffer: &Buffer, root: usize) {
    let (mut offset, mut total) = (0, buffer.len());
    loop {
        let round = board.next_round();
        if board.rank != root {
            total = board.posted(root, round).await;
        }
        let len = pipelined(total).min(total - offset);
        if board.rank == root {
            let draft = board.draft(round, len).await;
            draft.span.export(buffer, offset);
            board.post(draft, total);
        } else {
            board.read(root, round, len).unpack(buffer, offset);
        }
        board.finish(round);
        offset += len;
        if offset == total {
            return call.check_fit(root, total, buffer.len());
        }
    }
}

#[inline(always)]
pub async fn allgather(call: &Call<'_>, board: &Board, send: Option<&Buffer>, receive: &Blocks) {
    const PIECE: usize = LONGEST_POST / 2;
    let own = receive.get(board.rank);
    let source = send.unwrap_or(&own);
    let (mut offset, mut longest) = (0, source.len());
    loop {
        let piece_of = |total: usize| total.saturating_sub(offset).min(PIECE);
        let round = board.next_round();
        let draft = board.draft(round, piece_of(source.len())).await;
        let posted = draft.span;
        posted.export(source, offset.min(source.len()));
        board.post(draft, source.len());
        if send.is_some() {
            posted.unpack(&own, offset);
        }
        for member in board.others() {
            let (total, block) = (board.posted(member, round).await, receive.get(member));
            board.read(member, round, piece_of(total)).unpack(&block, offset);
            call.check_fit(member, total, block.len());
            longest = longest.max(total);
        }
        board.finish(round);
        offset += PIECE;
        if offset >= longest {
            return call.check_fit(board.rank, source.len(), own.len());
        }
    }
}

#[inline(always)]
pub async fn alltoall(call: &Call<'_>, board: &Board, send: &Blocks, receive: &Blocks) {
    // A post holds the blocks for the members in the order of `others`.
    let (round, each) = (board.next_round(), send.longest().min(receive.longest()));
    let draft = board.draft(round, (board.size - 1) * each).await;
    for (index, member) in board.others().enumerate() {
        draft.span.slice(index * each..(index + 1) * each).export(&send.get(member), 0);
    }
    board.post(draft, each);
    if !std::ptr::eq(send, receive) {
        call.copy(&send.get(board.rank), &receive.get(board.rank));
    }
    for (index, member) in board.others().enumerate() {
        let (each, block, ours) = (board.posted(member, round).await, receive.get(member), board.size - 2 - index);
        board.read(member, round, (ours + 1) * each).slice(ours * each..(ours + 1) * each).unpack(&block, 0);
        call.check_fit(member, each, block.len());
    }
    board.finish(round);
}
