//! Partitioned communication.
