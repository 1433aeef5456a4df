//! What the generator says of each wrapped symbol, and how its arguments are read.
//!
//! Every argument of MPI is an integer or a pointer, so a call is a list of machine words.

use std::ffi::c_int;

use crate::library::{Class, Library};

pub struct Site {
    /// The profiling name, with a final NUL. The public name lacks its first letter.
    pub symbol: &'static str,
    /// An index into `CALLS`.
    pub call: u16,
    pub language: Language,
    pub role: Role,
    /// Where the call leaves a persistent request.
    pub persistent: Option<Parameter>,
}

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Fortran { ierror: Option<usize>, descriptors: bool },
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub at: usize,
    /// An `MPI_Count`, not an `int`.
    pub wide: bool,
    /// C passes it by address.
    pub array: bool,
}

pub enum Role {
    Timed,
    Init,
    SessionEnd,
    Control(Parameter),
    Free(Class, Parameter),
    Start { count: Option<Parameter>, requests: Parameter },
    Moves(&'static Transfer),
}

pub struct Transfer {
    pub route: Route,
    pub block: Block,
    /// A buffer, and what replaces `block` if that is `MPI_IN_PLACE`.
    pub in_place: Option<(Parameter, Block)>,
    pub partitions: Option<Parameter>,
}

pub struct Block {
    pub count: Option<Parameter>,
    pub datatype: Parameter,
}

pub enum Route {
    /// A rank of a communicator or window.
    Peer {
        rank: Parameter,
        class: Class,
        handle: Parameter,
        is_fetched: bool,
    },
    /// A block for each rank of the communicator.
    All(Parameter),
    /// This rank's block in a collective.
    Own {
        root: Option<Parameter>,
        comm: Parameter,
    },
    File,
}

pub struct Arguments<'a> {
    words: &'a [usize],
    language: Language,
    pub library: &'a Library,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// Each parameter and index that is asked for must be one that the call itself reads or has written.
    pub unsafe fn new(words: &'a [usize], language: Language, library: &'a Library) -> Self {
        Self { words, language, library }
    }

    /// `None` if it is passed by value.
    fn element<T: Copy>(&self, parameter: Parameter, index: usize) -> Option<T> {
        let start = self.words[parameter.at] as *const T;
        let by_address = parameter.array || !matches!(self.language, Language::C);
        // SAFETY: by the contract of `new`.
        (by_address && !start.is_null()).then(|| unsafe { start.add(if parameter.array { index } else { 0 }).read() })
    }

    /// `index` counts only for an array.
    pub fn number(&self, parameter: Parameter, index: usize) -> i64 {
        let word = self.words[parameter.at];
        if parameter.wide {
            self.element(parameter, index).unwrap_or(word as i64)
        } else {
            self.element(parameter, index).unwrap_or(word as c_int).into()
        }
    }

    /// As C has it.
    pub fn handle(&self, class: Class, parameter: Parameter, index: usize) -> usize {
        match self.language {
            Language::C => self.element(parameter, index).unwrap_or(self.words[parameter.at]),
            Language::Fortran { .. } => self.element(parameter, index).map_or(0, |it| self.library.handle(class, it)),
        }
    }

    pub fn is_in_place(&self, buffer: Parameter) -> bool {
        match self.language {
            // The same in both ABIs.
            Language::C => self.words[buffer.at] == 1,
            // A descriptor starts with the address.
            Language::Fortran { descriptors: true, .. } => self.element(buffer, 0) == Some(self.library.in_place),
            Language::Fortran { .. } => self.words[buffer.at] == self.library.in_place,
        }
    }
}
