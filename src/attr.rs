//! Attributes that programs cache on communicators, datatypes and windows.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::rc::{Rc, Weak};

use crate::error::Result;
use crate::object::{Class, Obj, Object};
use crate::sys::lock::Guarded;

/// An attribute, as each language reads it. C sees an integer that Fortran set through a pointer.
#[derive(Clone)]
pub struct Value {
    pub c: usize,
    pub fortran: isize,
    _integer: Option<Rc<dyn Any>>,
}

impl Value {
    pub fn pointer(address: usize) -> Self {
        Self { c: address, fortran: address as isize, _integer: None }
    }

    /// An integer of the library's, whose place outlives the attribute.
    pub fn at<N: Copy + TryInto<isize, Error: Debug>>(place: *const N, integer: N) -> Self {
        let fortran = integer.try_into().expect("no attribute is wider than an address");
        Self { c: place as usize, fortran, _integer: None }
    }

    pub fn integer<N: Copy + TryInto<isize, Error: Debug> + 'static>(integer: N) -> Self {
        let integer = Rc::new(integer);
        Self { _integer: Some(integer.clone()), ..Self::at(&*integer, *integer) }
    }
}

/// Each takes the object's handle, the key and the value. A copy of `None` leaves the attribute out.
pub type CopyFunction = Box<dyn Fn(usize, i32, Value) -> Result<Option<Value>>>;
pub type DeleteFunction = Box<dyn Fn(usize, i32, &Value) -> Result<()>>;

/// It stays usable after the program frees it, for as long as an attribute has it.
struct Keyval {
    key: i32,
    class: &'static Class,
    copy: CopyFunction,
    delete: DeleteFunction,
}

struct Tables {
    /// Lower keys are predefined. A key is never reused.
    next_key: i32,
    /// With the program's own reference, until it frees the key.
    keyvals: BTreeMap<i32, (Weak<Keyval>, Option<Rc<Keyval>>)>,
    /// By object's address, oldest first.
    attributes: BTreeMap<usize, Vec<(Rc<Keyval>, Value)>>,
}

static TABLES: Guarded<RefCell<Tables>> =
    Guarded::new(RefCell::new(Tables { next_key: 1024, keyvals: BTreeMap::new(), attributes: BTreeMap::new() }));

pub fn create_keyval<T: Object>(copy: CopyFunction, delete: DeleteFunction) -> Result<i32> {
    let mut tables = TABLES.borrow_mut();
    let key = tables.next_key;
    tables.next_key = key.checked_add(1).ok_or_else(|| error!(MPI_ERR_OTHER, "all attribute keys have been used"))?;
    let keyval = Rc::new(Keyval { key, class: T::class(), copy, delete });
    tables.keyvals.insert(key, (Rc::downgrade(&keyval), Some(keyval)));
    Ok(key)
}

fn keyval<T: Object>(key: i32) -> Result<Rc<Keyval>> {
    let found = TABLES.borrow().keyvals.get(&key).and_then(|(keyval, _)| keyval.upgrade());
    let noun = T::class().noun;
    found
        .filter(|keyval| std::ptr::eq(keyval.class, T::class()))
        .ok_or_else(|| error!(MPI_ERR_KEYVAL, "keyval = {key}: it is no key that the program made for a {noun}"))
}

/// Drops a reference, and the key's entry with the last one.
fn release(keyval: Rc<Keyval>) {
    if let Some(last) = Rc::into_inner(keyval) {
        TABLES.borrow_mut().keyvals.remove(&last.key);
    }
}

/// A key may be freed again while an attribute still has it, which changes nothing.
pub fn free_keyval<T: Object>(key: i32) -> Result<()> {
    let keyval = keyval::<T>(key)?;
    TABLES.borrow_mut().keyvals.entry(key).and_modify(|(_, held)| *held = None);
    release(keyval);
    Ok(())
}

pub fn get<T: Object>(object: &Obj<T>, key: i32) -> Result<Option<Value>> {
    keyval::<T>(key)?;
    let tables = TABLES.borrow();
    let mut attributes = tables.attributes.get(&object.address()).into_iter().flatten();
    Ok(attributes.find(|(keyval, _)| keyval.key == key).map(|(_, value)| value.clone()))
}

pub fn set<T: Object>(object: &Obj<T>, key: i32, value: Value) -> Result<()> {
    let keyval = keyval::<T>(key)?;
    delete(object, key)?;
    TABLES.borrow_mut().attributes.entry(object.address()).or_default().push((keyval, value));
    Ok(())
}

/// If the callback fails, the attribute stays.
pub fn delete<T: Object>(object: &Obj<T>, key: i32) -> Result<()> {
    let Some(value) = get(object, key)? else { return Ok(()) };
    let keyval = keyval::<T>(key)?;
    (keyval.delete)(object.address(), key, &value)?;
    {
        let attributes = &mut TABLES.borrow_mut().attributes;
        if let Some(list) = attributes.get_mut(&object.address()) {
            list.retain(|(keyval, _)| keyval.key != key);
            if list.is_empty() {
                attributes.remove(&object.address());
            }
        }
    }
    release(keyval);
    Ok(())
}

/// Newest first, as the standard asks of `MPI_COMM_SELF`. This must come before the object's memory is reused.
pub fn delete_all<T: Object>(object: &Obj<T>) -> Result<()> {
    let newest = || Some(TABLES.borrow().attributes.get(&object.address())?.last()?.0.key);
    std::iter::from_fn(newest).try_for_each(|key| delete(object, key))
}

/// If a callback fails, `to` is left with none.
pub fn copy_all<T: Object>(from: &Obj<T>, to: &Obj<T>) -> Result<()> {
    let attributes = TABLES.borrow().attributes.get(&from.address()).cloned();
    for (keyval, value) in attributes.into_iter().flatten() {
        match (keyval.copy)(from.address(), keyval.key, value) {
            Ok(None) => {}
            Ok(Some(copy)) => TABLES.borrow_mut().attributes.entry(to.address()).or_default().push((keyval, copy)),
            Err(error) => {
                if delete_all(to).is_err() {
                    TABLES.borrow_mut().attributes.remove(&to.address());
                }
                return Err(error);
            }
        }
    }
    Ok(())
}
