//! What `--map-by`, `--rank-by`, `--bind-to` and their older spellings ask for.

use std::io;
use std::path::PathBuf;

use oxmpi_runtime::launch_parameters::{BIND_TO, MAP_BY, RANK_BY};
use oxmpi_runtime::topology::Object;

use super::number;
use crate::about;
use crate::options::Program;

/// How ranks are dealt to hosts.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    /// Fill each host's slots before the next.
    Fill,
    /// One to each host in turn.
    Cycle,
    /// One to each line of the hostfile.
    Sequence,
    /// So many for each object.
    PerObject(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ranking {
    /// Host by host, and within one as they were mapped.
    Slot,
    /// One from each host in turn.
    Node,
    /// Object by object.
    Fill,
    /// One from each object of every host in turn.
    Span,
    /// Host by host, and one from each of its objects in turn.
    Cycle,
}

pub struct Policy {
    pub spread: Spread,
    /// What ranks are dealt to within a host.
    pub object: Object,
    pub ranking: Ranking,
    /// `Host` is no binding, and `None` is no wish.
    pub bind_to: Option<Object>,
    /// Whether `bind_to` only follows from the mapping, and yields on a host with too many ranks.
    pub binding_is_implied: bool,
    /// What counts as one processor, and how many of them a rank gets.
    pub processor: Object,
    pub processors: Option<usize>,
    pub keeps_to_slots: bool,
    pub not_here: bool,
    pub rankfile: Option<PathBuf>,
    is_shown: bool,
}

pub fn object(name: &str) -> io::Result<Object> {
    Ok(match name.to_lowercase().as_str() {
        "hwthread" => Object::Thread,
        "core" => Object::Core,
        "l1cache" => Object::L1,
        "l2cache" => Object::L2,
        "l3cache" => Object::L3,
        "numa" => Object::Numa,
        "socket" | "package" => Object::Package,
        "node" | "board" | "none" => Object::Host,
        _ => refuse!("{name:?} is not hwthread, core, l1cache, l2cache, l3cache, numa, package or node"),
    })
}

fn positive(text: &str) -> io::Result<usize> {
    Some(number(text)?).filter(|&number| number > 0).ok_or_else(|| io::Error::other("the number must be above 0"))
}

impl Policy {
    pub fn new(program: &Program, whole_job: &Program) -> io::Result<Self> {
        let given = |get: fn(&Program) -> Option<String>| get(program).or_else(|| get(whole_job));
        let mut policy = Self {
            spread: Spread::Fill,
            object: Object::Host,
            ranking: Ranking::Slot,
            bind_to: None,
            binding_is_implied: false,
            processor: if whole_job.use_hwthread_cpus { Object::Thread } else { Object::Core },
            processors: program.cpus_per_proc.or(whole_job.cpus_per_proc).map(|count| count.get()),
            keeps_to_slots: whole_job.nooversubscribe,
            not_here: whole_job.nolocal,
            rankfile: whole_job.rankfile.clone(),
            is_shown: whole_job.report_bindings,
        };
        let map_by = given(|it| it.map_by.clone()).or_else(|| MAP_BY.value());
        let mappings: Vec<_> = map_by.into_iter().chain(given(Program::older_map_by)).collect();
        for text in &mappings {
            policy.read_map_by(text).map_err(about(format_args!("--map-by {text}")))?;
        }
        if let Some(text) = given(|it| it.bind_to.clone()).or_else(|| BIND_TO.value()) {
            // Its qualifiers allow what is always allowed here.
            let name = text.split(':').next().unwrap_or_default();
            policy.bind_to = Some(object(name).map_err(about(format_args!("--bind-to {text}")))?);
        } else if policy.processors.is_some() {
            policy.bind_to = Some(policy.processor);
        } else if policy.object != Object::Host {
            (policy.bind_to, policy.binding_is_implied) = (Some(policy.object), true);
        }
        if let Some(object) = policy.bind_to.filter(|_| mappings.is_empty()) {
            (policy.object, policy.ranking) = (object, Ranking::Fill);
        }
        if let Some(text) = given(|it| it.rank_by.clone()).or_else(|| RANK_BY.value()) {
            policy.ranking = ranking(&text.to_lowercase()).map_err(about(format_args!("--rank-by {text}")))?;
        }
        if policy.bind_to == Some(Object::Thread) || policy.object == Object::Thread {
            policy.processor = Object::Thread;
        }
        // A rank with several processors cannot stay within one.
        if policy.processors.is_some() && policy.object <= Object::Core && policy.spread == Spread::Fill {
            policy.object = Object::Host;
        }
        Ok(policy)
    }

    fn read_map_by(&mut self, text: &str) -> io::Result<()> {
        let mut words = text.split([':', ',']);
        match words.next().unwrap_or_default().to_lowercase().as_str() {
            "" | "slot" | "rankfile" => {}
            "node" => (self.spread, self.ranking) = (Spread::Cycle, Ranking::Node),
            "seq" => self.spread = Spread::Sequence,
            "ppr" => {
                let (Some(count), Some(name)) = (words.next(), words.next()) else { refuse!("write ppr:N:OBJECT") };
                (self.spread, self.object) = (Spread::PerObject(positive(count)?), object(name)?);
            }
            name => (self.object, self.ranking) = (object(name)?, Ranking::Fill),
        }
        for word in words {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            match key.to_lowercase().as_str() {
                "pe" => self.processors = Some(positive(value)?),
                "file" => self.rankfile = Some(value.into()),
                "span" if self.spread == Spread::Fill => (self.spread, self.ranking) = (Spread::Cycle, Ranking::Span),
                "hwtcpus" => self.processor = Object::Thread,
                "corecpus" => self.processor = Object::Core,
                "nolocal" => self.not_here = true,
                "nooversubscribe" => self.keeps_to_slots = true,
                "oversubscribe" | "span" | "inherit" | "noinherit" => {}
                _ => {
                    refuse!("{word:?} is not PE=N, SPAN, OVERSUBSCRIBE, NOOVERSUBSCRIBE, NOLOCAL, HWTCPUS or FILE=NAME")
                }
            }
        }
        Ok(())
    }

    pub fn needs_topology(&self) -> bool {
        let objects = [Some(self.object), self.bind_to];
        self.is_shown || self.processors.is_some() || objects.iter().flatten().any(|&object| object != Object::Host)
    }
}

fn ranking(text: &str) -> io::Result<Ranking> {
    Ok(match text.split_once(':').unwrap_or((text, "")) {
        ("slot", _) => Ranking::Slot,
        ("node", _) => Ranking::Node,
        ("span", _) | (_, "span") => Ranking::Span,
        ("fill" | "core" | "hwthread", _) | (_, "fill") => Ranking::Fill,
        (name, _) if object(name).is_ok() => Ranking::Cycle,
        _ => refuse!("it is not slot, node, fill, span or an object"),
    })
}
