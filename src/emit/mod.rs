//! Text for other tools: Verilog, and the description of its interface. Nothing is decided here.

mod expression;
mod interface;
mod names;
mod verilog;

pub use interface::{Interface, PinInfo, PortInfo};
pub use verilog::verilog;
