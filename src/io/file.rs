//! An open file, and the calls that manage it. A collective one fails on every rank if it fails on any.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::AtomicU64;

use rustix::fs::OFlags;

use super::Representation;
use super::aggregate::Prospect;
use super::disk::{Direction, Disk, failure};
use super::hints::{self, Tuning};
use super::members::Members;
use super::shared_pointer::SharedPointer;
use super::view::View;
use crate::coll::Team;
use crate::comm::Comm;
use crate::consts::*;
use crate::datatype::Datatype;
use crate::engine::{self, Request};
use crate::errhandler::HandlerSlot;
use crate::error::Result;
use crate::group::Group;
use crate::info::{Info, MEMORY_KINDS};
use crate::instance;
use crate::object::{Obj, class};
use crate::rte;
use crate::sys::lock::{self, Guarded};

pub struct File {
    pub handler: HandlerSlot,
    pub amode: i32,
    pub(super) path: PathBuf,
    /// What to delete on closing, wherever the program has moved to by then.
    doomed: Option<PathBuf>,
    pub(super) members: Members,
    pub(super) disk: Disk,
    view: RefCell<Rc<View>>,
    /// Of all the ranks' views.
    pub(super) prospect: Cell<Prospect>,
    pub(super) tuning: Cell<Tuning>,
    /// The program's promise about its memory, if it made one on opening the file.
    assertions: Info,
    pub(super) atomic: Cell<bool>,
    /// Without locks, an NFS client reads from a stale cache, and writes whole pages over other hosts' bytes.
    pub(super) always_locks: bool,
    pub(super) pointer: Cell<usize>,
    pub(super) shared_pointer: SharedPointer,
    /// How many nonblocking accesses are under way.
    pub(super) pending: Cell<usize>,
    /// It grows whenever all ranks prove to be in MPI during a nonblocking access. The worker reads it.
    pub(super) meetings: AtomicU64,
    /// The split collective access that has begun.
    pub(super) split: Cell<Option<(Direction, Obj<Request>)>>,
}

class!(File, "file", MPI_File, MPI_FILE_NULL, MPI_ERR_FILE, handler);

/// The handler of `MPI_FILE_NULL`, which new files inherit.
pub fn default_handler() -> &'static HandlerSlot {
    static SLOT: Guarded<OnceCell<HandlerSlot>> = Guarded::new(OnceCell::new());
    SLOT.get_or_init(|| {
        instance::install_predefined();
        HandlerSlot::new::<File>(MPI_ERRORS_RETURN.get().expect("it is installed")).expect("it suits any object")
    })
}

/// Programs written for ROMIO may name the file system first.
fn path_of(name: &[u8]) -> &Path {
    let bare = ["ufs:", "nfs:", "lustre:", "gpfs:"].iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes()));
    Path::new(OsStr::from_bytes(bare.unwrap_or(name)))
}

fn unlink(path: &Path) -> Result<()> {
    lock::unlocked(|| rustix::fs::unlink(path)).map_err(|errno| failure("delete", path, errno))
}

pub fn delete(name: &[u8]) -> Result<()> {
    unlink(path_of(name))
}

/// The flags for the first rank, which creates the file, and for the others.
fn flags_for(amode: i32) -> Result<(OFlags, OFlags)> {
    let has = |mode| amode & mode != 0;
    let refuse = |why| Err(error!(MPI_ERR_AMODE, "amode = {amode}: {why}"));
    let access = match amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR) {
        _ if !(0..2 * MPI_MODE_SEQUENTIAL.max(MPI_MODE_WRONLY)).contains(&amode) => {
            return refuse("it has a bit that is no mode");
        }
        MPI_MODE_RDONLY if has(MPI_MODE_CREATE | MPI_MODE_EXCL) => return refuse("a read-only file is not created"),
        MPI_MODE_RDWR if has(MPI_MODE_SEQUENTIAL) => return refuse("a sequential file is either read or written"),
        MPI_MODE_RDONLY => OFlags::RDONLY,
        MPI_MODE_WRONLY => OFlags::WRONLY,
        MPI_MODE_RDWR => OFlags::RDWR,
        _ => return refuse("it needs one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR"),
    };
    let mut first = access;
    first.set(OFlags::CREATE, has(MPI_MODE_CREATE));
    first.set(OFlags::EXCL, has(MPI_MODE_CREATE) && has(MPI_MODE_EXCL));
    Ok((first, access))
}

