//! The pins of the AXI buses.

/// A pin of an AXI4 or AXI4-Lite bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axi {
    ArId,
    ArAddr,
    ArLen,
    ArSize,
    ArBurst,
    ArValid,
    ArReady,
    RId,
    RData,
    RResp,
    RLast,
    RValid,
    RReady,
    AwId,
    AwAddr,
    AwLen,
    AwSize,
    AwBurst,
    AwValid,
    AwReady,
    WData,
    WStrb,
    WLast,
    WValid,
    WReady,
    BId,
    BResp,
    BValid,
    BReady,
}

impl Axi {
    /// The pins of the two address channels: address, length, size, kind, valid and ready.
    pub const READ_ADDRESS: [Axi; 6] =
        [Self::ArAddr, Self::ArLen, Self::ArSize, Self::ArBurst, Self::ArValid, Self::ArReady];
    pub const WRITE_ADDRESS: [Axi; 6] =
        [Self::AwAddr, Self::AwLen, Self::AwSize, Self::AwBurst, Self::AwValid, Self::AwReady];

    /// The pin that says when this output of the master means something.
    pub fn valid(self) -> Option<Self> {
        match self {
            Self::ArAddr | Self::ArLen | Self::ArSize | Self::ArBurst => Some(Self::ArValid),
            Self::AwAddr | Self::AwLen | Self::AwSize | Self::AwBurst => Some(Self::AwValid),
            Self::WData | Self::WStrb | Self::WLast => Some(Self::WValid),
            _ => None,
        }
    }
}
