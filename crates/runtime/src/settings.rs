//! Where the value of an MCA parameter comes from: the environment, then the user's file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

/// `mpirun --mca NAME VALUE` sets this variable in each rank.
pub fn variable(name: &str) -> String {
    format!("OMPI_MCA_{name}")
}

pub fn lookup(name: &str) -> Option<String> {
    static FILE: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let path = env::var_os("HOME").map(|home| Path::new(&home).join(".openmpi/mca-params.conf"));
        parse(&String::from_utf8_lossy(&path.and_then(|path| fs::read(path).ok()).unwrap_or_default()))
    });
    env::var(variable(name)).or_else(|_| env::var(format!("PRTE_MCA_{name}"))).ok().or_else(|| FILE.get(name).cloned())
}

/// Reads `name = value` lines.
fn parse(text: &str) -> HashMap<String, String> {
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    let pairs = lines.filter_map(|line| line.split('#').next()?.split_once('='));
    pairs.map(|(name, value)| (name.trim().to_lowercase(), value.trim().trim_matches('"').to_owned())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let untidy = "\u{feff}BTL\t=  self,sm \r\n\r\n# a = comment\r\nmpi_yield_when_idle = \"1\" # why\r\n";
        assert_eq!(super::parse(untidy), super::parse("btl=self,sm\nmpi_yield_when_idle=1\n"));
        assert_eq!(super::parse(untidy)["btl"], "self,sm");
    }
}
