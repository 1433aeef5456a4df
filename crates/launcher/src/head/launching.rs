//! From a wish for a job to its running ranks: survey the hosts if need be, place the ranks, and order their start.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::{io, mem};

use super::ending::Phase;
use super::job::{Cause, Job};
use super::{Event, Head, Remote, environment};
use crate::agent::Agent;
use crate::input;
use crate::options::Program;
use crate::place::{self, Demand, Hosts, LOCAL};
use crate::protocol::{Launch, Order, Seat, Who};

pub struct Wish {
    pub demands: Vec<Demand>,
    /// The directory that it comes from.
    pub folder: OsString,
    /// Who is spawning it, and at which port.
    pub parent: Option<(Who, String)>,
}

impl Wish {
    pub fn new(programs: Vec<Program>, hosts: &mut Hosts) -> io::Result<Self> {
        Ok(Self { demands: Demand::of_each(programs, hosts)?, folder: environment::working_directory(), parent: None })
    }

    fn asker(&self) -> Option<Who> {
        self.parent.as_ref().map(|(who, _)| *who)
    }

    fn unsurveyed(&self, hosts: &Hosts) -> BTreeSet<usize> {
        let needed = self.demands.iter().flat_map(|demand| demand.hosts_to_survey(hosts));
        needed.filter(|&host| hosts[host].topology.is_none()).collect()
    }
}

impl Head {
    pub(super) fn grant_wishes(&mut self) {
        if self.phase != Phase::Running {
            self.wishes.clear();
        }
        for wish in mem::take(&mut self.wishes) {
            match self.grant(&wish) {
                Ok(true) => {}
                Ok(false) => self.wishes.push(wish),
                Err(error) => self.deny(wish.asker(), 1, error.to_string()),
            }
        }
    }

    /// A job that cannot be spawned is an error for its parent alone.
    fn deny(&mut self, asker: Option<Who>, status: u8, text: String) {
        match asker {
            Some(who) => self.answer(who, Err(text)),
            None => self.fail(Cause::Launch, status, text),
        }
    }

    /// Returns false while it waits for surveys.
    fn grant(&mut self, wish: &Wish) -> io::Result<bool> {
        let unsurveyed = wish.unsurveyed(&self.hosts);
        for &host in &unsurveyed {
            self.reach(host)?;
            if !mem::replace(&mut self.hosts[host].is_asked, true) {
                self.tell(host, Order::Survey);
            }
        }
        if unsurveyed.is_empty() {
            self.launch(wish)?;
        }
        Ok(unsurveyed.is_empty())
    }

    /// Orders may follow at once: they wait in the wire, so all hosts start in parallel.
    fn reach(&mut self, host: usize) -> io::Result<()> {
        if host != LOCAL && !self.remotes.contains_key(&host) {
            let post = self.post.clone();
            let deliver = move |report| post(Event::Heard(host, report));
            let agent = Agent::start(&self.hosts[host].name, self.options.prefix.as_deref(), deliver)?;
            self.remotes.insert(host, Remote { agent, has_answered: false });
        }
        Ok(())
    }

