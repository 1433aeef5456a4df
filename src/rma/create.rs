//! Making and freeing windows. Each rank tells all others, on a card, where its memory, desk and tray are.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};

use super::desk::Desk;
use super::epoch::Hold;
use super::exposed::Exposed;
use super::memory::{self, Block, Share, View};
use super::{Facts, Hints, Osc, Target, Win, hints, tray};
use crate::buffer::Buffer;
use crate::coll::{self, Blocks, Team};
use crate::comm::Comm;
use crate::consts::*;
use crate::errhandler::HandlerSlot;
use crate::error::{Error, Result};
use crate::info::Info;
use crate::mca::{Component, Framework, params};
use crate::object::Obj;
use crate::transport::network::{self, Landing};
use crate::{engine, rte};

/// The argument is whether all the window's ranks share memory. Open MPI's other components go by the nearest of ours.
pub static FRAMEWORK: Framework<bool, Osc> = Framework {
    filter: &params::OSC,
    verbose: &params::OSC_VERBOSE,
    components: &[
        Component { names: &["sm"], priority: 100, query: |&local| local, open: |_| Ok(Osc::Sm) },
        Component {
            names: &["rdma", "ucx", "portals4"],
            priority: 50,
            query: |_| true,
            open: |&local| Ok(if local { Osc::Sm } else { Osc::Pt2pt }),
        },
        Component { names: &["pt2pt"], priority: 10, query: |_| true, open: |_| Ok(Osc::Pt2pt) },
    ],
};

/// Where a window's memory comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The program has it, at this address.
    Given(usize),
    Allocated,
    Shared,
    Attached,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Card {
    base: usize,
    size: usize,
    unit: isize,
    memory: Share,
    desk: Share,
    tray: Share,
    landing: Option<Landing>,
    /// The class of the error that keeps this rank from joining, or zero.
    error: i32,
    wants_messages: u16,
    allows_gaps: u16,
}

/// Gives every rank everyone's card. If one could not make its own, the call fails on all.
fn exchange(team: &Team, own: Result<Card>) -> Result<Vec<Card>> {
    let mut sent = [own.as_ref().map_or_else(|error| Card { error: error.code(), ..Card::default() }, |card| *card)];
    let mut cards = vec![Card::default(); team.group.size()];
    let (send, receive) = (Buffer::of(&mut sent), Blocks::of(&mut cards));
    team.run_blocking(async |call| coll::allgather(call, Some(&send), &receive).await)?;
    own?;
    match cards.iter().position(|card| card.error != 0) {
        Some(rank) => Err(Error::new(cards[rank].error, format_args!("rank {rank} could not make its part"))),
        None => Ok(cards),
    }
}

/// One rank's part, while the window is being made.
struct Draft<'a> {
    team: &'a Team,
    source: Source,
    info: Option<&'a Info>,
    /// The first is the desk.
    blocks: Vec<Block>,
    registration: Option<Box<dyn Any>>,
}

impl Draft<'_> {
    fn keep(&mut self, block: Block) -> (usize, Share) {
        let place = (block.start() as usize, block.share());
        self.blocks.push(block);
        place
    }

    fn card(&mut self, size: isize, unit: isize, allows_gaps: bool) -> Result<Card> {
        ensure!(size >= 0, MPI_ERR_SIZE, "size = {size}: it must not be negative");
        ensure!(unit > 0, MPI_ERR_DISP, "disp_unit = {unit}: it must be positive");
        let (size, local) = (size as usize, self.team.shares_memory());
        // A program that asks for shared memory gets it, whichever transports it has chosen.
        let is_near = |proc| rte::job().placement.seat_of(proc).is_some();
        ensure!(
            self.source != Source::Shared || self.team.group.procs().all(is_near),
            MPI_ERR_RMA_SHARED,
            "comm: its ranks do not share memory"
        );
        let desk = self.keep(Block::holding::<Desk>(0)?).1;
        let (base, memory) = match self.source {
            Source::Given(base) => (base, memory::share_of(base, size)),
            Source::Allocated => self.keep(Block::new(size, hints::alignment(self.info)?)?),
            Source::Shared | Source::Attached => Default::default(),
        };
        let mut shares = FRAMEWORK.select_best(&local)? == Osc::Sm && desk.region != 0;
        let mut tray = Share::default();
        let is_private = self.source != Source::Shared && size > 0 && memory.region == 0;
        if shares && self.team.group.size() > 1 && (is_private || self.source == Source::Attached) {
            tray = self.keep(tray::allocate()?).1;
            shares = tray.region != 0;
        }
        let (wants_messages, allows_gaps) = ((!shares).into(), allows_gaps.into());
        let mut networks = network::all().filter(|_| !local && size > 0 && self.source != Source::Shared);
        // SAFETY: the memory outlasts the window.
        let (landing, registration) = networks.find_map(|it| unsafe { it.expose(base as *mut u8, size) }).unzip();
        self.registration = registration;
        Ok(Card { base, size, unit, memory, desk, tray, landing, error: 0, wants_messages, allows_gaps })
    }

    /// Rank 0 allocates for all. The parts follow one another, or each starts a page if all allow gaps.
    fn share_memory(&mut self, cards: Vec<Card>) -> Result<(Vec<Card>, Option<View>)> {
        let (rank, align) = (self.team.rank, hints::alignment(self.info));
        let gaps = cards.iter().all(|card| card.allows_gaps != 0);
        let page = rustix::param::page_size();
        let room = |card: &Card| if gaps { card.size.next_multiple_of(page) } else { card.size };
        let whole = align.and_then(|align| {
            if rank > 0 {
                return Ok(Card::default());
            }
            let total = cards.iter().map(room).fold(0, usize::saturating_add);
            let memory = self.keep(Block::new(total, if gaps { align.max(page) } else { align })?).1;
            ensure!(memory.region != 0, MPI_ERR_NO_MEM, "there are not {total} bytes of shared memory");
            Ok(Card { memory, ..Card::default() })
        });
        let first = exchange(self.team, whole)?[0].memory;
        let is_nowhere = gaps && cards[rank].size == 0;
        let memory = if is_nowhere { Share::default() } else { first.shifted(cards[..rank].iter().map(room).sum()) };
        let view = memory.view();
        let own = Card { memory, base: view.as_ref().map_or(0, |view| view.start() as usize), ..cards[rank] };
        Ok((exchange(self.team, Ok(own))?, view))
    }

    fn target(&self, rank: usize, card: &Card, component: Osc) -> Target {
        let (is_own, shares) = (rank == self.team.rank, component == Osc::Sm);
        let view = |share: Share| shares.then(|| share.view()).flatten();
        let memory = match self.source {
            Source::Attached => None,
            Source::Shared => card.memory.view(),
            _ if is_own => Some(View::local(card.base as *mut u8)),
            _ => view(card.memory),
        };
        Target {
            direct: memory.as_ref().filter(|_| is_own || shares).map(View::start),
            size: card.size,
            unit: card.unit,
            hold: Cell::new(Hold::None),
            base: card.base,
            landing: card.landing,
            memory,
            desk: if is_own { Some(View::local(self.blocks[0].start())) } else { view(card.desk) },
            tray: view(card.tray),
            link: OnceCell::new(),
        }
    }
}

