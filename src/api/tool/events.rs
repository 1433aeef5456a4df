//! Events and their one source. No hint is known, so each info object that these calls return is empty.

use std::rc::Rc;

use super::{index_of, nth, report, store};
use crate::api::datatype_lookup::named;
use crate::api::prelude::*;
use crate::mca::event;
use crate::tool::catalog::Enumeration;
use crate::tool::events::{self, Notify, OCCURRENCES, REGISTRATIONS, Registration};

static SOURCES: [(&str, &str); 1] = [("process", "This process, timed by the clock of MPI_Wtime.")];

fn no_hints() -> Obj<Info> {
    Obj::new(Info::default())
}

pub fn t_source_get_num(num_sources: Out<usize>) -> Result<()> {
    num_sources.set(SOURCES.len())
}

pub fn t_source_get_info(
    source_index: i32,
    name: TextOut,
    name_len: InOut<usize>,
    desc: TextOut,
    desc_len: InOut<usize>,
    ordering: Out<MPI_T_source_order>,
    ticks_per_second: Out<MPI_Count>,
    max_ticks: Out<MPI_Count>,
    info: Out<Obj<Info>>,
) -> Result<()> {
    let (title, description) = nth(&SOURCES, source_index)?;
    report(title, &name, &name_len)?;
    report(description, &desc, &desc_len)?;
    // The callbacks of two threads may overtake each other.
    ordering.set_if_wanted(MPI_T_SOURCE_UNORDERED)?;
    ticks_per_second.set_if_wanted(1_000_000_000)?;
    max_ticks.set_if_wanted(MPI_Count::MAX)?;
    info.set_if_wanted(no_hints())
}

pub fn t_source_get_timestamp(source_index: i32, timestamp: Out<MPI_Count>) -> Result<()> {
    nth(&SOURCES, source_index)?;
    timestamp.set(events::timestamp())
}

pub fn t_event_get_num(num_events: Out<usize>) -> Result<()> {
    num_events.set(event::ALL.len())
}

pub fn t_event_get_index(name: Text, event_index: Out<usize>) -> Result<()> {
    event_index.set(index_of(&event::ALL, |event| event.name.as_bytes() == name.0)?)
}

pub fn t_event_get_info(
    event_index: i32,
    name: TextOut,
    name_len: InOut<usize>,
    verbosity: Out<i32>,
    array_of_datatypes: Out<Obj<Datatype>>,
    array_of_displacements: Out<MPI_Aint>,
    num_elements: InOut<usize>,
    enumtype: Out<MPI_T_enum>,
    info: Out<Obj<Info>>,
    desc: TextOut,
    desc_len: InOut<usize>,
    bind: Out<i32>,
) -> Result<()> {
    let event = nth(&event::ALL, event_index)?;
    report(event.name, &name, &name_len)?;
    report(event.description, &desc, &desc_len)?;
    let room = if num_elements.is_null() { 0 } else { num_elements.get()?.min(event.elements.len()) };
    if !array_of_datatypes.is_null() {
        array_of_datatypes.fill((0..room).map(|_| named(&MPI_INT)))?;
    }
    if !array_of_displacements.is_null() {
        array_of_displacements.fill((0..room).map(|element| (element * size_of::<i32>()) as MPI_Aint))?;
    }
    num_elements.set_if_wanted(event.elements.len())?;
    verbosity.set_if_wanted(MPI_T_VERBOSITY_USER_BASIC)?;
    enumtype.set_if_wanted(Handle::new(Enumeration::of_event(event_index as usize)))?;
    info.set_if_wanted(no_hints())?;
    bind.set_if_wanted(MPI_T_BIND_NO_OBJECT)
}

pub fn t_event_handle_alloc(
    event_index: i32,
    _obj_handle: *mut c_void,
    _info: Option<Obj<Info>>,
    event_registration: Out<MPI_T_event_registration>,
) -> Result<()> {
    let event = nth(&event::ALL, event_index)?;
    event_registration.required()?.set(Handle::new(REGISTRATIONS.insert(|handle| Registration::start(event, handle))))
}

