//! Whether libfabric is wanted, and which of its providers.

use std::fs;

use super::library::{Library, Offer};
use crate::mca::{self, params};
use crate::rte::{self, Job};

/// Those that only use sockets or shared memory, as our own transports do.
const SOFTWARE: [&str; 7] = ["tcp", "net", "udp", "sockets", "shm", "sm2", "lnx"];
const ONE_HOST: [&str; 2] = ["shm", "sm2"];

pub fn is_named() -> bool {
    crate::transport::is_cm() || params::BTL.names("ofi")
}

/// Loading takes a fifth of a second, so without being named it is loaded only where it has a device to drive.
pub fn is_wanted(job: &Job) -> bool {
    let has_devices = |class| fs::read_dir(format!("/sys/class/{class}")).is_ok_and(|mut it| it.next().is_some());
    is_named()
        || !job.placement.is_one_host()
            && mca::admits(&params::MTL.text(), &["ofi"])
            && ["infiniband", "cxi"].into_iter().any(has_devices)
}

/// The offers that may be used, best first.
pub fn candidates(library: Library) -> Vec<Offer> {
    let (include, exclude) = (params::OFI_INCLUDE.text(), params::OFI_EXCLUDE.text());
    let is_among = |offer: &Offer, names: &[&str]| offer.provider().split(';').any(|part| names.contains(&part));
    let is_listed = |offer: &Offer, list: &str| is_among(offer, &list.split(',').map(str::trim).collect::<Vec<_>>());
    let mut offers: Vec<_> = library
        .offers()
        .filter(|offer| (include.is_empty() || is_listed(offer, &include)) && !is_listed(offer, &exclude))
        .filter(|offer| rte::job().placement.is_one_host() || !is_among(offer, &ONE_HOST))
        .filter(|offer| is_named() || !is_among(offer, &SOFTWARE))
        .filter(|offer| offer.facts.longest >= super::record::LONGEST)
        .collect();
    offers.sort_by_key(|offer| SOFTWARE.iter().position(|name| is_among(offer, &[name])));
    offers
}
