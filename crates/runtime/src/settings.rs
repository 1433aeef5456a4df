//! Where the value of an MCA parameter comes from: the environment, the user's file, then the installation's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fmt, fs};

use crate::install;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Variable(String),
    File(PathBuf),
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(formatter, "environment ({name})"),
            Self::File(path) => write!(formatter, "file ({})", path.display()),
        }
    }
}

/// The stronger one comes first.
static FILES: LazyLock<Vec<(PathBuf, HashMap<String, String>)>> = LazyLock::new(|| {
    let user = env::var_os("HOME").map(|home| Path::new(&home).join(".openmpi/mca-params.conf"));
    let site = install::sysconfdir().map(|folder| folder.join("openmpi-mca-params.conf"));
    let read = |path: PathBuf| read_text(&path).ok().map(|text| (path, parse(&text)));
    user.into_iter().chain(site).filter_map(read).collect()
});

/// `mpirun --mca NAME VALUE` sets this variable in each rank.
pub fn variable(name: &str) -> String {
    format!("OMPI_MCA_{name}")
}

pub fn lookup(name: &str) -> Option<String> {
    find(name).map(|(value, _)| value)
}

pub fn find(name: &str) -> Option<(String, Source)> {
    let in_variable = |variable: String| Some((env::var(&variable).ok()?, Source::Variable(variable)));
    let in_file = || FILES.iter().find_map(|(path, file)| Some((file.get(name)?.clone(), Source::File(path.clone()))));
    in_variable(variable(name)).or_else(|| in_variable(format!("PRTE_MCA_{name}"))).or_else(in_file)
}

/// The parameters whose values come from files.
pub fn from_files() -> impl Iterator<Item = (&'static str, String)> {
    FILES.iter().flat_map(|(_, file)| file.keys()).filter_map(|name| Some((name.as_str(), lookup(name)?)))
}

/// A text file that a user wrote, in UTF-8 or in what its byte-order mark says.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads `name = value` lines.
fn parse(text: &str) -> HashMap<String, String> {
    let pairs = text.lines().filter_map(|line| line.split('#').next()?.split_once('='));
    pairs.map(|(name, value)| (name.trim().to_lowercase(), value.trim().trim_matches(['"', '\'']).to_owned())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_untidy_file_reads_like_a_clean_one() {
        let untidy = "BTL\t=  self,sm \r\n\r\n# a = comment\r\nmpi_yield_when_idle = \"1\" # why\r\n";
        assert_eq!(super::parse(untidy), super::parse("btl=self,sm\nmpi_yield_when_idle=1\n"));
        assert_eq!(super::parse(untidy)["btl"], "self,sm");
    }
}
