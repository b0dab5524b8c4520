//! FPGA accelerators from Rust.

pub mod builder;
pub mod data;
pub mod error;
pub mod fixed;
mod ir;
pub mod library;
mod lower;
mod precision;
pub mod sim;
pub mod tools;
