//! Reduction operations as objects.

use super::prelude::*;
use crate::coll;
use crate::op::{Builtin, Reducer};

pub fn op_create(user_fn: Operator, commute: bool, op: Out<Obj<Op>>) -> Result<()> {
    op.set(Obj::new(Op::User { function: user_fn.0.into(), commutative: commute }))
}

pub fn op_free(op: Freed<Op>) -> Result<()> {
    op.free(|_| Ok(()))
}

pub fn op_commutative(op: Obj<Op>, commute: Out<bool>) -> Result<()> {
    commute.set(match *op {
        Op::Builtin(builtin) => !matches!(builtin, Builtin::Replace | Builtin::NoOp),
        Op::User { commutative, .. } => commutative,
    })
}

pub fn reduce_local(inbuf: SendBuf, inoutbuf: RecvBuf, count: Count, datatype: Committed, op: Obj<Op>) -> Result<()> {
    coll::reduce_local(&inbuf.of(count, &datatype)?, &inoutbuf.of(count, &datatype)?, &Reducer::new(&op, &datatype)?);
    Ok(())
}
