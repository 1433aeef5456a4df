//! Making communicators from others. Each function is a collective call.

use super::bridge::Hotline;
use super::{Comm, context, farewell};
use crate::buffer::Buffer;
use crate::coll::{self, Blocks, Call, Channel, Team};
use crate::consts::MPI_UNDEFINED;
use crate::engine::{Context, Request, Status};
use crate::errhandler::HandlerSlot;
use crate::error::Result;
use crate::group::Group;
use crate::mca::event;
use crate::object::Obj;
use crate::proc::Proc;
use crate::rte;

impl Comm {
    pub(super) fn child(&self, group: Obj<Group>, remote: Option<Obj<Group>>, context: Context) -> Obj<Self> {
        let child = Obj::new(Self::new(Team::new(group, remote, context), self.handler.clone()));
        child.announce(&event::COMM_CREATED);
        child
    }

    /// A team of the same processes with a context of its own, as windows and files need.
    pub fn private_team(&self) -> Result<Team> {
        Ok(Team::new(self.team.group.clone(), self.team.remote(), self.contexts.take(&self.team)?))
    }

    fn copy(&self, context: Context) -> Obj<Self> {
        let copy = self.child(self.team.group.clone(), self.team.remote(), context);
        self.topology.get().inspect(|&topology| _ = copy.topology.set(topology.clone()));
        copy
    }

    /// The same processes, topology and error handler; the caller copies attributes and sets hints.
    pub fn duplicate(&self) -> Result<Obj<Self>> {
        Ok(self.copy(self.contexts.take(&self.team)?))
    }

    /// Every rank's `own`: those of our group, and those of the remote one.
    pub(super) fn survey<T: Copy>(&self, own: T) -> Result<Survey<'_, T>> {
        let context = self.contexts.take(&self.team)?;
        let (mut ours, mut theirs) = (vec![own; self.size()], vec![own; self.team.remote().map_or(0, |it| it.size())]);
        self.team.run_blocking(async |call| {
            coll::allgather(&call.own_side(), None, &Blocks::of(&mut ours)).await;
            if call.is_inter() {
                coll::trade(call, &Buffer::of(&mut ours), &Buffer::of(&mut theirs)).await;
            }
        })?;
        Ok(Survey { parent: self, context, ours, theirs })
    }

    pub fn split(&self, color: i32, key: i32) -> Result<Option<Obj<Self>>> {
        let survey = self.survey([color, key])?;
        Ok(survey.select(|&[theirs, key]| (theirs == color && color != MPI_UNDEFINED).then_some(key)))
    }

    /// `MPI_Comm_create_from_group`. This process is in `group`.
    pub fn from_group(group: Obj<Group>, tag: &[u8], handler: HandlerSlot) -> Result<Obj<Self>> {
        let comm = Self::meet(group, tag, handler)?;
        comm.announce(&event::COMM_CREATED);
        farewell::tie(&comm)?;
        Ok(Obj::new(comm))
    }

    fn meet(group: Obj<Group>, tag: &[u8], handler: HandlerSlot) -> Result<Self> {
        let meeting =
            Team::new(group.clone(), None, context::rendezvous((tag, Vec::from_iter(group.procs().map(Proc::name)))));
        let team = Team::new(group, None, context::PENDING);
        meeting.run_blocking(async |call| team.context.set(context::agree(call, 1).await))?;
        Ok(Self::new(team, handler))
    }

    /// `MPI_Intercomm_create_from_groups`. Only the leader is asked for the other one, which is not in `group`.
    pub fn between_groups(
        group: Obj<Group>,
        leader: usize,
        other_leader: impl Fn() -> Result<Proc>,
        tag: &[u8],
        handler: HandlerSlot,
    ) -> Result<Obj<Self>> {
        let side = Self::meet(group, tag, handler)?;
        let comm = side.join_other_side(leader, || {
            let (me, other) = (rte::job().me.name(), other_leader()?);
            Ok(Hotline::named((tag, me.min(other.name()), me.max(other.name())), other, me < other.name()))
        })?;
        farewell::tie(&comm)?;
        Ok(comm)
    }

    fn require_subgroup(&self, group: &Group) -> Result<()> {
        let within = group.procs().all(|proc| self.team.group.contains(proc));
        ensure!(within, MPI_ERR_GROUP, "group: it has a process that the communicator has not");
        Ok(())
    }

    /// `MPI_Comm_create`.
    pub fn subset(&self, group: Obj<Group>) -> Result<Option<Obj<Self>>> {
        self.require_subgroup(&group)?;
        let rank = group.rank_of(rte::job().me);
        if self.team.inter {
            return self.split(rank.map_or(MPI_UNDEFINED, |_| 0), rank.unwrap_or(0) as i32);
        }
        let context = self.contexts.take(&self.team)?;
        Ok(rank.map(|_| self.child(group, None, context)))
    }

    /// `MPI_Comm_create_group`: only the members call it.
    pub fn subset_among_members(&self, group: Obj<Group>, tag: i32) -> Result<Option<Obj<Self>>> {
        self.require_subgroup(&group)?;
        let Some(rank) = group.rank_of(rte::job().me) else { return Ok(None) };
        let in_parent = |proc| self.team.group.rank_of(proc).expect("it is a subgroup");
        let mut id = [if rank == 0 { context::mint(1) } else { 0 }];
        if rank == 0 {
            for member in group.procs().skip(1).map(in_parent) {
                Request::send(self.team.outgoing(Channel::CreateGroup, member, tag), Buffer::of(&mut id)).wait().1?;
            }
        } else {
            let pattern = self.team.pattern(Channel::CreateGroup, in_parent(group.proc(0)) as i32, tag);
            Request::receive(pattern, Buffer::of(&mut id), None).wait().1?;
        }
        Ok(Some(self.child(group, None, Context(id[0]))))
    }

    pub fn merge(&self, high: bool) -> Result<Obj<Self>> {
        let (local, remote) = (&self.team.group, self.remote_group()?);
        let context = self.contexts.take(&self.team)?;
        let (mut ours, mut theirs) = ([u8::from(high)], [0_u8]);
        self.team
            .run_blocking(async |call| coll::trade(call, &Buffer::of(&mut ours), &Buffer::of(&mut theirs)).await)?;
        let ours_first = (ours, local.proc(0).name()) < (theirs, remote.proc(0).name());
        let (first, second) = if ours_first { (local, &remote) } else { (&remote, local) };
        Ok(self.child(local.derive(first.procs().chain(second.procs())), None, context))
    }
}

