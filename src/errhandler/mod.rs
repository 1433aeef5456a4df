//! Error handlers.

pub mod codes;

use std::cell::RefCell;

use crate::consts::{MPI_ERRORS_ABORT, MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN};
use crate::error::{Error, Result};
use crate::mca::event;
use crate::object::{Class, Obj, Object, class};
use crate::rte;

pub enum Errhandler {
    /// Also `MPI_ERRORS_ABORT`: no rank outlives the failure of another.
    Fatal,
    Return,
    /// For objects of one class. It takes the handle and the code.
    User(&'static Class, Box<dyn Fn(usize, i32)>),
}

class!(Errhandler, "error handler", MPI_Errhandler, MPI_ERRHANDLER_NULL, MPI_ERR_ERRHANDLER);

pub fn install_predefined() {
    MPI_ERRORS_ARE_FATAL.place().install(Errhandler::Fatal);
    MPI_ERRORS_ABORT.place().install(Errhandler::Fatal);
    MPI_ERRORS_RETURN.place().install(Errhandler::Return);
}

impl Errhandler {
    /// Handles the failure of `call` on the object `handle`.
    pub fn invoke(&self, call: &str, handle: usize, error: &Error) {
        event::ERROR_RAISED.raise(&[error.code()]);
        match self {
            Self::Fatal => {
                let (code, class) = (error.code(), codes::describe(error.code()));
                // An exit status has eight bits, and must not read as success.
                let status = if code & 0xff == 0 { 1 } else { code };
                rte::abort(
                    status,
                    format_args!("{call}: {error} ({})", String::from_utf8_lossy(&class.unwrap_or_default())),
                )
            }
            Self::Return => {}
            Self::User(_, function) => function(handle, error.code()),
        }
    }
}

/// The handler of one object.
#[derive(Clone)]
pub struct HandlerSlot(RefCell<Obj<Errhandler>>);

impl HandlerSlot {
    pub fn fatal() -> Self {
        Self(RefCell::new(MPI_ERRORS_ARE_FATAL.get().expect("it is installed before any object with a handler")))
    }

    /// `T` is the type of the object.
    pub fn new<T: Object>(handler: Obj<Errhandler>) -> Result<Self> {
        let slot = Self(RefCell::new(handler.clone()));
        slot.set::<T>(handler).map(|()| slot)
    }

    pub fn get(&self) -> Obj<Errhandler> {
        self.0.borrow().clone()
    }

    /// `T` is the type of the object.
    pub fn set<T: Object>(&self, handler: Obj<Errhandler>) -> Result<()> {
        if let Errhandler::User(class, _) = *handler {
            let (made_for, given) = (class.noun, T::class().noun);
            ensure!(made_for == given, MPI_ERR_ERRHANDLER, "errhandler: it was made for a {made_for}, not a {given}");
        }
        self.0.replace(handler);
        Ok(())
    }
}
