//! The ways to lose bits at either end of a number.

use std::cmp::Ordering;

use clap::ValueEnum;

/// Which neighbouring step a value between two steps takes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Rounding {
    /// The lower one.
    Floor,
    /// The higher one.
    Ceil,
    /// The one nearer to zero.
    Zero,
    /// The one further from zero.
    Away,
    /// The nearer one; a tie takes the even one.
    #[default]
    Even,
    /// The nearer one; a tie takes the odd one.
    Odd,
    /// The nearer one; a tie takes the higher one.
    HalfUp,
    /// The nearer one; a tie takes the lower one.
    HalfDown,
    /// The nearer one; a tie takes the one nearer to zero.
    HalfZero,
    /// The nearer one; a tie takes the one further from zero.
    HalfAway,
}

impl Rounding {
    /// Every mode.
    pub fn all() -> &'static [Rounding] {
        Self::value_variants()
    }

    /// Whether the mode takes the nearer step, and so chooses only at a tie.
    pub(crate) fn is_nearest(self) -> bool {
        !matches!(self, Self::Floor | Self::Ceil | Self::Zero | Self::Away)
    }

    /// Whether a value strictly between two steps takes the higher one.
    pub(super) fn goes_up(self, against_half: Ordering, negative: bool, lower_is_odd: bool) -> bool {
        let nearest = |tie_goes_up: bool| against_half.is_gt() || (against_half.is_eq() && tie_goes_up);
        match self {
            Self::Floor => false,
            Self::Ceil => true,
            Self::Zero => negative,
            Self::Away => !negative,
            Self::Even => nearest(lower_is_odd),
            Self::Odd => nearest(!lower_is_odd),
            Self::HalfUp => nearest(true),
            Self::HalfDown => nearest(false),
            Self::HalfZero => nearest(negative),
            Self::HalfAway => nearest(!negative),
        }
    }
}

/// What becomes of a value that a format cannot hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum)]
pub enum Overflow {
    /// It takes the nearer end of the format.
    #[default]
    Saturate,
    /// The same, but a signed format's lower end is its upper end negated.
    Symmetric,
    /// It loses its high bits.
    Wrap,
}

impl Overflow {
    /// Every mode.
    pub fn all() -> &'static [Overflow] {
        Self::value_variants()
    }
}