impl File {
    pub fn team(&self) -> &Team {
        &self.members.team
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn open(comm: &Comm, name: &[u8], amode: i32, info: Option<&Info>) -> Result<Obj<Self>> {
        comm.require_intra()?;
        let (members, path, permissions) =
            (Members::new(comm.private_team()?), path_of(name), hints::permissions(info));
        let failed = |errno| failure("open", path, errno);
        let open = |flags| lock::unlocked(|| Disk::open(path, flags, permissions)).map_err(failed);
        let (disk, shared_pointer, start, tuning, always_locks) = members.together(async |turn| {
            turn.require_same("amode", amode.into()).await?;
            let (first_flags, flags) = flags_for(amode)?;
            let mut created = None;
            let start = turn.delegate(|| {
                let disk = created.insert(open(first_flags)?);
                if amode & MPI_MODE_APPEND == 0 { Ok(0) } else { disk.size().map_err(failed) }
            });
            let start = start.await?;
            let disk = created.map_or_else(|| open(flags), Ok);
            let tuning = Tuning::new(comm.size()).with(info, comm.size());
            let tuning = turn.agree(disk.as_ref().map(|_| tuning).map_err(Clone::clone)).await?[0];
            let (disk, is_near) = (disk?, |proc| rte::job().placement.seat_of(proc).is_some());
            let is_shared = amode & MPI_MODE_RDONLY == 0 && !comm.team.group.procs().all(is_near);
            let always_locks =
                turn.share(name.starts_with(b"nfs:") || is_shared && disk.is_on_nfs()).await?.contains(&true);
            Ok((disk, SharedPointer::create(turn, start).await?, start, tuning, always_locks))
        })?;
        let doomed = amode & MPI_MODE_DELETE_ON_CLOSE != 0;
        let assertions = Info::default();
        info.inspect(|info| assertions.accept_memory_assertion(info));
        Ok(Obj::new(Self {
            handler: default_handler().clone(),
            amode,
            path: path.into(),
            doomed: doomed.then(|| std::path::absolute(path).unwrap_or_else(|_| path.into())),
            members,
            disk,
            view: RefCell::new(Rc::new(View::of_bytes()?)),
            prospect: Cell::default(),
            tuning: Cell::new(tuning),
            assertions,
            atomic: Cell::new(false),
            always_locks,
            pointer: Cell::new(start),
            shared_pointer,
            pending: Cell::new(0),
            meetings: AtomicU64::new(0),
            split: Cell::new(None),
        }))
    }

    /// The file is closed even if this fails.
    pub fn close(&self) -> Result<()> {
        self.finish_accesses();
        let unfinished = self.split.take().map_or(Ok(()), |(_, request)| request.wait().1);
        let flushed = if self.doomed.is_some() { Ok(()) } else { self.system("flush", Disk::flush) };
        let outcome = unfinished.and(flushed).and(self.system("close", Disk::close));
        self.members.together(async |turn| {
            let closed = turn.agree(outcome).await;
            self.shared_pointer.discard();
            let Some(path) = &self.doomed else { return closed.map(drop) };
            closed.and(turn.delegate(|| unlink(path)).await)
        })
    }

    /// The program may have freed their requests.
    fn finish_accesses(&self) {
        engine::block_on(engine::until(|| self.pending.get() == 0));
    }

    fn system<T>(&self, action: &str, call: impl FnOnce(&Disk) -> rustix::io::Result<T>) -> Result<T> {
        lock::unlocked(|| call(&self.disk)).map_err(|errno| failure(action, &self.path, errno))
    }

    pub(super) fn has_mode(&self, mode: i32) -> bool {
        self.amode & mode != 0
    }

    pub(super) fn require_permission(&self, direction: Direction) -> Result<()> {
        let path = &self.path;
        match direction {
            Direction::Read => {
                ensure!(!self.has_mode(MPI_MODE_WRONLY), MPI_ERR_ACCESS, "{path:?} is open only to write")
            }
            Direction::Write => {
                ensure!(!self.has_mode(MPI_MODE_RDONLY), MPI_ERR_READ_ONLY, "{path:?} is open only to read");
            }
        }
        Ok(())
    }

    pub(super) fn require_random_access(&self) -> Result<()> {
        let sequential = self.has_mode(MPI_MODE_SEQUENTIAL);
        ensure!(!sequential, MPI_ERR_UNSUPPORTED_OPERATION, "{:?} was opened with MPI_MODE_SEQUENTIAL", self.path);
        Ok(())
    }

    pub fn group(&self) -> Obj<Group> {
        self.members.team.group.clone()
    }

    pub fn size(&self) -> Result<usize> {
        self.system("measure", Disk::size)
    }

    pub fn set_size(&self, size: i64) -> Result<()> {
        self.change_size("resize", size, Disk::resize)
    }

    pub fn preallocate(&self, size: i64) -> Result<()> {
        self.change_size("preallocate", size, Disk::preallocate)
    }

    fn change_size(&self, action: &str, size: i64, call: fn(&Disk, usize) -> rustix::io::Result<()>) -> Result<()> {
        self.require_permission(Direction::Write)?;
        self.require_random_access()?;
        self.members.together(async |turn| {
            turn.require_same("size", size).await?;
            ensure!(size >= 0, MPI_ERR_ARG, "size = {size}: it must not be negative");
            turn.delegate(|| self.system(action, |disk| call(disk, size as usize))).await
        })
    }

    pub fn sync(&self) -> Result<()> {
        self.finish_accesses();
        let flushed = self.system("flush", Disk::flush);
        self.members.together(async |turn| turn.agree(flushed).await)?;
        lock::unlocked(|| self.disk.refresh());
        Ok(())
    }

    pub fn is_atomic(&self) -> bool {
        self.atomic.get()
    }

    pub fn set_atomic(&self, atomic: bool) -> Result<()> {
        self.members.together(async |turn| turn.require_same("flag", atomic.into()).await)?;
        self.atomic.set(atomic);
        Ok(())
    }

    fn tuned(&self, info: Option<&Info>) -> Tuning {
        self.tuning.get().with(info, self.members.team.group.size())
    }

    pub fn set_hints(&self, info: Option<&Info>) -> Result<()> {
        self.tuning.set(self.members.together(async |turn| turn.share(self.tuned(info)).await)?[0]);
        Ok(())
    }

    pub fn hints(&self) -> Info {
        let (info, name) = (self.tuning.get().report(), self.path.as_os_str().as_bytes());
        if name.len() < MPI_MAX_INFO_VAL as usize {
            info.set("filename", name);
        }
        info.set(MEMORY_KINDS.0, MEMORY_KINDS.1);
        info.merge(&self.assertions);
        info
    }

    pub fn view(&self) -> Rc<View> {
        self.view.borrow().clone()
    }

    pub fn set_view(
        &self,
        disp: i64,
        etype: Obj<Datatype>,
        filetype: Obj<Datatype>,
        datarep: &[u8],
        info: Option<&Info>,
    ) -> Result<()> {
        let sequential = self.has_mode(MPI_MODE_SEQUENTIAL);
        let make = || {
            let disp = match disp {
                0.. => disp,
                _ if disp != MPI_DISPLACEMENT_CURRENT.into() => {
                    return Err(error!(MPI_ERR_ARG, "disp = {disp}: it must not be negative"));
                }
                _ if sequential => self.byte_offset(self.shared_position())?,
                _ => return Err(error!(MPI_ERR_ARG, "disp = MPI_DISPLACEMENT_CURRENT: it needs MPI_MODE_SEQUENTIAL")),
            };
            View::new(disp as usize, etype, filetype, Representation::named(datarep)?, !self.has_mode(MPI_MODE_RDONLY))
        };
        self.members.together(async |turn| {
            if sequential {
                // The shared pointer is final only when all are here.
                turn.barrier().await?;
            }
            let view = make();
            let ours = view.as_ref().map(|view| (Prospect::of(view), self.tuned(info)));
            let all = turn.agree(ours.map_err(Clone::clone)).await?;
            self.view.replace(Rc::new(view?));
            self.prospect.set(all.iter().fold(Prospect::default(), |sum, &(prospect, _)| sum.or(prospect)));
            self.tuning.set(all[0].1);
            self.pointer.set(0);
            if turn.is_first() {
                self.shared_pointer.set(0);
            }
            turn.barrier().await
        })
    }
}
