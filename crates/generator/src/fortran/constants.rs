//! Constants, special addresses and `MPI_Sizeof`. What `mpif.h` has of them suits both fixed and free form.

use super::Dialect;
use crate::values::{Handle, integers};

/// Those that C lacks.
const OWN: [(&str, i32); 8] = [
    ("MPI_INTEGER_KIND", 4),
    ("MPI_ADDRESS_KIND", 8),
    ("MPI_OFFSET_KIND", 8),
    ("MPI_COUNT_KIND", 8),
    ("MPI_STATUS_SIZE", 6),
    ("MPI_SOURCE", 1),
    ("MPI_TAG", 2),
    ("MPI_ERROR", 3),
];

/// Variables that mean something by their addresses: name, type and shape.
const SENTINELS: [[&str; 3]; 10] = [
    ["BOTTOM", "integer", ""],
    ["IN_PLACE", "integer", ""],
    ["BUFFER_AUTOMATIC", "integer", ""],
    ["ARGV_NULL", "character", "(1)"],
    ["ARGVS_NULL", "character", "(1, 1)"],
    ["ERRCODES_IGNORE", "integer", "(1)"],
    ["UNWEIGHTED", "integer", "(1)"],
    ["WEIGHTS_EMPTY", "integer", "(1)"],
    ["STATUS_IGNORE", "integer", "(MPI_STATUS_SIZE)"],
    ["STATUSES_IGNORE", "integer", "(MPI_STATUS_SIZE, 1)"],
];

/// What `MPI_Sizeof` takes: Open MPI's name for the type, the type, and its size.
pub const SIZED_TYPES: [(&str, &str, usize); 12] = [
    ("character", "character", 1),
    ("logical", "logical", 4),
    ("int8", "integer(1)", 1),
    ("int16", "integer(2)", 2),
    ("int32", "integer(4)", 4),
    ("int64", "integer(8)", 8),
    ("real32", "real(4)", 4),
    ("real64", "real(8)", 8),
    ("real128", "real(16)", 16),
    ("complex32", "complex(4)", 8),
    ("complex64", "complex(8)", 16),
    ("complex128", "complex(16)", 32),
];

fn parameter(fortran_type: &str, name: &str, value: impl std::fmt::Display) -> String {
    format!("{fortran_type} {name}\nparameter ({name}={value})\n")
}

pub fn all(dialect: Dialect, header: &str, handles: &[Handle]) -> String {
    let f08 = dialect == Dialect::F08;
    let only_c = |name: &str| {
        name.starts_with("MPI_F_")
            || name.starts_with("OMPI_HAVE_")
            || name.starts_with("MPI_T_") && !name.contains("_ERR_")
    };
    let mut text = String::new();
    for (name, value) in OWN
        .into_iter()
        .chain(integers(header))
        .filter(|(name, _)| (name.contains("MPI_") || name.starts_with("MPIX_")) && !only_c(name))
    {
        let fortran_type = if name == "MPI_DISPLACEMENT_CURRENT" { "integer(MPI_OFFSET_KIND)" } else { "integer" };
        // A string has no terminator.
        text += &parameter(fortran_type, name, value - i32::from(name.starts_with("MPI_MAX_")));
    }
    for name in ["MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"] {
        text += &parameter("logical", name, format!(".{f08}."));
    }
    for Handle { name, c_type, fortran, .. } in handles {
        text += &match name {
            Some(name) if f08 => parameter(&format!("type({c_type})"), name, format!("{c_type}({fortran})")),
            Some(name) => parameter("integer", name, fortran),
            None => continue,
        };
    }
    for [name, fortran_type, shape] in SENTINELS {
        let block = format!("mpi_fortran_{}", name.to_lowercase());
        let binding = format!("bind(C, name=\"{block}_\") :: MPI_{name}");
        text += &match name {
            _ if !f08 => format!("{fortran_type} MPI_{name}{shape}\ncommon /{block}/ MPI_{name}\n"),
            "STATUS_IGNORE" => format!("type(MPI_Status), target, {binding}\n"),
            "STATUSES_IGNORE" => format!("type(MPI_Status), target, {binding}(1)\n"),
            _ => format!("{fortran_type}, target, {binding}{shape}\n"),
        };
    }
    text
}

pub fn sizeof_name(family: &str, rank: usize) -> String {
    if rank == 0 { format!("MPI_Sizeof_{family}_scalar") } else { format!("MPI_Sizeof_{family}_r{rank}") }
}

/// A specific for each rank, because a program that includes them may be held to a standard without assumed rank.
pub fn sizeof(prefix: &str, most_ranks: usize) -> String {
    let mut text = format!("interface {prefix}MPI_Sizeof\n");
    for (family, fortran_type, _) in SIZED_TYPES {
        for rank in 0..=most_ranks {
            let shape = if rank == 0 { String::new() } else { format!("({}*)", "1,".repeat(rank - 1)) };
            text += &format!("subroutine {prefix}{}(x, size, ierror)\n", sizeof_name(family, rank));
            text += &format!("{fortran_type} x{shape}\ninteger size, ierror\noptional ierror\nend subroutine\n");
        }
    }
    text + "end interface\n"
}
