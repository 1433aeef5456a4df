//! Random trees of constructors against a model that lists every byte.

use fastrand::Rng;

use super::*;
use crate::consts::*;

/// A typemap as the standard defines it, with the bounds that implementations give.
#[derive(Clone, Default)]
struct Model {
    /// The offset and size of each basic element.
    elements: Vec<(isize, usize)>,
    bounds: Option<(isize, isize)>,
    marked: bool,
    align: isize,
}

impl Model {
    fn extent(&self) -> isize {
        self.bounds.map_or(0, |(lb, ub)| ub - lb)
    }

    fn of_copies(copies: &[(isize, &Model)]) -> Model {
        let marked = copies.iter().any(|(_, model)| model.marked);
        let bounding = copies.iter().filter(|(_, model)| model.marked == marked);
        let bounds = bounding.filter_map(|(at, model)| model.bounds.map(|(lb, ub)| (lb + at, ub + at)));
        let mut bounds = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let align = copies.iter().map(|(_, model)| model.align).max().unwrap_or(1);
        while let Some((lb, ub)) = &mut bounds
            && !marked
            && (*ub - *lb) % align != 0
        {
            *ub += 1;
        }
        let elements =
            copies.iter().flat_map(|(at, model)| model.elements.iter().map(move |(o, size)| (o + at, *size)));
        Model { elements: elements.collect(), bounds, marked, align }
    }

    fn bytes(&self, count: usize) -> Vec<isize> {
        let one = || self.elements.iter().flat_map(|&(at, size)| at..at + size as isize);
        (0..count as isize).flat_map(|i| one().map(move |at| at + i * self.extent())).collect()
    }
}

fn random_leaf(rng: &mut Rng) -> (Typemap, Model) {
    let leaves: [(_, &[(isize, usize)], _, _); 5] = [
        (&MPI_BYTE, &[(0, 1)], 1, 1),
        (&MPI_INT, &[(0, 4)], 4, 4),
        (&MPI_DOUBLE, &[(0, 8)], 8, 8),
        (&MPI_SHORT_INT, &[(0, 2), (4, 4)], 8, 4),
        (&MPI_DOUBLE_INT, &[(0, 8), (8, 4)], 16, 8),
    ];
    let (storage, elements, extent, align) = rng.choice(leaves).unwrap();
    let model = Model { elements: elements.to_vec(), bounds: Some((0, extent)), marked: false, align };
    (storage.get::<Datatype>().unwrap().map.clone(), model)
}

fn random_type(rng: &mut Rng, depth: usize) -> (Typemap, Model) {
    if depth == 0 {
        return random_leaf(rng);
    }
    let (map, model) = random_type(rng, depth - 1);
    match rng.u8(0..4) {
        0 | 1 => {
            let count = if rng.u8(0..8) == 0 { rng.usize(0..20) } else { rng.usize(1..5) };
            let stride = if rng.bool() { model.extent() * rng.isize(-2..4) } else { rng.isize(-40..90) };
            let copies: Vec<_> = (0..count as isize).map(|i| (i * stride, &model)).collect();
            (map.strided(count, 1, stride).unwrap(), Model::of_copies(&copies))
        }
        2 => {
            let (lb, extent) = (rng.isize(-16..16), rng.isize(-20..100));
            (map.resized(lb, extent).unwrap(), Model { bounds: Some((lb, lb + extent)), marked: true, ..model })
        }
        _ => {
            let mut next = 0;
            let mut fields = Vec::new();
            for _ in 0..rng.usize(0..5) {
                let lower = rng.usize(0..depth);
                let field = if rng.bool() { (map.clone(), model.clone()) } else { random_type(rng, lower) };
                let (at, count) = (if rng.bool() { next } else { rng.isize(-100..200) }, rng.usize(0..4));
                next = at + count as isize * field.1.extent();
                fields.push((at, count, field));
            }
            let blocks =
                fields.iter().map(|(at, count, (element, _))| Block { displacement: *at, count: *count, element });
            let copies = fields.iter().flat_map(|(at, count, (_, model))| {
                (0..*count as isize).map(move |i| (at + i * model.extent(), model))
            });
            (Typemap::concatenated(blocks).unwrap(), Model::of_copies(&copies.collect::<Vec<_>>()))
        }
    }
}

