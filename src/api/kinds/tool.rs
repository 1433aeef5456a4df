//! The types of the tool information interface.
#![expect(non_camel_case_types, reason = "cbindgen prints these names")]

use std::ffi::c_int;

use super::callbacks::functions;
use super::{Handle, MPI_Count};
use crate::tool::{Control, catalog, events, performance};

pub type MPI_T_enum = Handle<catalog::Enumeration>;
pub type MPI_T_cvar_handle = Handle<Control>;
pub type MPI_T_pvar_handle = Handle<performance::Reading>;
pub type MPI_T_pvar_session = Handle<performance::Session>;
pub type MPI_T_event_registration = Handle<events::Registration>;
pub type MPI_T_event_instance = Handle<events::Occurrence>;
pub type MPI_T_cb_safety = c_int;
pub type MPI_T_source_order = c_int;

functions! {
    MPI_T_event_cb_function = unsafe extern "C" fn(usize, usize, c_int, usize);
    MPI_T_event_free_cb_function = unsafe extern "C" fn(usize, c_int, usize);
    MPI_T_event_dropped_cb_function = unsafe extern "C" fn(MPI_Count, usize, c_int, c_int, usize);
}