pub fn t_event_handle_free(
    event_registration: MPI_T_event_registration,
    user_data: *mut c_void,
    free_cb_function: Option<Callback<MPI_T_event_free_cb_function>>,
) -> Result<()> {
    REGISTRATIONS.get(event_registration.address())?.report_dropped();
    let registration = REGISTRATIONS.remove(event_registration.address())?;
    registration.stop();
    if let Some(function) = free_cb_function {
        // SAFETY: these are the arguments that the standard gives it.
        let notify = move |handle, safety| function.invoke(|call| unsafe { call(handle, safety, user_data as usize) });
        registration.on_free.set(Some(Box::new(notify)));
    }
    Ok(())
}

pub fn t_event_handle_set_info(event_registration: MPI_T_event_registration, _info: Option<Obj<Info>>) -> Result<()> {
    REGISTRATIONS.get(event_registration.address()).map(drop)
}

pub fn t_event_handle_get_info(event_registration: MPI_T_event_registration, info_used: Out<Obj<Info>>) -> Result<()> {
    REGISTRATIONS.get(event_registration.address())?;
    info_used.set(no_hints())
}

pub fn t_event_register_callback(
    event_registration: MPI_T_event_registration,
    cb_safety: MPI_T_cb_safety,
    _info: Option<Obj<Info>>,
    user_data: *mut c_void,
    event_cb_function: Option<Callback<MPI_T_event_cb_function>>,
) -> Result<()> {
    let callback = event_cb_function.map(|function| {
        let notify: Notify = Rc::new(move |occurrence, handle, safety, state| {
            // SAFETY: these are the arguments that the standard gives it.
            function.invoke(|call| unsafe { call(occurrence, handle, safety, state) });
        });
        (notify, user_data as usize)
    });
    REGISTRATIONS.get(event_registration.address())?.callback(cb_safety)?.replace(callback);
    Ok(())
}

pub fn t_event_callback_set_info(
    event_registration: MPI_T_event_registration,
    cb_safety: MPI_T_cb_safety,
    _info: Option<Obj<Info>>,
) -> Result<()> {
    REGISTRATIONS.get(event_registration.address())?.callback(cb_safety).map(drop)
}

pub fn t_event_callback_get_info(
    event_registration: MPI_T_event_registration,
    cb_safety: MPI_T_cb_safety,
    info_used: Out<Obj<Info>>,
) -> Result<()> {
    REGISTRATIONS.get(event_registration.address())?.callback(cb_safety)?;
    info_used.set(no_hints())
}

pub fn t_event_set_dropped_handler(
    event_registration: MPI_T_event_registration,
    dropped_cb_function: Option<Callback<MPI_T_event_dropped_cb_function>>,
) -> Result<()> {
    let notify = dropped_cb_function.map(|function| -> Notify {
        Rc::new(move |count, handle, safety, state| {
            // SAFETY: these are the arguments that the standard gives it.
            function.invoke(|call| unsafe { call(count as MPI_Count, handle, 0, safety, state) });
        })
    });
    REGISTRATIONS.get(event_registration.address())?.on_drop.replace(notify);
    Ok(())
}

pub fn t_event_read(event_instance: MPI_T_event_instance, element_index: i32, buffer: RecvBuf) -> Result<()> {
    let value = OCCURRENCES.get(event_instance.address())?.values.get(element_index as usize).copied();
    store(buffer, &mut [value.ok_or_else(|| error!(MPI_T_ERR_INVALID_INDEX, "it has no element {element_index}"))?])
}

pub fn t_event_copy(event_instance: MPI_T_event_instance, buffer: RecvBuf) -> Result<()> {
    store(buffer, &mut OCCURRENCES.get(event_instance.address())?.values.clone())
}

pub fn t_event_get_timestamp(event_instance: MPI_T_event_instance, event_timestamp: Out<MPI_Count>) -> Result<()> {
    event_timestamp.set(OCCURRENCES.get(event_instance.address())?.timestamp)
}

pub fn t_event_get_source(event_instance: MPI_T_event_instance, source_index: Out<i32>) -> Result<()> {
    OCCURRENCES.get(event_instance.address())?;
    source_index.set(0)
}
