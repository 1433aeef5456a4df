//! The parameters that only `mpirun` reads.

pub struct Parameter {
    pub name: &'static str,
    pub synonyms: &'static [&'static str],
    pub default: &'static str,
    pub meaning: &'static str,
}

impl Parameter {
    /// `None` if it is empty.
    pub fn value(&self) -> Option<String> {
        let given = [self.name].iter().chain(self.synonyms).find_map(|name| crate::settings::lookup(name));
        Some(given.unwrap_or_else(|| self.default.into())).filter(|value| !value.is_empty())
    }
}

macro_rules! parameters {
    ($($constant:ident: $name:literal $(| $synonym:literal)* = $default:literal, $meaning:literal;)*) => {
        $(pub const $constant: Parameter =
            Parameter { name: $name, synonyms: &[$($synonym),*], default: $default, meaning: $meaning };)*
        pub const ALL: &[Parameter] = &[$($constant),*];
    };
}

parameters! {
    BIND_TO: "hwloc_base_binding_policy" | "hwloc_default_binding_policy" = "", "The default of --bind-to";
    MAP_BY: "rmaps_base_mapping_policy" | "rmaps_default_mapping_policy" = "", "The default of --map-by";
    RANK_BY: "rmaps_base_ranking_policy" | "rmaps_default_ranking_policy" = "", "The default of --rank-by";
    HOSTFILE: "orte_default_hostfile" | "prte_default_hostfile" = "", "The hostfile of a job that names no hosts";
    SLOTS: "orte_set_default_slots" | "prte_set_default_slots" = "",
        "The slots of a host that is given none: a number, cores, hwthreads or packages";
    EXPORTS: "mca_base_env_list" = "", "More values of -x, with semicolons between them";
    AGENT: "plm_rsh_agent" | "plm_ssh_agent" | "orte_rsh_agent" = "",
        "The command that reaches other hosts; by default srun inside a Slurm allocation, else ssh";
    AGENT_ARGUMENTS: "plm_rsh_args" | "plm_ssh_args" = "", "More arguments for that command";
    LAUNCH_TIMEOUT: "plm_launch_timeout" = "120", "Seconds that another host has to answer at first; 0 is for ever";
    SILENCE_TIMEOUT: "plm_silence_timeout" = "15", "Seconds of silence after which a host is lost; 0 is never";
}