impl Win {
    /// A blocking collective call.
    pub fn create(comm: &Comm, source: Source, size: isize, unit: isize, info: Option<&Info>) -> Result<Obj<Self>> {
        comm.require_intra()?;
        let (team, hints) = (comm.private_team()?, Hints::new(info));
        let mut draft = Draft { team: &team, source, info, blocks: Vec::new(), registration: None };
        let cards = exchange(&team, draft.card(size, unit, hints.allows_gaps()))?;
        // The view keeps the memory at the address that our card gives.
        let (cards, _view) = if source == Source::Shared { draft.share_memory(cards)? } else { (cards, None) };
        let component = if cards.iter().any(|card| card.wants_messages != 0) { Osc::Pt2pt } else { Osc::Sm };
        let targets: Box<[_]> =
            cards.iter().enumerate().map(|(rank, card)| draft.target(rank, card, component)).collect();

        let flavor = match source {
            Source::Given(_) => MPI_WIN_FLAVOR_CREATE,
            Source::Allocated => MPI_WIN_FLAVOR_ALLOCATE,
            Source::Shared => MPI_WIN_FLAVOR_SHARED,
            Source::Attached => MPI_WIN_FLAVOR_DYNAMIC,
        };
        let (base, unit) = (cards[team.rank].base, unit.try_into().unwrap_or(MPI_UNDEFINED));
        let any_tray = targets.iter().any(|target| target.tray.is_some());
        let (name, epochs, unsettled, unsent, unfenced, closing) = Default::default();
        let win = Obj::new(Self {
            blocks: RefCell::new(draft.blocks),
            registration: RefCell::new(draft.registration),
            handler: HandlerSlot::fatal(),
            facts: Facts { base, size, unit, flavor, model: MPI_WIN_UNIFIED },
            exposed: if source == Source::Attached { Exposed::default() } else { Exposed::fixed(base, size as usize) },
            has_service: targets.len() > 1 && (component == Osc::Pt2pt || any_tray),
            team,
            hints,
            component,
            targets,
            name,
            epochs,
            unsettled,
            unsent,
            unfenced,
            closing,
        });
        win.start_service();
        Ok(win)
    }

    /// A blocking collective call, after which no rank touches the window.
    pub fn close(&self) -> Result<()> {
        let completed = self.quiesce();
        self.closing.set(true);
        engine::poll(|| true);
        self.registration.take();
        self.blocks.take();
        completed
    }

    /// `MPI_Win_shared_query`: the size, unit and our address of a rank's memory, or of the first that has any.
    pub fn shared_part(&self, rank: Option<usize>) -> Result<(usize, isize, usize)> {
        ensure!(!self.is_dynamic(), MPI_ERR_RMA_FLAVOR, "win: a dynamic window has no memory to share");
        let first = || self.targets.iter().position(|target| target.size > 0);
        let target = &self.targets[rank.or_else(first).unwrap_or(0)];
        Ok(target.memory.as_ref().map_or((0, target.unit, 0), |view| (target.size, target.unit, view.start() as usize)))
    }
}
