//! x
mod fuzz;
