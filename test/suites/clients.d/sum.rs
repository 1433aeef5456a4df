//! Prints the sum of the ranks, and the library's version.

use mpi::collective::{SystemOperation, UserOperation};
use mpi::traits::*;

#[derive(Equivalence, Default, PartialEq, Debug)]
struct Note {
    from: i32,
    weight: f64,
}

fn main() {
    let universe = mpi::initialize().unwrap();
    let world = universe.world().duplicate();
    let (rank, size) = (world.rank(), world.size());

    let (sent, mut received) = (Note { from: rank, weight: 0.5 }, Note::default());
    mpi::request::scope(|scope| {
        let sending = world.process_at_rank((rank + 1) % size).immediate_send(scope, &sent);
        let status = world.any_process().receive_into(&mut received);
        assert_eq!(received, Note { from: status.source_rank(), weight: 0.5 });
        sending.wait();
    });

    let add = UserOperation::commutative(|from, into| {
        let pairs = from.downcast::<i32>().unwrap().iter().zip(into.downcast::<i32>().unwrap());
        pairs.for_each(|(from, into)| *into += from);
    });
    let (mut sum, mut again) = (0, 0);
    world.all_reduce_into(&rank, &mut sum, SystemOperation::sum());
    world.all_reduce_into(&rank, &mut again, &add);
    assert_eq!(sum, again);
    if rank == 0 {
        println!("{sum} {}", mpi::environment::library_version().unwrap());
    }
}
