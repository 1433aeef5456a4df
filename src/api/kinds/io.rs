//! The kinds that only files use.
