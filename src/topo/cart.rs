//! Cartesian grids. Ranks run through them in row-major order.

use super::{Neighbors, Shape, Topology};

#[derive(Clone)]
pub struct Cart {
    pub dims: Vec<usize>,
    pub periods: Vec<bool>,
}

impl Cart {
    /// It saturates.
    pub fn nodes(&self) -> usize {
        self.dims.iter().fold(1, |nodes, &dim| nodes.saturating_mul(dim))
    }

    pub fn coords(&self, mut rank: usize) -> Vec<usize> {
        let mut coords = vec![0; self.dims.len()];
        for (coord, dim) in coords.iter_mut().zip(&self.dims).rev() {
            (*coord, rank) = (rank % dim, rank / dim);
        }
        coords
    }

    /// `None` past the edge of a dimension that is not periodic.
    pub fn rank(&self, coords: impl IntoIterator<Item = i64>) -> Option<usize> {
        coords.into_iter().zip(self.dims.iter().zip(&self.periods)).try_fold(0, |rank, (coord, (&dim, &periodic))| {
            let wrapped = coord.rem_euclid(dim as i64);
            (periodic || wrapped == coord).then_some(rank * dim + wrapped as usize)
        })
    }

    pub fn shifted(&self, rank: usize, direction: usize, by: i64) -> Option<usize> {
        let coords = self.coords(rank).into_iter().enumerate();
        self.rank(coords.map(|(dim, coord)| coord as i64 + if dim == direction { by } else { 0 }))
    }

    pub fn into_topology(self, rank: usize) -> Topology {
        let blocks = 2 * self.dims.len();
        let link =
            |block: usize| Some((self.shifted(rank, block / 2, if block.is_multiple_of(2) { -1 } else { 1 })?, block));
        // What a rank sends downward arrives from above, which matters when both neighbours are one rank.
        let sources = Neighbors { blocks, links: (0..blocks).filter_map(|block| link(block ^ 1)).collect() };
        let destinations = Neighbors { blocks, links: (0..blocks).filter_map(link).collect() };
        Topology { shape: Shape::Cart(self), sources, destinations }
    }
}

/// `count` factors of `nodes` in falling order, with the least gap between the first and the last.
/// Of two with the same gap, the one whose smallest factors are larger wins.
pub fn balanced_dims(nodes: usize, count: usize) -> Vec<usize> {
    let small = (1..=nodes.isqrt()).filter(|&divisor| nodes.is_multiple_of(divisor));
    let mut divisors: Vec<_> = small.flat_map(|divisor| [divisor, nodes / divisor]).collect();
    divisors.sort_unstable();
    divisors.dedup();
    // No number has more factors above 1 than it has bits.
    let mut best = Vec::new();
    search(&divisors, nodes, count.min(32), &mut Vec::new(), &mut best);
    best.resize(count, 1);
    best
}

fn search(divisors: &[usize], left: usize, count: usize, chosen: &mut Vec<usize>, best: &mut Vec<usize>) {
    let gap = |dims: &[usize]| dims.last().map_or(usize::MAX, |last| dims[0] - last);
    let remaining = (count - chosen.len()) as u32;
    if remaining == 0 {
        if gap(chosen).cmp(&gap(best)).then_with(|| best.iter().rev().cmp(chosen.iter().rev())).is_lt() {
            best.clone_from(chosen);
        }
        return;
    }
    let limit = chosen.last().map_or(left, |&last| last.min(left));
    for &factor in divisors.iter().take_while(|&&factor| factor <= limit) {
        if left.is_multiple_of(factor) && factor.saturating_pow(remaining) >= left {
            chosen.push(factor);
            if gap(chosen) <= gap(best) {
                search(divisors, left / factor, count, chosen, best);
            }
            chosen.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::balanced_dims;

    #[test]
    fn dimensions_are_as_even_as_they_can_be() {
        assert_eq!(balanced_dims(5040, 3), [21, 16, 15]);
        assert_eq!(balanced_dims(72, 2), [9, 8]);
        assert_eq!(balanced_dims(360, 3), [9, 8, 5]);
        assert_eq!(balanced_dims(98784, 5), [14, 14, 9, 8, 7]);
        assert_eq!(balanced_dims(7, 3), [7, 1, 1]);
        assert_eq!(balanced_dims(1, 2), [1, 1]);
        assert_eq!(balanced_dims(2_095_133_040, 6).iter().product::<usize>(), 2_095_133_040);
    }
}
