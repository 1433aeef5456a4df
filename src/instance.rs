//! Starting and ending. The runtime is counted: `MPI_Init` is one user of it, and it can start again.

use std::cell::Cell;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::comm::{self, Comm, dynamic, farewell};
use crate::consts::{MPI_COMM_SELF, MPI_COMM_WORLD, MPI_INFO_ENV};
use crate::error::Result;
use crate::info::Info;
use crate::rte::{self, Job};
use crate::session::Instance;
use crate::sys::lock::{self, Guarded};
use crate::{attr, bsend, consts, datatype, engine, errhandler, group, mca, op, stall};

static INSTALLED: Guarded<Cell<bool>> = Guarded::new(Cell::new(false));
static USERS: Guarded<Cell<usize>> = Guarded::new(Cell::new(0));

/// Makes the predefined objects that need no job, if that has not been done.
pub fn install_predefined() {
    if !INSTALLED.replace(true) {
        datatype::install_predefined();
        op::install_predefined();
        group::install_predefined();
        errhandler::install_predefined();
        engine::install_predefined();
        MPI_INFO_ENV.place().install(Info::environment(Vec::new()));
    }
}

/// Counts one more user of the runtime.
pub fn retain() -> Result<&'static Job> {
    install_predefined();
    if USERS.get() == 0 {
        std::panic::set_hook(Box::new(|panic| rte::abort(1, format_args!("internal error: {panic}"))));
        mca::params::check()?;
        let job = rte::join()?;
        mca::params::freeze();
        engine::open(job)?;
        if job.is_watched() {
            engine::set_attendant(stall::attend);
        }
        job.set_active(true);
    }
    USERS.update(|users| users + 1);
    Ok(rte::job())
}

/// The last user waits until no peer needs this process, which may then exit.
pub fn release() {
    if USERS.get() == 1 {
        farewell::wait_for_all();
        engine::leave();
    }
    USERS.update(|users| users - 1);
    if USERS.get() == 0 {
        rte::job().set_active(false);
    }
}

pub fn is_running() -> bool {
    USERS.get() > 0
}

pub fn require_running() -> Result<()> {
    if is_running() { Ok(()) } else { require_world() }
}

pub const THREAD_LEVELS: [(i32, &str); 4] = [
    (consts::MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"),
    (consts::MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"),
    (consts::MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"),
    (consts::MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"),
];

const BEFORE: u8 = 0;
const RUNNING: u8 = 1;
const AFTER: u8 = 2;

/// How far the world model has come. Any thread may read it, without the lock.
static WORLD: AtomicU8 = AtomicU8::new(BEFORE);
/// The thread that called `MPI_Init`, and the level that it was given.
static MAIN_THREAD: Guarded<Cell<(usize, i32)>> = Guarded::new(Cell::new((0, 0)));

pub fn was_initialized() -> bool {
    WORLD.load(Acquire) != BEFORE
}

pub fn was_finalized() -> bool {
    WORLD.load(Acquire) == AFTER
}

pub fn require_world() -> Result<()> {
    ensure!(was_initialized(), MPI_ERR_OTHER, "MPI_Init has not been called");
    ensure!(!was_finalized(), MPI_ERR_OTHER, "MPI_Finalize has been called");
    Ok(())
}

pub fn thread_level() -> i32 {
    MAIN_THREAD.get().1
}

pub fn is_main_thread() -> bool {
    MAIN_THREAD.get().0 == lock::thread_id()
}

/// The library is safe at every thread level, so `level` is only remembered.
pub fn init_world(level: i32) -> Result<()> {
    let Some((_, name)) = THREAD_LEVELS.into_iter().find(|&(known, _)| known == level) else {
        return Err(error!(MPI_ERR_ARG, "required = {level}: it is no thread level"));
    };
    ensure!(!was_initialized(), MPI_ERR_OTHER, "MPI_Init may be called only once");
    comm::install_world(retain()?);
    MAIN_THREAD.set((lock::thread_id(), level));
    MPI_INFO_ENV.get::<Info>().expect("it is installed").set("thread_level", name);
    WORLD.store(RUNNING, Release);
    dynamic::meet_parents(&MPI_COMM_WORLD.get::<Comm>().expect("it is installed"))
}

pub fn finalize_world() -> Result<()> {
    require_world()?;
    let [own, world] = [&MPI_COMM_SELF, &MPI_COMM_WORLD].map(|comm| comm.get::<Comm>().expect("MPI_Init made it"));
    attr::delete_all(&own).and_then(|()| attr::delete_all(&world))?;
    for slot in [&own.buffer, &world.buffer, &*bsend::PROCESS_BUFFER] {
        slot.detach();
    }
    Instance::of(&world.team.group).ties.start_farewells();
    engine::block_on(farewell::settle(&world.team))?;
    for place in [MPI_COMM_SELF.place(), MPI_COMM_WORLD.place()] {
        place.retire();
    }
    WORLD.store(AFTER, Release);
    release();
    Ok(())
}
