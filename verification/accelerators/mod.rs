//! Controllers, memories, streams and DRAM, and the gallery's designs that use them.

mod black_box;
mod command;
mod controllers;
mod diagnoses;
mod dram;
mod gallery;
mod memories;
mod plain;
mod schedules;
mod streams;
