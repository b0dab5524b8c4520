//! The devices that hardware is made for: what blocks they have, and how long their logic takes.

mod area;
mod timing;

pub use area::Area;
pub use timing::{DEFAULT_PERIOD, Delay, Timing};

/// A family of FPGAs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// Lattice ECP5, as the LFE5U-85F of speed grade 6
    #[default]
    Ecp5,
    /// Lattice iCE40, as the HX8K, which has no DSP blocks
    Ice40,
    /// Xilinx 7-series, as the XC7A100T
    Xilinx,
}

/// A device's multiplier blocks.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub count: usize,
    /// The bits of the two signed operands, the wider first.
    pub bits: [u32; 2],
}

impl Target {
    pub(crate) fn blocks(self) -> Option<Blocks> {
        match self {
            Self::Ecp5 => Some(Blocks { count: 156, bits: [18, 18] }),
            Self::Ice40 => None,
            Self::Xilinx => Some(Blocks { count: 240, bits: [25, 18] }),
        }
    }
}

/// Which products take DSP blocks. The others are made of adders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Dsp {
    /// Those for which a block saves logic; a product with a constant only if a target is named
    #[default]
    Auto,
    /// Only those of two variables
    Variable,
    /// None
    None,
}

/// What the user says of the device.
#[derive(Clone, Copy, Default)]
pub struct Device {
    /// Without one the Verilog suits any device, and is timed as for the default.
    pub target: Option<Target>,
    pub dsp: Dsp,
}

impl Device {
    pub fn timing(self) -> &'static Timing {
        self.target.unwrap_or_default().timing()
    }

    /// The blocks that products may take.
    pub fn blocks(self) -> Option<Blocks> {
        self.target.unwrap_or_default().blocks().filter(|_| self.dsp != Dsp::None)
    }
}