impl Obj<Comm> {
    /// [`Comm::duplicate`] without waiting: the copy may be used once the request is complete.
    pub fn start_duplicate(&self) -> (Self, Obj<Request>) {
        let reserved = self.contexts.take_if_any();
        let (parent, copy) = (self.clone(), self.copy(reserved.unwrap_or(context::PENDING)));
        let request = Request::task(Some(self.any().clone()), {
            let copy = copy.clone();
            async move {
                let agree = async |call: &Call<'_>| copy.team.context.set(context::agree(call, 1).await);
                (Status::EMPTY, if reserved.is_some() { Ok(()) } else { parent.team.run(agree).await })
            }
        });
        (copy, request)
    }
}

/// What each rank brought to a split.
pub(super) struct Survey<'a, T> {
    parent: &'a Comm,
    context: Context,
    pub ours: Vec<T>,
    pub theirs: Vec<T>,
}

impl<T> Survey<'_, T> {
    /// The communicator of the ranks that have a key, in its order. If any rank has one, this one does.
    pub fn select(&self, key: impl Fn(&T) -> Option<i32>) -> Option<Obj<Comm>> {
        let pick = |group: &Group, answers: &[T]| {
            let mut ranks: Vec<_> = answers.iter().zip(0..).filter_map(|(it, rank)| Some((key(it)?, rank))).collect();
            ranks.sort_unstable();
            group.derive(ranks.into_iter().map(|(_, rank)| group.proc(rank)))
        };
        let team = &self.parent.team;
        let (group, remote) = (pick(&team.group, &self.ours), team.remote().map(|remote| pick(&remote, &self.theirs)));
        let has_both_sides = group.size() > 0 && remote.as_ref().is_none_or(|remote| remote.size() > 0);
        has_both_sides.then(|| self.parent.child(group, remote, self.context))
    }
}
