//! Making communicators from others. Each function is a blocking collective call.

use super::{Comm, context};
use crate::buffer::Buffer;
use crate::coll::{self, Blocks, Channel, Root, Team};
use crate::consts::MPI_UNDEFINED;
use crate::engine::{Context, Request};
use crate::error::Result;
use crate::group::Group;
use crate::object::Obj;
use crate::proc::Proc;
use crate::rte;

impl Comm {
    fn child(&self, group: Obj<Group>, remote: Option<Obj<Group>>, context: Context) -> Obj<Self> {
        Obj::new(Self::new(Team::new(group, remote, context), self.handler.clone()))
    }

    /// A team of the same processes with a context of its own, as windows and files need.
    pub fn private_team(&self) -> Result<Team> {
        Ok(Team::new(self.team.group.clone(), self.team.remote(), self.contexts.take(&self.team)?))
    }

    /// The same processes, topology and error handler; the caller copies attributes and hints.
    pub fn duplicate(&self) -> Result<Obj<Self>> {
        let copy = Self::new(self.private_team()?, self.handler.clone());
        Ok(Obj::new(Self { topology: self.topology.clone(), ..copy }))
    }

    pub fn split(&self, color: i32, key: i32) -> Result<Option<Obj<Self>>> {
        let context = self.contexts.take(&self.team)?;
        let mut own = [[color, key]];
        let (mut ours, mut theirs) =
            (vec![[0; 2]; self.size()], vec![[0; 2]; self.team.remote().map_or(0, |it| it.size())]);
        self.team.run_blocking(async |call| {
            coll::allgather(&call.own_side(), Some(&Buffer::of(&mut own)), &Blocks::of(&mut ours)).await;
            if call.is_inter() {
                coll::trade(call, &Buffer::of(&mut ours), &Buffer::of(&mut theirs)).await;
            }
        })?;
        if color == MPI_UNDEFINED {
            return Ok(None);
        }
        let pick = |group: &Group, choices: &[[i32; 2]]| {
            let mut ranks: Vec<_> = (0..group.size()).filter(|&rank| choices[rank][0] == color).collect();
            ranks.sort_by_key(|&rank| choices[rank][1]);
            Group::new(ranks.into_iter().map(|rank| group.proc(rank)))
        };
        let remote = self.team.remote().map(|remote| pick(&remote, &theirs));
        let has_both_sides = remote.as_ref().is_none_or(|remote| remote.size() > 0);
        Ok(has_both_sides.then(|| self.child(pick(&self.team.group, &ours), remote, context)))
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

    /// `MPI_Intercomm_create`. At the leader, `swap` sends a buffer to the other leader and receives one.
    pub fn join_other_side(&self, leader: usize, swap: impl Fn(Buffer, Buffer) -> Result<()>) -> Result<Obj<Self>> {
        let root = if leader == self.rank() { Root::Me } else { Root::Peer(leader) };
        let share = |ours: Buffer, theirs: Buffer| {
            if root == Root::Me {
                swap(ours, theirs.clone())?;
            }
            self.team.run_blocking(async |call| coll::bcast(call, &theirs, root).await)
        };
        let (mut ours, mut theirs) = ([self.contexts.take(&self.team)?.0, self.size() as u64], [0_u64; 2]);
        share(Buffer::of(&mut ours), Buffer::of(&mut theirs))?;
        let mut members: Vec<_> = self.team.group.procs().collect();
        let mut remote = vec![Proc(0); theirs[1] as usize];
        share(Buffer::of(&mut members), Buffer::of(&mut remote))?;
        let disjoint = !remote.iter().any(|&proc| self.team.group.contains(proc));
        ensure!(disjoint, MPI_ERR_COMM, "the two groups of an intercommunicator must have no process in common");
        Ok(self.child(self.team.group.clone(), Some(Group::new(remote)), Context(ours[0].min(theirs[0]))))
    }

    /// A `swap` for [`Self::join_other_side`], over this communicator.
    pub fn swap_with_leader(&self, rank: usize, tag: i32, ours: Buffer, theirs: Buffer) -> Result<()> {
        let receive = Request::receive(self.team.pattern(Channel::CreateIntercomm, rank as i32, tag), theirs, None);
        let sent = Request::send(self.team.outgoing(Channel::CreateIntercomm, rank, tag), ours).wait().1;
        receive.wait().1.and(sent)
    }

    pub fn merge(&self, high: bool) -> Result<Obj<Self>> {
        let (local, remote) = (&self.team.group, self.remote_group()?);
        let context = self.contexts.take(&self.team)?;
        let (mut ours, mut theirs) = ([u8::from(high)], [0_u8]);
        self.team
            .run_blocking(async |call| coll::trade(call, &Buffer::of(&mut ours), &Buffer::of(&mut theirs)).await)?;
        let ours_first = (ours, local.proc(0)) < (theirs, remote.proc(0));
        let (first, second) = if ours_first { (local, &remote) } else { (&remote, local) };
        Ok(self.child(Group::new(first.procs().chain(second.procs())), None, context))
    }
}
