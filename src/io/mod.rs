//! Files.
//!
//! A [`view`] turns a file into a stream of bytes, and every file pointer is a position in that stream.
//! An [`Access`] takes its place in the stream, converts its data to the view's [`Representation`], and
//! moves it in one of two ways: [`direct`], alone, or by [`aggregate`], with the other ranks;
//! [`collective`] chooses. [`disk`] makes the system calls, on the thread that [`worker`] gives.
//!
//! No byte is ever written that the program did not give, so writers need no locks outside atomic mode.

mod access;
mod aggregate;
mod collective;
mod direct;
mod disk;
mod file;
mod hints;
mod members;
mod pointers;
mod relayout;
mod representation;
mod shared_pointer;
mod view;
mod window;
mod worker;

pub use access::{Access, Data};
pub use disk::Direction;
pub use file::{File, default_handler, delete};
pub use pointers::Position;
pub use representation::{Conversion, Representation, UserRepresentation};
