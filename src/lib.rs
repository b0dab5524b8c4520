//! FPGA accelerators from Rust.

pub mod error;
pub mod fixed;
