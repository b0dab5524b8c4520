//! The devices that hardware is made for: what blocks they have, and how long their logic takes.

mod area;
mod costs;
mod fitted;
mod timing;

pub use area::Area;
pub use costs::{Bill, BlockUse, Item, Store};
pub use timing::{DEFAULT_PERIOD, Delay, Timing};

/// The longest delay that is a chain of registers. A longer one is a ring in a memory.
pub const LONGEST_CHAIN: u32 = 32;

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
    /// Whether two unsigned operands may have as many.
    pub has_unsigned: bool,
}

impl Target {
    pub(crate) fn blocks(self) -> Option<Blocks> {
        match self {
            Self::Ecp5 => Some(Blocks { count: 156, bits: [18, 18], has_unsigned: true }),
            Self::Ice40 => None,
            Self::Xilinx => Some(Blocks { count: 240, bits: [25, 18], has_unsigned: false }),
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
#[derive(Clone, Copy, Default, PartialEq)]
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

    /// Whether the user has asked for products to take blocks, by a target that has some or outright.
    pub fn wants_blocks(self) -> bool {
        self.blocks().is_some() && (self.target.is_some() || self.dsp == Dsp::Variable)
    }

    /// The count of those that products with constants may take.
    pub fn blocks_for_constants(self) -> usize {
        self.target.and(self.blocks()).filter(|_| self.dsp == Dsp::Auto).map_or(0, |blocks| blocks.count)
    }
}

/// A device at a clock.
#[derive(Clone, Copy)]
pub struct Fabric {
    pub device: Device,
    /// The time for logic in one stage.
    pub budget: Delay,
}

impl Default for Fabric {
    fn default() -> Self {
        Self::new(Device::default(), None)
    }
}

impl Fabric {
    pub fn new(device: Device, period: Option<Delay>) -> Self {
        Self { device, budget: period.unwrap_or(DEFAULT_PERIOD).saturating_sub(device.timing().register) }
    }

    /// Whether the clock leaves so few levels of logic that stalls and wide nets need care.
    pub fn is_hurried(self) -> bool {
        self.budget < 5 * self.device.timing().logic
    }

    /// Whether a memory is small enough to be made of lookup tables, on a device that can do that.
    pub fn is_distributed(self, words: usize, bits: u32) -> bool {
        self.device.target != Some(Target::Ice40)
            && (words <= 32 || (words <= 128 && words * bits as usize <= 1024))
    }

    /// The cycles that it takes to read a memory. A block RAM's data may need a register of its own.
    pub fn read_latency(self, words: usize, bits: u32) -> u32 {
        let timing = self.device.timing();
        1 + u32::from(!self.is_distributed(words, bits) && self.budget < timing.ram_output + timing.logic)
    }

    /// About how many adders fit one after another.
    pub fn adders_per_stage(self) -> u32 {
        (self.budget / self.device.timing().adder(16)).max(1)
    }

    /// The registers that a DSP block uses: none where an adder fits after it, else those at its
    /// inputs and its output, and the one in its middle too if the block is known and slower than the clock.
    pub fn product_latency(self) -> u32 {
        let timing = self.device.timing();
        let within = timing.multiplier - 2 * timing.block_edge;
        match self.budget {
            budget if budget >= timing.multiplier + timing.adder(36) => 0,
            budget if budget >= within || self.device.target.is_none() => 2,
            _ => 3,
        }
    }
}
