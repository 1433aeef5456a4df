//! The Fortran interface.
