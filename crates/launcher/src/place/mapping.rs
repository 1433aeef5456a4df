//! Deals one program's ranks to hosts and their objects, and puts them in order.

use std::collections::HashMap;
use std::io;

use oxmpi_runtime::topology::Object;

use super::binding::{Binder, Load};
use super::policy::{Ranking, Spread};
use super::{Demand, Hosts, check_size};

/// What one host can take of this program.
struct Room {
    host: usize,
    free: usize,
    /// The limit even when it is oversubscribed.
    most: usize,
    objects: usize,
    taken: usize,
}

/// Each rank's host and processors, in the order of the ranks.
pub fn place(demand: &Demand, hosts: &Hosts, loads: &mut [Load]) -> io::Result<Vec<(usize, Vec<usize>)>> {
    let (policy, mut rooms) = (&demand.policy, rooms(demand, hosts, loads));
    let free =
        if policy.spread == Spread::Sequence { demand.offers.len() } else { rooms.iter().map(|it| it.free).sum() };
    let count = match demand.program.ranks {
        Some(count) => count as usize,
        // A program after one that took every slot still runs.
        None if free == 0 => demand.offers.iter().filter_map(|offer| hosts.slots(offer)).sum(),
        None => free,
    };
    check_size(count)?;
    if policy.spread == Spread::Sequence && count <= free {
        return demand.offers[..count]
            .iter()
            .map(|it| place_one(demand, hosts, it.host, &mut loads[it.host]))
            .collect();
    }
    deal(count, policy.spread, &mut rooms)?;

    let mut placed = Vec::new();
    for (order, room) in rooms.iter().enumerate().filter(|(_, room)| room.taken > 0) {
        let load = &mut loads[room.host];
        let (binder, earlier) = (Binder::new(policy, &hosts[room.host], load.ranks + room.taken), load.ranks);
        let mut ranks: Vec<_> = (0..room.taken)
            .map(|index| match policy.spread {
                Spread::PerObject(each) => (index / each, index % each, index),
                _ => ((earlier + index) % room.objects, index / room.objects, index),
            })
            .collect();
        // Those with lower ranks get the lower processors of their object.
        ranks.sort_unstable();
        for (object, turn, index) in ranks {
            let key = match policy.ranking {
                Ranking::Slot => [order, index, 0],
                Ranking::Node => [index, order, 0],
                Ranking::Fill => [order, object, turn],
                Ranking::Span => [turn, order, object],
                Ranking::Cycle => [order, turn, object],
            };
            placed.push((key, room.host, binder.bind(object, load)?));
        }
    }
    placed.sort_unstable();
    Ok(placed.into_iter().map(|(_, host, cpus)| (host, cpus)).collect())
}

fn place_one(demand: &Demand, hosts: &Hosts, host: usize, load: &mut Load) -> io::Result<(usize, Vec<usize>)> {
    Ok((host, Binder::new(&demand.policy, &hosts[host], load.ranks + 1).bind(0, load)?))
}

/// One for each host, in the order of their first mention.
fn rooms(demand: &Demand, hosts: &Hosts, loads: &[Load]) -> Vec<Room> {
    let (policy, mut rooms, mut index_of) = (&demand.policy, Vec::new(), HashMap::new());
    for offer in &demand.offers {
        let index = *index_of.entry(offer.host).or_insert(rooms.len());
        if index == rooms.len() {
            let objects =
                if policy.object == Object::Host { 1 } else { hosts[offer.host].objects(policy.object).len() };
            rooms.push(Room { host: offer.host, free: 0, most: 0, objects, taken: 0 });
        }
        rooms[index].free += hosts.slots(offer).unwrap_or(0);
        rooms[index].most = rooms[index].most.saturating_add(offer.max_slots.unwrap_or(usize::MAX));
    }
    for room in &mut rooms {
        let (slots, busy) = (room.free, loads[room.host].ranks);
        room.most = if policy.keeps_to_slots { slots } else { room.most }.saturating_sub(busy);
        if let Some(each) = policy.processors {
            room.free = slots.min((hosts[room.host].objects(policy.processor).len() / each).max(1));
        }
        room.free = room.free.saturating_sub(busy);
        if let Spread::PerObject(each) = policy.spread {
            room.most = room.most.min(each * room.objects);
            room.free = room.most;
        }
    }
    rooms
}

fn deal(count: usize, spread: Spread, rooms: &mut [Room]) -> io::Result<()> {
    let mut left = count;
    match spread {
        Spread::Sequence => refuse!("--map-by seq needs a line for each of the {count} ranks"),
        Spread::Cycle => in_turn(&mut left, rooms, |room| room.free),
        Spread::Fill | Spread::PerObject(_) => rooms.iter_mut().for_each(|room| {
            room.taken = room.free.min(left);
            left -= room.taken;
        }),
    }
    // Ranks beyond the slots are shared evenly.
    in_turn(&mut left, rooms, |room| room.most);
    if left > 0 {
        refuse!("{count} ranks were asked for, and the hosts and the mapping have room for {}", count - left);
    }
    Ok(())
}

fn in_turn(left: &mut usize, rooms: &mut [Room], limit: fn(&Room) -> usize) {
    let mut open: Vec<_> = rooms.iter_mut().collect();
    while *left > 0 && !open.is_empty() {
        open.retain(|room| room.taken < limit(room));
        for room in open.iter_mut().take(*left) {
            room.taken += 1;
            *left -= 1;
        }
    }
}
