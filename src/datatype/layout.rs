//! Where a datatype's bytes lie: a small tree of loops and lists, walked from any packed offset.
//!
//! A walk keeps no state, so a message can be cut anywhere and its pieces handled in any order.

use std::ops::Range;
use std::rc::Rc;

#[derive(Clone)]
pub struct Layout {
    offset: isize,
    size: usize,
    shape: Shape,
}

#[derive(Clone)]
enum Shape {
    Run,
    Repeat(Rc<Repeat>),
    List(Rc<List>),
}

struct Repeat {
    stride: isize,
    item: Layout,
}

struct List {
    items: Vec<Layout>,
    /// The packed offset just past each item.
    ends: Vec<usize>,
    only_runs: bool,
}

/// `count` runs of `len` bytes, evenly spaced both in memory and in the packed form.
#[derive(Clone, Copy)]
pub struct Runs {
    pub memory: isize,
    /// Counted from the start of the walk.
    pub packed: usize,
    pub len: usize,
    pub count: usize,
    pub memory_stride: isize,
    pub packed_stride: usize,
}

pub trait Visitor {
    /// Whether runs must come in packed order. If not, an array of records is visited a field at a time.
    const IN_ORDER: bool;

    fn visit(&mut self, runs: Runs);

    #[inline(always)]
    fn visit_one(&mut self, memory: isize, packed: usize, len: usize) {
        self.visit(Runs { memory, packed, len, count: 1, memory_stride: 0, packed_stride: len });
    }
}

/// How many records are visited a field at a time: few enough to stay in the first cache.
const RECORDS_AT_ONCE: usize = 64;

impl Layout {
    pub fn run(size: usize) -> Self {
        Self { offset: 0, size, shape: Shape::Run }
    }

    pub fn shifted(mut self, by: isize) -> Self {
        self.offset = self.offset.wrapping_add(by);
        self
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Where its bytes start, if they are contiguous.
    #[inline(always)]
    pub fn as_run(&self) -> Option<isize> {
        matches!(self.shape, Shape::Run).then_some(self.offset)
    }

    pub fn repeated(&self, count: usize, stride: isize) -> Self {
        let shape = match &self.shape {
            _ if count == 0 || self.size == 0 => return Self::run(0),
            _ if count == 1 => return self.clone(),
            Shape::Run if stride == self.size as isize => Shape::Run,
            Shape::Repeat(inner)
                if inner.stride.checked_mul((self.size / inner.item.size) as isize) == Some(stride) =>
            {
                self.shape.clone()
            }
            _ => Shape::Repeat(Rc::new(Repeat { stride, item: Self { offset: 0, ..self.clone() } })),
        };
        Self { offset: self.offset, size: self.size * count, shape }
    }

    pub fn list(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut items: Vec<Self> = Vec::new();
        for part in parts.into_iter().filter(|part| part.size > 0) {
            match (items.last_mut(), part.as_run()) {
                (Some(last), Some(start)) if last.as_run().map(|at| at + last.size as isize) == Some(start) => {
                    last.size += part.size;
                }
                _ => items.push(part),
            }
        }
        let [first, second, ..] = &items[..] else { return items.pop().unwrap_or(Self::run(0)) };
        let only_runs = items.iter().all(|item| item.as_run().is_some());
        let stride = second.offset.wrapping_sub(first.offset);
        let even =
            |pair: &[Self]| pair[0].size == pair[1].size && pair[1].offset.wrapping_sub(pair[0].offset) == stride;
        if only_runs && items.windows(2).all(even) {
            return first.repeated(items.len(), stride);
        }
        let mut size = 0;
        let ends = items.iter().map(|item| (size += item.size, size).1).collect();
        Self { offset: 0, size, shape: Shape::List(Rc::new(List { items, ends, only_runs })) }
    }

    /// Visits the packed bytes `range` of an endless array of this layout, whose elements are `extent` apart.
    pub fn walk<V: Visitor>(&self, extent: isize, range: Range<usize>, visitor: &mut V) {
        if !range.is_empty() {
            self.walk_array(extent, 0, 0, range, visitor);
        }
    }

    /// The array starts at `memory`, and `packed` is where `range.start` falls in the walk.
    fn walk_array<V: Visitor>(
        &self,
        stride: isize,
        memory: isize,
        mut packed: usize,
        range: Range<usize>,
        visitor: &mut V,
    ) {
        let at = |index: usize| memory.wrapping_add((index as isize).wrapping_mul(stride));
        let (mut index, skip, mut left) = (range.start / self.size, range.start % self.size, range.len());
        if skip > 0 {
            let len = left.min(self.size - skip);
            self.walk_one(at(index), packed, skip..skip + len, visitor);
            (index, packed, left) = (index + 1, packed + len, left - len);
        }
        let whole = left / self.size;
        let runs = |run: &Self, memory: isize, packed, count| {
            let memory = memory.wrapping_add(run.offset);
            Runs { memory, packed, len: run.size, count, memory_stride: stride, packed_stride: self.size }
        };
        match &self.shape {
            _ if whole == 0 => {}
            Shape::Run => visitor.visit(runs(self, at(index), packed, whole)),
            Shape::List(list) if !V::IN_ORDER && list.only_runs && list.items.len() <= whole.min(16) => {
                for first in (0..whole).step_by(RECORDS_AT_ONCE) {
                    let (memory, count) =
                        (at(index + first).wrapping_add(self.offset), RECORDS_AT_ONCE.min(whole - first));
                    for (field, end) in list.items.iter().zip(&list.ends) {
                        visitor.visit(runs(field, memory, packed + first * self.size + end - field.size, count));
                    }
                }
            }
            _ => (0..whole).for_each(|i| self.walk_one(at(index + i), packed + i * self.size, 0..self.size, visitor)),
        }
        if left > whole * self.size {
            self.walk_one(at(index + whole), packed + whole * self.size, 0..left - whole * self.size, visitor);
        }
    }

    fn walk_one<V: Visitor>(&self, memory: isize, packed: usize, range: Range<usize>, visitor: &mut V) {
        let memory = memory.wrapping_add(self.offset);
        match &self.shape {
            Shape::Run => visitor.visit_one(memory.wrapping_add(range.start as isize), packed, range.len()),
            Shape::Repeat(repeat) => repeat.item.walk_array(repeat.stride, memory, packed, range, visitor),
            Shape::List(list) => {
                let first = list.ends.partition_point(|&end| end <= range.start);
                let mut position = range.start;
                for (item, &end) in list.items[first..].iter().zip(&list.ends[first..]) {
                    let (skip, len) = (position - (end - item.size), end.min(range.end) - position);
                    let packed = packed + position - range.start;
                    match item.as_run() {
                        Some(offset) => visitor.visit_one(memory.wrapping_add(offset + skip as isize), packed, len),
                        None => item.walk_one(memory, packed, skip..skip + len, visitor),
                    }
                    position += len;
                    if position == range.end {
                        break;
                    }
                }
            }
        }
    }
}
