//! The machine types that hold integers.

use dashu_int::{IBig, UBig};

use crate::lower::Word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CType {
    /// Of 8, 16, 32, 64 or 128 bits.
    Machine { bits: u32, signed: bool },
    /// This many 64-bit limbs, always signed.
    Limbs(u32),
}

impl CType {
    pub const INDEX: CType = CType::Machine { bits: 64, signed: false };
    pub const COUNT: CType = CType::Machine { bits: 32, signed: false };

    /// The narrowest that holds every value of `word`.
    pub fn of(word: Word) -> Self {
        match word.in_machine() {
            Word { signed, bits: bits @ ..=128 } => Self::Machine { bits, signed },
            Word { bits, .. } => Self::Limbs(bits / 64),
        }
    }

    /// Every value that it holds.
    pub fn word(self) -> Word {
        match self {
            Self::Machine { bits, signed } => Word { signed, bits },
            Self::Limbs(limbs) => Word { signed: true, bits: 64 * limbs },
        }
    }

    pub fn bytes(self) -> usize {
        self.word().bits as usize / 8
    }

    pub(super) fn name(self, prefix: &str) -> String {
        match self {
            Self::Machine { bits: 128, signed } => {
                format!("{prefix}_{}int128", if signed { "" } else { "u" })
            }
            Self::Machine { bits, signed } => format!("{}int{bits}_t", if signed { "" } else { "u" }),
            Self::Limbs(limbs) => format!("{prefix}_wide{}", 64 * limbs),
        }
    }

    /// `value` as the initialiser of a variable of this type.
    pub(super) fn initialiser(self, value: &IBig, prefix: &str) -> String {
        let limb = |limb: u32| {
            UBig::try_from(Word::unsigned(64).wrap(value >> (64 * limb as usize))).unwrap_or_default()
        };
        match (self, i64::try_from(value)) {
            (Self::Limbs(limbs), _) => format!(
                "{{{{{}}}}}",
                (0..limbs).map(|it| format!("0x{:x}u", limb(it))).collect::<Vec<_>>().join(", ")
            ),
            (_, Ok(small)) if small > i64::MIN => small.to_string(),
            (Self::Machine { bits: 128, .. }, _) => {
                format!(
                    "({})(({prefix}_uint128)0x{:x}u << 64 | 0x{:x}u)",
                    self.name(prefix),
                    limb(1),
                    limb(0)
                )
            }
            _ => format!("({})0x{:x}u", self.name(prefix), limb(0)),
        }
    }
}
