//! A profile's start, and its end: rank 0 takes the records, prints the table and writes the files.

use std::env;
use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::sync::{Once, OnceLock};

use crate::library::{Class, LIBRARY, Library};
use crate::recorder::{self, Record};
use crate::summary::Summary;
use crate::trace::{MOST_EVENTS, Trace};
use crate::{page, table};

/// Settled at the start, because a program may change its directory.
struct Places {
    folder: PathBuf,
    page: Option<PathBuf>,
    trace: Option<PathBuf>,
}

static PLACES: OnceLock<Places> = OnceLock::new();

/// For when `MPI_Init` has succeeded.
pub fn start() {
    let Some(found) = Library::find() else {
        return say_once("there is no profile, because the program has loaded another MPI library than oxmpi's");
    };
    let library = LIBRARY.get_or_init(|| found);
    // The files that the user named are the first job's. An empty name has no absolute form.
    let named =
        |variable| env::var_os(variable).filter(|_| !library.is_spawned()).and_then(|file| path::absolute(file).ok());
    let places = PLACES.get_or_init(|| Places {
        folder: env::current_dir().unwrap_or_default(),
        page: named("OXMPI_PROFILE_PAGE"),
        trace: named("OXMPI_PROFILE_TRACE"),
    });
    library.at_finalize(finish);
    let share = MOST_EVENTS / library.size(Class::Comm, library.world());
    recorder::start(library.host(), if places.trace.is_some() { share } else { 0 });
}

pub fn explain_sessions() {
    say_once("a profile covers the time from MPI_Init to MPI_Finalize, and this program has used only sessions");
}

/// Once in the job.
fn say_once(text: &str) {
    static SAID: Once = Once::new();
    if env::var_os("OMPI_COMM_WORLD_RANK").is_none_or(|rank| rank == "0") {
        SAID.call_once(|| say!("mpirun --profile: {text}"));
    }
}

/// A failure here is not the program's, so `MPI_Finalize` goes on.
extern "C" fn finish(_: usize, _: c_int, _: usize, _: usize) -> c_int {
    if let (Some(library), Some(places)) = (LIBRARY.get(), PLACES.get())
        && let Err(error) = report(library, places)
    {
        say!("mpirun --profile: there is no profile: {error}");
    }
    0
}

fn report(library: &Library, places: &Places) -> io::Result<()> {
    let own = postcard::to_stdvec(&recorder::finish()).map_err(io::Error::other)?;
    if library.rank(library.world()) != 0 {
        return library.funnel(&own, |_| {});
    }
    let command: Vec<_> = env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut summary = Summary::new(command.join(" "), library.size(Class::Comm, library.world()));
    let mut trace = places.trace.as_ref().map(|file| (file, Trace::create(file)));
    // Every rank must be heard, whatever fails, or it would wait for ever.
    let mut unreadable = None;
    library.funnel(&own, |bytes| match postcard::from_bytes::<Record>(bytes) {
        Ok(record) => {
            trace.iter_mut().for_each(|(_, trace)| trace.add(summary.ranks.len(), &record));
            summary.add(record);
        }
        Err(error) => unreadable = Some(io::Error::other(error)),
    })?;
    unreadable.map_or(Ok(()), Err)?;

    say!("{}", table::render(&summary));
    let program = command.first().and_then(|word| Path::new(word).file_name()).unwrap_or("mpi".as_ref());
    write_page(places, &program.to_string_lossy(), &page::render(&summary));
    if let Some((file, trace)) = trace {
        announce("trace", file, trace.finish());
    }
    Ok(())
}

/// A page that cannot go where the user said goes to the usual place, so that a long run is not lost.
fn write_page(places: &Places, program: &str, page: &str) {
    if places.page.as_ref().is_some_and(|file| announce("page", file, fs::write(file, page))) {
        return;
    }
    for attempt in 1.. {
        let number = if attempt == 1 { String::new() } else { format!("-{attempt}") };
        let file = places.folder.join(format!("{program}.profile{number}.html"));
        let written = File::create_new(&file).and_then(|mut file| file.write_all(page.as_bytes()));
        if !written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
            announce("page", &file, written);
            return;
        }
    }
}

fn announce(what: &str, file: &Path, written: io::Result<()>) -> bool {
    match &written {
        Ok(()) => say!("The {what} is {}", file.display()),
        Err(error) => say!("mpirun --profile: cannot write the {what} {}: {error}", file.display()),
    }
    written.is_ok()
}
