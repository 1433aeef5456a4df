//! The command line.

use std::ffi::OsString;
use std::io;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::{ArgAction, CommandFactory, Parser};
use oxmpi_runtime::{OPEN_MPI_VERSION, VERSION, settings};

use crate::about;
use crate::place::MOST_RANKS;

static VERSION_TEXT: LazyLock<String> =
    LazyLock::new(|| format!("(Open MPI) {OPEN_MPI_VERSION}\n\nThis is oxmpi {VERSION}, a compatible implementation."));

/// Starts an MPI job.
///
/// Several programs join one job when a lone ":" separates them. Long options take one dash or two.
#[derive(Parser, Clone, Default, Debug)]
#[command(name = "mpirun", version = VERSION_TEXT.as_str(), args_override_self = true, arg_required_else_help = true)]
pub struct Program {
    /// How many ranks run the program [default: one for each slot]
    #[arg(short = 'n', long = "np", visible_short_alias = 'c', alias = "n", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_RANKS)))]
    pub ranks: Option<u32>,

    /// Sets a variable in the ranks, or passes ours to those on other hosts; NAME may end in *
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    pub exports: Vec<OsString>,

    /// Sets a parameter for the whole job
    #[arg(long, aliases = ["gmca", "prtemca", "omca"], num_args = 2, allow_hyphen_values = true)]
    #[arg(value_names = ["NAME", "VALUE"])]
    pub mca: Vec<String>,

    /// The program's working directory
    #[arg(long, alias = "wd", value_name = "DIR")]
    pub wdir: Option<PathBuf>,

    /// Folders to look for the program in, before PATH
    #[arg(long, value_name = "DIRS")]
    pub path: Option<OsString>,

    /// The hosts to use, each with one slot or as many as it says
    #[arg(short = 'H', long, alias = "hosts", value_name = "HOST[:SLOTS],...")]
    pub host: Vec<String>,

    /// A file with a host on each line, and optionally slots=N and max_slots=N
    #[arg(long, visible_alias = "machinefile", alias = "default-hostfile", value_name = "FILE")]
    pub hostfile: Option<PathBuf>,

    /// A file with a line like "rank 0=HOST slot=1:0-2" for each rank
    #[arg(long, visible_alias = "rf", value_name = "FILE")]
    pub rankfile: Option<PathBuf>,

    /// Deals ranks by slot, node, seq, an object, or ppr:N:OBJECT; :PE=N gives each N cores
    #[arg(long, value_name = "POLICY")]
    pub map_by: Option<String>,

    /// Numbers the ranks by slot, node, fill or span
    #[arg(long, value_name = "POLICY")]
    pub rank_by: Option<String>,

    /// Puts so many ranks on each host
    #[arg(short = 'N', long, value_name = "N")]
    npernode: Option<NonZero<u32>>,

    /// Puts so many ranks on each package
    #[arg(long, value_name = "N")]
    npersocket: Option<NonZero<u32>>,

    /// Puts one rank on each host
    #[arg(long)]
    pernode: bool,

    /// The same as --map-by node
    #[arg(long)]
    bynode: bool,

    /// Binds each rank to so many cores
    #[arg(long, alias = "cpus-per-rank", value_name = "N")]
    pub cpus_per_proc: Option<NonZero<usize>>,

    /// Counts hardware threads, not cores, as slots and processors
    #[arg(long)]
    pub use_hwthread_cpus: bool,

    /// Refuses to put more ranks on a host than it has slots
    #[arg(long)]
    pub nooversubscribe: bool,

    /// Puts no rank on this host
    #[arg(long)]
    pub nolocal: bool,

    /// Binds each rank to a hwthread, core, l1cache, l2cache, l3cache, numa or package, or to none
    #[arg(long, value_name = "OBJECT")]
    pub bind_to: Option<String>,

    /// Says on standard error what each rank is bound to
    #[arg(long)]
    pub report_bindings: bool,

    /// Prints each host's ranks before they start
    #[arg(long)]
    pub display_map: bool,

    /// The same as --display-map and --report-bindings
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = ["map", "bind", "bindings"])]
    display: Vec<String>,

    /// Where oxmpi is installed on other hosts [default: where it is here]
    #[arg(long, value_name = "DIR")]
    pub prefix: Option<PathBuf>,

    /// Takes the programs from a file, each with its options on a line
    #[arg(long, value_name = "FILE")]
    app: Option<PathBuf>,

    /// The rank that reads standard input, or none [default: 0]
    #[arg(long, value_name = "RANK")]
    stdin: Option<String>,

    /// Starts each line of output with the time
    #[arg(long)]
    pub timestamp_output: bool,

    /// Sends the ranks' standard error to standard output
    #[arg(long)]
    pub merge_stderr_to_stdout: bool,

    /// Also writes each rank's output to DIR/1/rank.N/stdout and stderr, or with :nocopy only there
    #[arg(long, value_name = "DIR[:nocopy]")]
    pub output_filename: Option<String>,

    /// Starts each line of output with its rank
    #[arg(long)]
    pub tag_output: bool,

    /// Says where the ranks are after this long, and ends the job with status 110
    #[arg(long, env = "MPIEXEC_TIMEOUT", value_name = "SECONDS")]
    pub timeout: Option<u32>,

    /// Ends the job, with status 35, once a deadlock has been reported
    #[arg(long)]
    pub abort_on_deadlock: bool,

    /// Prints the time spent in each MPI call, and writes a page about it
    #[arg(long)]
    pub profile: bool,

    /// Profiles, and writes the page there [default: a new PROGRAM.profile.html]
    #[arg(long, value_name = "FILE")]
    pub profile_page: Option<PathBuf>,

    /// Profiles, and also writes a trace for Perfetto
    #[arg(long, value_name = "FILE")]
    pub profile_trace: Option<PathBuf>,

    /// Does not say why the job ended
    #[arg(short, long)]
    pub quiet: bool,

    /// Accepted, and always in force
    #[arg(long, visible_alias = "allow-run-as-root", action = ArgAction::Count)]
    oversubscribe: u8,

    /// The program and its arguments
    #[arg(required_unless_present = "app", trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

