//! The external32 representation.
