//! Engines that run a design.

pub mod rtl;
