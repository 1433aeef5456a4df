//! Categories.

use super::{index_of, nth, report};
use crate::api::prelude::*;
use crate::mca::{event, params};
use crate::tool::catalog::{CATEGORIES, category_of};
use crate::tool::performance::VARIABLES;

/// The indexes of what one category holds.
struct Members {
    cvars: Vec<usize>,
    pvars: Vec<usize>,
    events: Vec<usize>,
    categories: Vec<usize>,
}

fn members(cat_index: i32) -> Result<Members> {
    nth(&CATEGORIES, cat_index)?;
    let among = |names: &mut dyn Iterator<Item = &str>| {
        names.enumerate().filter(|(_, name)| category_of(name) == cat_index as usize).map(|(at, _)| at).collect()
    };
    Ok(Members {
        cvars: among(&mut params::ALL.iter().map(|param| param.name)),
        pvars: among(&mut VARIABLES.iter().map(|variable| variable.name)),
        events: among(&mut event::ALL.iter().map(|event| event.name)),
        categories: if cat_index == 0 { (1..CATEGORIES.len()).collect() } else { Vec::new() },
    })
}

pub fn t_category_get_num(num_cat: Out<usize>) -> Result<()> {
    num_cat.set(CATEGORIES.len())
}

/// They never change.
pub fn t_category_changed(update_number: Out<i32>) -> Result<()> {
    update_number.set(0)
}

pub fn t_category_get_index(name: Text, cat_index: Out<usize>) -> Result<()> {
    cat_index.set(index_of(&CATEGORIES, |category| category.name.as_bytes() == name.0)?)
}

pub fn t_category_get_info(
    cat_index: i32,
    name: TextOut,
    name_len: InOut<usize>,
    desc: TextOut,
    desc_len: InOut<usize>,
    num_cvars: Out<usize>,
    num_pvars: Out<usize>,
    num_categories: Out<usize>,
) -> Result<()> {
    let (category, members) = (nth(&CATEGORIES, cat_index)?, members(cat_index)?);
    report(category.name, &name, &name_len)?;
    report(category.description, &desc, &desc_len)?;
    num_cvars.set_if_wanted(members.cvars.len())?;
    num_pvars.set_if_wanted(members.pvars.len())?;
    num_categories.set_if_wanted(members.categories.len())
}

pub fn t_category_get_num_events(cat_index: i32, num_events: Out<usize>) -> Result<()> {
    num_events.set(members(cat_index)?.events.len())
}

pub fn t_category_get_cvars(cat_index: i32, len: usize, indices: Out<usize>) -> Result<()> {
    indices.fill(members(cat_index)?.cvars.into_iter().take(len))
}

pub fn t_category_get_pvars(cat_index: i32, len: usize, indices: Out<usize>) -> Result<()> {
    indices.fill(members(cat_index)?.pvars.into_iter().take(len))
}

pub fn t_category_get_events(cat_index: i32, len: usize, indices: Out<usize>) -> Result<()> {
    indices.fill(members(cat_index)?.events.into_iter().take(len))
}

pub fn t_category_get_categories(cat_index: i32, len: usize, indices: Out<usize>) -> Result<()> {
    indices.fill(members(cat_index)?.categories.into_iter().take(len))
}
