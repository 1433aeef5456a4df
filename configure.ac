AC_INIT([oxmpi], m4_esyscmd_s([sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml]))
AC_CONFIG_SRCDIR([mpi.h.in])
AC_CONFIG_AUX_DIR([config])
AM_INIT_AUTOMAKE([foreign tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_LN_S
AC_CHECK_TOOL([LD], [ld])
AC_CHECK_TOOL([AR], [ar])
AC_CHECK_TOOL([READELF], [readelf], [readelf])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test -z "$LD" || test -z "$AR" || test -z "$OBJCOPY"],
      [AC_MSG_ERROR([ld, ar and objcopy are needed; install binutils])])
AC_ARG_VAR([CARGO], [Rust's build tool])
AC_PATH_PROG([CARGO], [cargo], [], [$PATH:$HOME/.cargo/bin])
AS_IF([test -z "$CARGO"], [AC_MSG_ERROR([cargo is needed; install Rust from https://rustup.rs])])

AC_ARG_ENABLE([debug], [AS_HELP_STRING([--enable-debug], [build quickly, with assertions and little optimisation])])
dnl A call's checks and its collective's futures are many small layers, which pay only when they are flattened.
AS_IF([test "$enable_debug" = yes], [PROFILE=dev PROFILE_DIR=debug],
      [PROFILE=release PROFILE_DIR=release RUSTC_FLAGS='-C llvm-args=-inline-threshold=900'])
AC_SUBST([RUSTC_FLAGS])
AC_SUBST([PROFILE])
AC_SUBST([PROFILE_DIR])

dnl OXMPI_OPTIONAL(name, test, Debian package, what it is for)
AC_DEFUN([OXMPI_OPTIONAL], [
  AS_IF([$2 >/dev/null 2>&1], [found=found], [found="not found (package $3)"])
  summary="$summary
$(printf '  %-10s %s; %s' '$1' "$found" '$4')"])
AS_IF([pkg-config --atleast-version=2 hwloc], [], [AC_MSG_ERROR([hwloc 2 is needed; install libhwloc-dev and pkg-config])])
OXMPI_OPTIONAL([libfabric], [pkg-config --atleast-version=1.13 libfabric], [libfabric-dev], [for RDMA fabrics])
AS_IF([test "$found" = found], [OFI=ofi])
AC_SUBST([OFI])
m4_include([ompi-compat/fortran/configure.m4])
AC_SUBST([FC], ["${FC:-gfortran}"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<SUMMARY

oxmpi $PACKAGE_VERSION
  prefix     $prefix
  profile    $PROFILE
  Rust       $("$CARGO" --version)$summary
SUMMARY
