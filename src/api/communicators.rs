//! Communicators.

use super::prelude::*;
use crate::comm::bridge::Hotline;
use crate::comm::{dynamic, farewell, resources};
use crate::mca::event;
use crate::{attr, engine};

pub fn comm_size(comm: Obj<Comm>, size: Out<usize>) -> Result<()> {
    size.set(comm.size())
}

pub fn comm_rank(comm: Obj<Comm>, rank: Out<usize>) -> Result<()> {
    rank.set(comm.rank())
}

pub fn comm_group(comm: Obj<Comm>, group: Out<Obj<Group>>) -> Result<()> {
    group.set(comm.team.group.clone())
}

pub fn comm_test_inter(comm: Obj<Comm>, flag: Out<bool>) -> Result<()> {
    flag.set(comm.team.inter)
}

pub fn comm_remote_size(comm: Obj<Comm>, size: Out<usize>) -> Result<()> {
    size.set(comm.remote_group()?.size())
}

pub fn comm_remote_group(comm: Obj<Comm>, group: Out<Obj<Group>>) -> Result<()> {
    group.set(comm.remote_group()?)
}

pub fn comm_compare(comm1: Obj<Comm>, comm2: Obj<Comm>, result: Out<i32>) -> Result<()> {
    let (a, b) = (&comm1.team, &comm2.team);
    // The constants rise from the most alike to the least.
    let likeness = a.group.compare(&b.group).max(a.peers.compare(&b.peers)).max(MPI_CONGRUENT);
    result.set(if comm1 == comm2 { MPI_IDENT } else { likeness })
}

pub fn comm_dup(comm: Obj<Comm>, newcomm: Out<Option<Obj<Comm>>>) -> Result<()> {
    comm_dup_with_info(comm, None, newcomm)
}

pub fn comm_dup_with_info(comm: Obj<Comm>, info: Option<Obj<Info>>, newcomm: Out<Option<Obj<Comm>>>) -> Result<()> {
    newcomm.set(None)?;
    let copy = comm.duplicate()?;
    copy.accept_hints(info.as_deref());
    attr::copy_all(&comm, &copy)?;
    newcomm.set(Some(copy))
}

pub fn comm_idup(comm: Obj<Comm>, newcomm: Out<Option<Obj<Comm>>>, request: Out<Obj<Request>>) -> Result<()> {
    comm_idup_with_info(comm, None, newcomm, request)
}

pub fn comm_idup_with_info(
    comm: Obj<Comm>,
    info: Option<Obj<Info>>,
    newcomm: Out<Option<Obj<Comm>>>,
    request: Out<Obj<Request>>,
) -> Result<()> {
    newcomm.set(None)?;
    request.required()?;
    let (copy, agreement) = comm.start_duplicate();
    copy.accept_hints(info.as_deref());
    attr::copy_all(&comm, &copy)?;
    newcomm.set(Some(copy))?;
    request.set(agreement)
}

pub fn comm_create(comm: Obj<Comm>, group: Obj<Group>, newcomm: Out<Option<Obj<Comm>>>) -> Result<()> {
    newcomm.required()?.set(comm.subset(group)?)
}

pub fn comm_create_group(comm: Obj<Comm>, group: Obj<Group>, tag: Tag, newcomm: Out<Option<Obj<Comm>>>) -> Result<()> {
    comm.require_intra()?;
    newcomm.required()?.set(comm.subset_among_members(group, tag.0)?)
}

pub fn comm_split(comm: Obj<Comm>, color: i32, key: i32, newcomm: Out<Option<Obj<Comm>>>) -> Result<()> {
    ensure!(color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG, "color = {color}: it must not be negative");
    newcomm.required()?.set(comm.split(color, key)?)
}

pub fn comm_split_type(
    comm: Obj<Comm>,
    split_type: i32,
    key: i32,
    info: Option<Obj<Info>>,
    newcomm: Out<Option<Obj<Comm>>>,
) -> Result<()> {
    newcomm.required()?.set(resources::split(&comm, split_type, key, info.as_deref())?)
}

pub fn get_hw_resource_info(hw_info: Out<Obj<Info>>) -> Result<()> {
    hw_info.set(Obj::new(resources::describe()))
}

pub fn intercomm_create(
    local_comm: Obj<Comm>,
    local_leader: Rank,
    peer_comm: Late<Obj<Comm>>,
    remote_leader: Rank,
    tag: Late<Tag>,
    newintercomm: Out<Obj<Comm>>,
) -> Result<()> {
    local_comm.require_intra()?;
    let hotline = || {
        let bridge = peer_comm.get()?;
        Ok(Hotline::over(&bridge, remote_leader.within(bridge.peer_count())?, tag.get()?.0))
    };
    newintercomm.required()?.set(local_comm.join_other_side(local_leader.within(local_comm.size())?, hotline)?)
}

pub fn intercomm_merge(intercomm: Obj<Comm>, high: bool, newintracomm: Out<Obj<Comm>>) -> Result<()> {
    newintracomm.required()?.set(intercomm.merge(high)?)
}

fn dismantle(comm: &Obj<Comm>) -> Result<()> {
    attr::delete_all(comm)?;
    comm.buffer.detach();
    comm.announce(&event::COMM_FREED);
    dynamic::forget(comm);
    Ok(())
}

pub fn comm_free(comm: Freed<Comm>) -> Result<()> {
    comm.free(|comm| dismantle(comm).map(|()| farewell::loosen(comm)))
}

pub fn comm_disconnect(comm: Freed<Comm>) -> Result<()> {
    comm.free(|comm| {
        dismantle(comm)?;
        farewell::untie(comm);
        engine::block_on(farewell::settle(&comm.team))
    })
}

pub fn comm_set_name(comm: Obj<Comm>, comm_name: Text) -> Result<()> {
    comm.name.replace(comm_name.truncated(MPI_MAX_OBJECT_NAME));
    Ok(())
}

/// The `get_name` procedures. A null handle has a name too.
pub(super) fn report_name<T: Object>(name: Option<Vec<u8>>, text: &TextOut, resultlen: &Out<usize>) -> Result<()> {
    resultlen.set(text.set(name.unwrap_or_else(|| T::class().null.name().into()), MPI_MAX_OBJECT_NAME as usize)?)
}

pub fn comm_get_name(comm: Option<Obj<Comm>>, comm_name: TextOut, resultlen: Out<usize>) -> Result<()> {
    report_name::<Comm>(comm.map(|comm| comm.name.borrow().clone()), &comm_name, &resultlen)
}

pub fn comm_set_info(comm: Obj<Comm>, info: Option<Obj<Info>>) -> Result<()> {
    comm.accept_hints(info.as_deref());
    Ok(())
}

pub fn comm_get_info(comm: Obj<Comm>, info_used: Out<Obj<Info>>) -> Result<()> {
    info_used.set(Obj::new(comm.hints_in_use()))
}
