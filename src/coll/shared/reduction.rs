//! Reductions on a board. Whoever folds reads the operands where they were posted.

use std::ops::Range;

use super::{FLAT, pipelined};
use crate::buffer::pieces;
use crate::coll::board::{Board, LONGEST_POST, Round, Turn};
use crate::coll::span::Span;
use crate::coll::{Call, Shares};
use crate::op::Reducer;
use crate::sys::scratch::Scratch;

/// The board, if a post can hold an element for every member.
#[inline(always)]
pub async fn board_for<'a>(call: &Call<'a>, reducer: &Reducer) -> Option<Turn<'a>> {
    if reducer.unit().saturating_mul(call.size()) <= LONGEST_POST { call.board().await } else { None }
}

/// Waits for the others' posts, and tells whether they all reduce `total` bytes.
#[inline(always)]
async fn all_posted(call: &Call<'_>, board: &Board, round: Round, total: usize) -> bool {
    let mut agreed = true;
    for member in board.others() {
        agreed &= call.check_equal(member, board.posted(member, round).await, total);
    }
    agreed
}

#[inline(always)]
async fn post(board: &Board, round: Round, data: Span, total: usize) {
    let draft = board.draft(round, data.len()).await;
    draft.span.export(&data.buffer(), 0);
    board.post(draft, total);
}

/// To `root`, or to every member if there is none.
#[inline(always)]
pub async fn reduce(call: &Call<'_>, board: &Board, input: Span, output: Span, reducer: &Reducer, root: Option<usize>) {
    let one_can_fold = board.size == 2 || input.len() * board.size <= 32 << 10;
    if !one_can_fold {
        Box::pin(sliced(call, board, input, output, reducer, root)).await;
    } else if root.is_some() || board.size == 2 || (board.size <= FLAT && input.len() <= 256) {
        flat(call, board, input, output, reducer, root).await;
    } else {
        Box::pin(async {
            flat(call, board, input, output, reducer, Some(0)).await;
            super::movement::bcast(call, board, &output.buffer(), 0).await;
        })
        .await;
    }
}

/// Each member that wants the result folds all of it.
#[inline(always)]
async fn flat(call: &Call<'_>, board: &Board, input: Span, output: Span, reducer: &Reducer, root: Option<usize>) {
    let piece_len = if root.is_some() { pipelined(input.len()) } else { LONGEST_POST / 2 };
    for piece in pieces(input.len(), reducer.whole_units(piece_len)) {
        let (round, own) = (board.next_round(), input.slice(piece.clone()));
        if root != Some(board.rank) {
            post(board, round, own, input.len()).await;
        }
        if root.is_none_or(|root| root == board.rank) && all_posted(call, board, round, input.len()).await {
            let operand = |member| if member == board.rank { own } else { board.read(member, round, own.len()) };
            output.slice(piece).fold(reducer, board.size, operand);
        }
        board.finish(round);
    }
}

/// Each member folds a slice of every piece and posts that, so the work of each does not grow with their number.
/// The next piece is posted along with it, so a piece costs one wait.
async fn sliced(call: &Call<'_>, board: &Board, input: Span, output: Span, reducer: &Reducer, root: Option<usize>) {
    let (total, wanted) = (input.len(), root.is_none_or(|root| root == board.rank));
    let post_operands = async |piece: Range<usize>| {
        let (round, shares) = (board.next_round(), Shares::split(piece.len(), board.size, reducer));
        let (own, ours, draft) =
            (input.slice(piece.clone()), shares.range(board.rank), board.draft(round, piece.len()).await);
        for part in [0..ours.start, ours.end..own.len()] {
            draft.span.slice(part.clone()).export(&own.buffer(), part.start);
        }
        board.post(draft, total);
        (round, piece, shares)
    };
    let spare = Scratch::new(if wanted { 0 } else { LONGEST_POST });
    let mut pieces = pieces(total, reducer.whole_units(LONGEST_POST));
    let mut next = Some(post_operands(pieces.next().unwrap_or_default()).await);
    while let Some((operands, piece, shares)) = next.take() {
        let (own, ours) = (input.slice(piece.clone()), shares.range(board.rank));
        let result = if wanted { output.slice(piece) } else { Span::over(&spare) };
        let agreed = all_posted(call, board, operands, total).await;
        if agreed {
            let whole = |member| if member == board.rank { own } else { board.read(member, operands, own.len()) };
            result.slice(ours.clone()).fold(reducer, board.size, |member| whole(member).slice(ours.clone()));
        }
        let results = board.next_round();
        post(board, results, result.slice(ours), total).await;
        if let Some(piece) = pieces.next() {
            next = Some(post_operands(piece).await);
        }
        for member in board.others().filter(|_| agreed && wanted) {
            board.posted(member, results).await;
            let share = shares.range(member);
            result.slice(share.clone()).copy_from(board.read(member, results, share.len()));
        }
        board.finish(results);
    }
}

/// In each round a member posts the next piece of every other member's share, in the order of `others`.
#[inline(always)]
pub async fn reduce_scatter(
    call: &Call<'_>,
    board: &Board,
    input: Span,
    output: Span,
    reducer: &Reducer,
    shares: &Shares,
) {
    let longest = (0..board.size).map(|member| shares.range(member).len()).max().unwrap_or(0);
    for piece in pieces(longest, reducer.whole_units(LONGEST_POST / board.size)) {
        let piece_of = |span: Span| span.slice(piece.start.min(span.len())..piece.end.min(span.len()));
        let place = |index: usize, len: usize| index * piece.len()..index * piece.len() + len;

        let (round, post_len) = (board.next_round(), (board.size - 1) * piece.len());
        let draft = board.draft(round, post_len).await;
        for (index, member) in board.others().enumerate() {
            let theirs = piece_of(input.slice(shares.range(member)));
            draft.span.slice(place(index, theirs.len())).export(&theirs.buffer(), 0);
        }
        board.post(draft, input.len());
        if all_posted(call, board, round, input.len()).await {
            let own = piece_of(input.slice(shares.range(board.rank)));
            piece_of(output).fold(reducer, board.size, |member| {
                let ahead = if member < board.rank { board.rank - member } else { board.rank + board.size - member };
                if member == board.rank {
                    own
                } else {
                    board.read(member, round, post_len).slice(place(ahead - 1, own.len()))
                }
            });
        }
        board.finish(round);
    }
}