fn for_random_types(mut check: impl FnMut(&mut Rng, Typemap, Model)) {
    let _guard = crate::sys::lock::enter();
    crate::instance::install_predefined();
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let (map, model) = random_type(&mut rng, seed as usize % 5);
        println!("seed {seed}");
        check(&mut rng, map, model);
    }
}

#[test]
fn sizes_and_bounds_follow_the_model() {
    for_random_types(|_, map, model| {
        let bytes = model.bytes(1);
        assert_eq!(map.size(), bytes.len());
        assert_eq!((map.lb(), map.extent()), (model.bounds.map_or(0, |(lb, _)| lb), model.extent()));
        let true_bounds = bytes.iter().min().zip(bytes.iter().max()).map(|(first, last)| (*first, last + 1 - first));
        assert_eq!(map.true_bounds(), true_bounds.unwrap_or((0, 0)));
    });
}

#[test]
fn elements_are_counted_at_every_cut() {
    for_random_types(|_, map, model| {
        let mut end = 0;
        for (index, &(_, size)) in model.elements.iter().chain(&model.elements).enumerate().take(200) {
            assert!((end + 1..end + size).all(|inside| map.signature.elements(inside).is_none()));
            end += size;
            assert_eq!(map.signature.elements(end), Some(index + 1));
            assert_eq!(map.signature.bytes(index + 1), end);
        }
    });
}

#[test]
fn packing_in_random_pieces_moves_exactly_the_models_bytes() {
    for_random_types(|rng, map, model| {
        let offsets = model.bytes(if model.elements.len() < 20 { rng.usize(1..150) } else { rng.usize(1..4) });
        let (Some(&low), Some(&high)) = (offsets.iter().min(), offsets.iter().max()) else { return };
        let places: Vec<_> = offsets.iter().map(|at| (at - low) as usize + 8).collect();
        let memory: Vec<u8> = (0..high - low + 17).map(|_| rng.u8(1..)).collect();
        let mut cuts: Vec<_> = (0..rng.usize(0..6)).map(|_| rng.usize(0..places.len())).collect();
        cuts.extend([0, places.len()]);
        cuts.sort_unstable();

        let (mut packed, mut restored) = (vec![0; places.len()], vec![0; memory.len()]);
        for cut in cuts.windows(2).rev() {
            let piece = packed[cut[0]..].as_mut_ptr();
            // SAFETY: the vectors span the model's bytes.
            unsafe {
                map.pack(memory.as_ptr().wrapping_offset(8 - low), cut[0]..cut[1], piece);
                map.unpack(restored.as_mut_ptr().wrapping_offset(8 - low), cut[0]..cut[1], piece);
            }
        }
        let mut expected = vec![0; memory.len()];
        places.iter().for_each(|&at| expected[at] = memory[at]);
        assert_eq!(packed, places.iter().map(|&at| memory[at]).collect::<Vec<_>>());
        assert_eq!(restored, expected);
    });
}

#[test]
fn long_vectors_of_short_runs_pack_at_every_stride() {
    let _guard = crate::sys::lock::enter();
    crate::instance::install_predefined();
    let (byte, memory) =
        (MPI_BYTE.get::<Datatype>().unwrap(), (0..9000).map(|at| (at % 251) as u8).collect::<Vec<_>>());
    for (len, stride) in [4, 8].into_iter().flat_map(|len| (0..42).map(move |stride| (len, stride))) {
        for count in [64, 79, 200] {
            let mut packed = vec![0; count * len];
            // SAFETY: the vectors span the runs.
            unsafe {
                byte.map.strided(count, len, stride as isize).unwrap().pack(
                    memory[1..].as_ptr(),
                    0..count * len,
                    packed.as_mut_ptr(),
                )
            };
            assert!(packed.chunks(len).enumerate().all(|(run, bytes)| *bytes == memory[1 + run * stride..][..len]));
        }
    }
}

#[test]
fn a_type_too_large_to_address_is_refused() {
    let _guard = crate::sys::lock::enter();
    crate::instance::install_predefined();
    let huge = MPI_DOUBLE.get::<Datatype>().unwrap().map.contiguous(1 << 59).unwrap();
    assert!(huge.contiguous(2).is_err());
    assert!(huge.strided(2, 1, 0).is_err());
    assert!(huge.resized(isize::MAX, 1).is_err());
}
