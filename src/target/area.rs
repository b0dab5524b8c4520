//! What hardware takes of a device, and what each device has.

use serde::{Deserialize, Serialize};

use super::Target;

/// Counts of a device's cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    /// Lookup tables, with those that serve as carry chains or as memory. An iCE40's cell is a lookup
    /// table, a flip-flop or both.
    pub logic_cells: u64,
    /// Flip-flops, without those inside DSP blocks and block RAMs.
    pub flip_flops: u64,
    /// Multiplier blocks.
    pub dsps: u64,
    /// Block RAMs: of 4 Kbit on the iCE40, and of 18 Kbit on the others.
    pub brams: u64,
}

impl Area {
    /// Each count, with what it counts.
    pub fn counts(self) -> [(&'static str, u64); 4] {
        [
            ("logic cells", self.logic_cells),
            ("flip-flops", self.flip_flops),
            ("DSP blocks", self.dsps),
            ("block RAMs", self.brams),
        ]
    }

    /// Says of each count that is more than the device has, by how much.
    pub(crate) fn excess(self, target: Target) -> impl Iterator<Item = String> {
        let pairs = self.counts().into_iter().zip(target.capacity().counts());
        let lacks = pairs.filter(|((_, needed), (_, held))| needed > held);
        lacks
            .map(|((what, needed), (_, held))| format!("it needs {needed} {what}, and the device has {held}"))
    }
}

impl Target {
    /// Its name on the command line.
    pub(crate) fn option(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The device that stands for the family.
    pub fn device(self) -> &'static str {
        match self {
            Self::Ecp5 => "LFE5U-85F",
            Self::Ice40 => "iCE40HX8K",
            Self::Xilinx => "XC7A100T",
        }
    }

    /// All that the device has.
    pub fn capacity(self) -> Area {
        let (logic_cells, flip_flops, brams) = match self {
            Self::Ecp5 => (83_640, 83_640, 208),
            Self::Ice40 => (7_680, 7_680, 32),
            Self::Xilinx => (63_400, 126_800, 270),
        };
        Area { logic_cells, flip_flops, brams, dsps: self.blocks().map_or(0, |blocks| blocks.count as u64) }
    }
}
