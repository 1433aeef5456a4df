//! The tool information interface.
