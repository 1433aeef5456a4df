//! The kinds that only windows use.
