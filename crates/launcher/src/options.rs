//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::{ArgAction, CommandFactory, Parser};
use oxmpi_runtime::{OPEN_MPI_VERSION, VERSION};

static VERSION_TEXT: LazyLock<String> =
    LazyLock::new(|| format!("(Open MPI) {OPEN_MPI_VERSION}\n\nThis is oxmpi {VERSION}, a compatible implementation."));

/// The most ranks in a job.
pub const MOST_RANKS: u32 = 4096;

/// Starts an MPI job on this host.
///
/// Several programs join one job when a lone ":" separates them. Long options take one dash or two.
#[derive(Parser, Debug)]
#[command(name = "mpirun", version = VERSION_TEXT.as_str(), args_override_self = true, arg_required_else_help = true)]
pub struct Program {
    /// How many ranks run the program [default: one for each processor]
    #[arg(short = 'n', long = "np", visible_short_alias = 'c', alias = "n", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_RANKS)))]
    pub ranks: Option<u32>,

    /// Sets a variable in the ranks, which inherit the whole environment anyway
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    pub exports: Vec<OsString>,

    /// Sets a parameter for the whole job
    #[arg(long, aliases = ["gmca", "prtemca", "omca"], num_args = 2, allow_hyphen_values = true)]
    #[arg(value_names = ["NAME", "VALUE"])]
    pub mca: Vec<String>,

    /// The program's working directory
    #[arg(long, alias = "wd", value_name = "DIR")]
    pub wdir: Option<PathBuf>,

    /// Binds each rank to a hwthread, core or package, or to none
    #[arg(long, value_name = "OBJECT")]
    pub bind_to: Option<String>,

    /// Starts each line of output with its rank
    #[arg(long)]
    pub tag_output: bool,

    /// Ends the job after this long, with status 110
    #[arg(long, env = "MPIEXEC_TIMEOUT", value_name = "SECONDS")]
    pub timeout: Option<u32>,

    /// Does not say why the job ended
    #[arg(short, long)]
    pub quiet: bool,

    /// Accepted, and always in force
    #[arg(long, visible_alias = "allow-run-as-root", action = ArgAction::Count)]
    oversubscribe: u8,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

/// At least one program. Exits on `--help` or a mistake.
pub fn parse(arguments: impl Iterator<Item = OsString>) -> Vec<Program> {
    let arguments: Vec<_> = arguments.skip(1).collect();
    arguments.split(|word| word == ":").map(|words| Program::parse_from(with_two_dashes(words))).collect()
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
        let programs = super::parse(line.split(' ').map(Into::into));
        assert_eq!(programs.iter().map(|program| program.ranks).collect::<Vec<_>>(), [Some(2), Some(3)]);
        assert_eq!(programs[0].mca, ["btl", "^openib"]);
        assert_eq!(programs[0].command, ["./a", "-np", "7", "--help"]);
        assert!(programs[0].tag_output && programs[1].wdir.is_some());
    }
}
