//! The sequence of basic types in a datatype's packed form.

use std::rc::Rc;

use super::{Basic, Number};
use crate::error::Result;

/// It repeats without end, so a type shares the signature of what it repeats.
#[derive(Clone)]
pub enum Signature {
    Empty,
    Uniform(&'static Basic),
    /// One period: so many bytes of each signature in turn.
    Mixed(Rc<[(usize, Signature)]>),
}

impl Signature {
    pub fn concatenate(stretches: impl Iterator<Item = (usize, Signature)>) -> Self {
        let mut merged: Vec<(usize, Self)> = Vec::new();
        for (bytes, signature) in stretches.filter(|(bytes, _)| *bytes > 0) {
            match merged.last_mut() {
                Some((total, last)) if last.same(&signature) => *total += bytes,
                _ => merged.push((bytes, signature)),
            }
        }
        match &merged[..] {
            [] => Self::Empty,
            [(_, only)] => only.clone(),
            _ => Self::Mixed(merged.into()),
        }
    }

    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Uniform(a), Self::Uniform(b)) => std::ptr::eq(*a, *b),
            (Self::Mixed(a), Self::Mixed(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The one named type that it consists of, if it does.
    #[inline]
    pub fn basic(&self) -> Option<&'static Basic> {
        if let Self::Uniform(basic) = self { Some(basic) } else { None }
    }

    /// Calls `visit` with each named type in the first `bytes`, in order, and how many of it come in a row.
    pub fn stretches(&self, mut bytes: usize, visit: &mut impl FnMut(&'static Basic, usize)) {
        match self {
            Self::Empty => {}
            Self::Uniform(basic) => visit(basic, bytes / basic.size()),
            Self::Mixed(stretches) => {
                for (len, signature) in stretches.iter().cycle() {
                    if bytes == 0 {
                        break;
                    }
                    signature.stretches(bytes.min(*len), visit);
                    bytes = bytes.saturating_sub(*len);
                }
            }
        }
    }

    /// The sum of `weight` over the named types in `bytes`, which are whole periods. It saturates.
    pub fn total(&self, bytes: usize, weight: &impl Fn(&'static Basic) -> Result<usize>) -> Result<usize> {
        match self {
            Self::Empty => Ok(0),
            Self::Uniform(basic) => Ok((bytes / basic.size()).saturating_mul(weight(basic)?)),
            Self::Mixed(stretches) => {
                let (mut period, mut sum) = (0, 0_usize);
                for (len, signature) in stretches.iter() {
                    (period, sum) = (period + len, sum.saturating_add(signature.total(*len, weight)?));
                }
                Ok((bytes / period).saturating_mul(sum))
            }
        }
    }

    /// How many basic elements the first `bytes` hold, or `None` if they end inside one. A pair is two.
    pub fn elements(&self, bytes: usize) -> Option<usize> {
        match self {
            Self::Empty => (bytes == 0).then_some(0),
            Self::Uniform(basic) => {
                let (whole, rest) = (bytes / basic.size(), bytes % basic.size());
                match first_of_pair(basic) {
                    None => (rest == 0).then_some(whole),
                    Some(first) => (rest == 0 || rest == first).then_some(2 * whole + rest / first),
                }
            }
            Self::Mixed(stretches) => {
                let period: usize = stretches.iter().map(|(len, _)| len).sum();
                let (mut count, mut rest) = (0, bytes % period);
                for (len, signature) in stretches.iter() {
                    count += bytes / period * signature.elements(*len)? + signature.elements(rest.min(*len))?;
                    rest = rest.saturating_sub(*len);
                }
                Some(count)
            }
        }
    }

    /// The inverse of [`Self::elements`]; it saturates.
    pub fn bytes(&self, elements: usize) -> usize {
        match self {
            Self::Empty => 0,
            Self::Uniform(basic) => match first_of_pair(basic) {
                None => elements.saturating_mul(basic.size()),
                Some(first) => (elements / 2).saturating_mul(basic.size()).saturating_add(elements % 2 * first),
            },
            Self::Mixed(stretches) => {
                let count = |(len, signature): &(usize, Self)| signature.elements(*len).expect("a stretch is whole");
                let period: usize = stretches.iter().map(count).sum();
                let (mut bytes, mut rest) = (0_usize, elements % period);
                for stretch @ (len, signature) in stretches.iter() {
                    let partial = signature.bytes(rest.min(count(stretch)));
                    bytes = bytes.saturating_add((elements / period).saturating_mul(*len)).saturating_add(partial);
                    rest = rest.saturating_sub(count(stretch));
                }
                bytes
            }
        }
    }
}

fn first_of_pair(basic: &Basic) -> Option<usize> {
    match basic.number {
        Number::Pair(value, _) => Some(value.size()),
        Number::ComplexPair(scalar) => Some(2 * scalar.size()),
        Number::Real(_) | Number::Complex(_) => None,
    }
}
