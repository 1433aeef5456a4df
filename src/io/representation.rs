//! Data representations: what size each named type has in a file, and how values get there and back.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Data, relayout};
use crate::buffer::Buffer;
use crate::consts::MPI_MAX_DATAREP_STRING;
use crate::datatype::{Basic, Datatype, Typemap};
use crate::error::Result;
use crate::external32;
use crate::section::Section;
use crate::sys::lock::Guarded;

#[derive(Clone)]
pub enum Representation {
    Native,
    /// The same bytes as `Native`.
    Internal,
    External32,
    User(Rc<UserRepresentation>),
}

/// Converts the first so many named items of the data, to or from the file's bytes at an address.
/// It gets the size in the file of any number of leading items, for when it has to work in pieces.
pub type Conversion = Box<dyn Fn(&Data, usize, *mut u8, &dyn Fn(usize) -> Result<usize>) -> Result<()>>;

pub struct UserRepresentation {
    name: Vec<u8>,
    /// With no function, the bytes pass unchanged.
    read: Option<Conversion>,
    write: Option<Conversion>,
    /// It takes a named datatype's handle.
    extent: Box<dyn Fn(usize) -> Result<usize>>,
    known_extents: RefCell<FxHashMap<usize, usize>>,
}

static REGISTERED: Guarded<RefCell<Vec<Representation>>> = Guarded::new(RefCell::new(Vec::new()));

impl UserRepresentation {
    pub fn register(
        name: Vec<u8>,
        read: Option<Conversion>,
        write: Option<Conversion>,
        extent: impl Fn(usize) -> Result<usize> + 'static,
    ) -> Result<()> {
        let (shown, room) = (name.escape_ascii(), MPI_MAX_DATAREP_STRING as usize);
        ensure!(
            (1..room).contains(&name.len()),
            MPI_ERR_ARG,
            "datarep = \"{shown}\": it needs 1 to {} bytes",
            room - 1
        );
        ensure!(Representation::named(&name).is_err(), MPI_ERR_DUP_DATAREP, "datarep = \"{shown}\": the name is taken");
        let user = Self { name, read, write, extent: Box::new(extent), known_extents: RefCell::default() };
        REGISTERED.borrow_mut().push(Representation::User(Rc::new(user)));
        Ok(())
    }

    fn size_of(&self, basic: &Basic) -> Result<usize> {
        let handle = basic.place.address();
        let known = self.known_extents.borrow().get(&handle).copied();
        let size = known.map_or_else(|| (self.extent)(handle), Ok)?;
        self.known_extents.borrow_mut().insert(handle, size);
        Ok(size)
    }
}

impl Representation {
    /// Open MPI takes the standard's names in capitals too.
    pub fn named(name: &[u8]) -> Result<Self> {
        let standard = [Self::Native, Self::Internal, Self::External32];
        let found = standard.into_iter().find(|known| known.name().eq_ignore_ascii_case(name));
        let found = found.or_else(|| REGISTERED.borrow().iter().find(|known| known.name() == name).cloned());
        found.ok_or_else(|| error!(MPI_ERR_UNSUPPORTED_DATAREP, "datarep = \"{}\": it is unknown", name.escape_ascii()))
    }

    pub fn name(&self) -> &[u8] {
        match self {
            Self::Native => b"native",
            Self::Internal => b"internal",
            Self::External32 => external32::NAME,
            Self::User(user) => &user.name,
        }
    }

    pub(super) fn converts(&self) -> bool {
        matches!(self, Self::External32 | Self::User(_))
    }

    fn size_of(&self, basic: &Basic) -> Result<usize> {
        match self {
            Self::Native | Self::Internal => Ok(basic.size()),
            Self::External32 => Ok(external32::size_of(basic)),
            Self::User(user) => user.size_of(basic),
        }
    }

    /// The size in the file of whole elements whose packed size is `bytes`.
    pub(super) fn size(&self, datatype: &Datatype, bytes: usize) -> Result<usize> {
        if self.converts() { datatype.map.signature.total(bytes, &|basic| self.size_of(basic)) } else { Ok(bytes) }
    }

    /// A datatype as it lies in the file.
    pub fn lay_out(&self, datatype: &Datatype) -> Result<Typemap> {
        if self.converts() { relayout::rebuild(datatype, self) } else { Ok(datatype.map.clone()) }
    }

    /// The packed size of the named items that lie wholly within the first `bytes` in the file.
    pub(super) fn native_size(&self, data: &Data, bytes: usize) -> Result<usize> {
        prefix(data, bytes, |basic| self.size_of(basic), |basic| Ok(basic.size()))
    }

    /// Here and below, the representation [converts](Self::converts).
    pub(super) fn encode(&self, data: &Data, staged: &Buffer) -> Result<()> {
        let Self::User(user) = self else {
            return external32::encode(&data.datatype.map.signature, &data.buffer, staged);
        };
        match &user.write {
            Some(write) => self.convert(write, data, data.buffer.len(), staged),
            None => require_same_size(data, staged).map(|()| staged.copy_from(&data.buffer)),
        }
    }

    /// Fills the first `bytes` packed bytes of the data.
    pub(super) fn decode(&self, staged: &Buffer, data: &Data, bytes: usize) -> Result<()> {
        let Self::User(user) = self else {
            external32::decode(&data.datatype.map.signature, staged, &data.buffer, bytes);
            return Ok(());
        };
        match &user.read {
            Some(read) => self.convert(read, data, bytes, staged),
            None => require_same_size(data, staged).map(|()| data.buffer.copy_from(&staged.slice(0..bytes))),
        }
    }

    fn convert(&self, conversion: &Conversion, data: &Data, bytes: usize, staged: &Buffer) -> Result<()> {
        ensure!(!Section::is_mark(data.address), MPI_ERR_BUFFER, "buf: a conversion function needs a contiguous array");
        let items = prefix(data, bytes, |basic| Ok(basic.size()), |_| Ok(1))?;
        let size_of_items = |items| prefix(data, items, |_| Ok(1), |basic| self.size_of(basic));
        conversion(data, items, staged.contiguous().expect("it is scratch memory"), &size_of_items)
    }
}

fn require_same_size(data: &Data, staged: &Buffer) -> Result<()> {
    let (native, stored) = (data.buffer.len(), staged.len());
    ensure!(native == stored, MPI_ERR_CONVERSION, "no function converts {native} bytes to the file's {stored}");
    Ok(())
}

/// The total `worth` of the leading items whose total `cost` is within `budget`.
fn prefix(
    data: &Data,
    mut budget: usize,
    cost: impl Fn(&Basic) -> Result<usize>,
    worth: impl Fn(&Basic) -> Result<usize>,
) -> Result<usize> {
    let mut total = Ok(0);
    data.datatype.map.signature.stretches(data.buffer.len(), &mut |basic, count| {
        if let (Ok(sum), 1..) = (&total, budget) {
            total = cost(basic).and_then(|each| {
                let taken = count.min(budget / each);
                budget = if taken < count { 0 } else { budget - taken * each };
                Ok(sum + taken * worth(basic)?)
            });
        }
    });
    total
}