    fn launch(&mut self, wish: &Wish) -> io::Result<()> {
        let busy = self.jobs.values().flat_map(|job| &job.ranks).filter(|rank| rank.alive).map(|rank| rank.host);
        let places = place::ranks(&wish.demands, &self.hosts, busy.clone())?;
        let universe = self.hosts.universe().max(busy.count() + places.len()) as u32;
        let (mut parts, mut counts) = (BTreeMap::<_, Vec<Seat>>::new(), vec![0; wish.demands.len()]);
        for (host, seat) in &places {
            parts.entry(*host).or_default().push(seat.clone());
            counts[seat.program as usize] += 1;
        }
        parts.keys().try_for_each(|&host| self.reach(host))?;

        let is_first = wish.parent.is_none();
        let reader = if is_first { self.options.reader(places.len())? } else { None };
        if is_first && self.options.display_map {
            print!("{}", place::describe_map(&parts, &self.hosts));
        }
        if let Some(host) = reader.map(|rank| places[rank as usize].0).filter(|&host| host != LOCAL) {
            let post = self.post.clone();
            self.input_in_flight = Some(input::send(move |part| post(Event::Relay(host, Order::Input(part)))));
        }
        self.one_rank |= is_first && places.len() == 1;
        self.last_job += 1;
        // Numbered as they first appear, so that they are dense and rank 0 is on host 0.
        let mut numbers = BTreeMap::new();
        let number = |(host, _): &(usize, Seat)| {
            let next = numbers.len() as u32;
            *numbers.entry(*host).or_insert(next)
        };
        let common = Launch {
            job: self.last_job,
            id: oxmpi_runtime::random()?,
            hosts: places.iter().map(number).collect(),
            universe,
            parent: wish.parent.as_ref().map(|(_, port)| port.clone()),
            may_bind: is_first && wish.demands.iter().all(Demand::leaves_binding_open),
            reader,
            ..Launch::default()
        };
        let mut job = Job::new(places.iter().map(|(host, _)| *host), wish.asker().map(|who| (who, counts)));
        job.awaited = parts.keys().copied().collect();
        self.jobs.insert(self.last_job, job);
        // Our own host comes last, since starting its ranks keeps us busy.
        for (host, seats) in parts.into_iter().rev() {
            let describe =
                |it: &Demand| environment::executable(&it.program, &self.options, &wish.folder, host != LOCAL);
            let programs = wish.demands.iter().map(describe).collect();
            let is_imagined = self.hosts[host].topology.as_ref().is_some_and(|topology| !topology.is_real);
            self.tell(host, Order::Launch(Box::new(Launch { programs, seats, is_imagined, ..common.clone() })));
        }
        Ok(())
    }

    pub(super) fn on_launched(&mut self, host: usize, number: u32, outcome: Result<Vec<Vec<usize>>, (u8, String)>) {
        let Some(job) = self.jobs.get_mut(&number) else { return };
        let bindings = match outcome {
            Ok(bindings) => bindings,
            Err((status, why)) if host == LOCAL => return self.cancel(number, status, why),
            Err((status, why)) => return self.cancel(number, status, format!("on {}: {why}", self.hosts[host].name)),
        };
        if self.options.report_bindings {
            let ranks = (0..job.ranks.len()).filter(|&rank| job.ranks[rank].host == host);
            for (rank, cpus) in ranks.zip(bindings) {
                eprintln!(
                    "[{}] Rank {rank} {}",
                    self.hosts[host].name,
                    place::describe_binding(&cpus, &self.hosts[host])
                );
            }
        }
        job.awaited.remove(&host);
        if let Some((who, counts)) = job.asker.take_if(|_| job.awaited.is_empty()) {
            self.answer(who, Ok(counts.iter().flat_map(|count| count.to_le_bytes()).collect()));
        }
    }

    fn cancel(&mut self, number: u32, status: u8, text: String) {
        let job = self.jobs.remove(&number).expect("the job is known");
        self.tell_all(|| Order::Cancel(number));
        self.deny(job.asker.map(|(who, _)| who), status, text);
    }

    /// Denies all that waits for `host`.
    pub(super) fn on_unreachable(&mut self, host: usize, text: &str) {
        self.hosts[host].is_asked = false;
        let wishes: Vec<_> = self.wishes.extract_if(.., |wish| wish.unsurveyed(&self.hosts).contains(&host)).collect();
        wishes.iter().for_each(|wish| self.deny(wish.asker(), 1, text.into()));
        let jobs = self.jobs.iter().filter(|(_, job)| job.awaited.contains(&host)).map(|(&number, _)| number);
        jobs.collect::<Vec<_>>().into_iter().for_each(|number| self.cancel(number, 1, text.into()));
    }
}