impl Program {
    /// The first program's options, with those that concern the whole job taken from any.
    pub fn for_whole_job(programs: &[Self]) -> Self {
        let mut whole = programs.first().cloned().unwrap_or_default();
        for program in programs {
            macro_rules! gather {
                ($($flag:ident)*; $($value:ident)*) => {
                    $(whole.$flag |= program.$flag;)*
                    $(whole.$value = whole.$value.or_else(|| program.$value.clone());)*
                };
            }
            gather!(use_hwthread_cpus nooversubscribe nolocal report_bindings display_map timestamp_output
                merge_stderr_to_stdout tag_output quiet abort_on_deadlock profile; profile_page profile_trace
                rankfile bind_to prefix stdin output_filename timeout);
            whole.display_map |= program.display.iter().any(|what| what == "map");
            whole.report_bindings |= program.display.iter().any(|what| what != "map");
        }
        whole
    }

    /// What the older flags say, as a value of `--map-by`.
    pub fn older_map_by(&self) -> Option<String> {
        let per_node = self.npernode.map(NonZero::get).or(self.pernode.then_some(1)).map(|n| format!("ppr:{n}:node"));
        per_node.or(self.npersocket.map(|n| format!("ppr:{n}:package"))).or(self.bynode.then(|| "node".into()))
    }

    /// The rank that reads standard input.
    pub fn reader(&self, size: usize) -> io::Result<Option<u32>> {
        match self.stdin.as_deref().unwrap_or("0") {
            "none" => Ok(None),
            text if text.parse().is_ok_and(|rank: u32| (rank as usize) < size) => Ok(text.parse().ok()),
            text => refuse!("--stdin {text}: it must be none, or a rank below {size}"),
        }
    }
}

/// At least one program. Exits on `--help` or a mistake.
pub fn parse(arguments: &[OsString]) -> io::Result<Vec<Program>> {
    let split = |words: &[OsString]| -> Vec<_> {
        words.split(|word| word == ":").map(|words| Program::parse_from(with_two_dashes(words))).collect()
    };
    let mut programs = split(arguments);
    if let Some(file) = programs[0].app.clone() {
        if !programs[0].command.is_empty() {
            refuse!("--app takes the place of the programs on the command line");
        }
        programs.clear();
        for (number, line) in (1..).zip(settings::read_text(&file).map_err(about(file.display()))?.lines()) {
            let Some(words) = shlex::split(line) else {
                refuse!("{}, line {number}: a quote is not closed", file.display())
            };
            if !words.is_empty() {
                // The command line's options count for every line.
                programs.extend(split(&[arguments, &words.iter().map(OsString::from).collect::<Vec<_>>()].concat()));
            }
        }
    }
    if programs.is_empty() || programs.iter().any(|program| program.command.is_empty()) {
        refuse!("--app needs a file with a program on each line");
    }
    Ok(programs)
}

/// Rewrites `-np` as `--np`, up to the program's name.
fn with_two_dashes(words: &[OsString]) -> Vec<OsString> {
    let mut command = Program::command();
    command.build();
    let (mut rewritten, mut words) = (vec![OsString::from("mpirun")], words.iter());
    while let Some(word) = words.next() {
        let name = word.to_str().and_then(|word| word.strip_prefix('-')).map(|name| name.trim_start_matches('-'));
        let long = command.get_arguments().find(|option| {
            let mut names = option.get_long().into_iter().chain(option.get_all_aliases().into_iter().flatten());
            names.any(|long| Some(long) == name)
        });
        let short = || {
            let is_named = |letter: &char| name == Some(letter.encode_utf8(&mut [0; 4]));
            command.get_arguments().find(|option| option.get_short_and_visible_aliases().iter().flatten().any(is_named))
        };
        rewritten.push(long.and(name).map_or_else(|| word.clone(), |name| format!("--{name}").into()));
        if name.is_none() {
            break;
        }
        let values = long.or_else(short).and_then(|option| option.get_num_args()).map_or(0, |range| range.min_values());
        rewritten.extend(words.by_ref().take(values).cloned());
    }
    rewritten.extend(words.cloned());
    rewritten
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_end_at_the_program_and_take_one_dash() {
        let line = "mpirun -np 2 -mca btl ^openib -x A=1 -tag-output ./a -np 7 --help : -n 3 --wdir=/ b";
        let programs = super::parse(&line.split(' ').skip(1).map(Into::into).collect::<Vec<_>>()).unwrap();
        assert_eq!(programs.iter().map(|program| program.ranks).collect::<Vec<_>>(), [Some(2), Some(3)]);
        assert_eq!(programs[0].mca, ["btl", "^openib"]);
        assert_eq!(programs[0].command, ["./a", "-np", "7", "--help"]);
        assert!(programs[0].tag_output && programs[1].wdir.is_some());
    }
}
