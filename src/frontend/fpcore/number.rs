//! Takes a number as FPCore spells it, or a constant's name; gives its value.

use dashu_int::IBig;

use crate::error::{Error, Result};
use crate::fixed::{Fixed, Function, MAX_BITS, Real, half_pi, two_over_pi};

/// The fraction bits that stand for an irrational number.
pub const IRRATIONAL_FRAC: i32 = 512;

/// Whether a word is meant as a number, rather than as a name.
pub fn is_numeric(word: &str) -> bool {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    unsigned.strip_prefix('.').unwrap_or(unsigned).starts_with(|letter: char| letter.is_ascii_digit())
}

/// A decimal, a ratio or a hexadecimal float, exactly.
pub fn literal(word: &str) -> Result<Real> {
    let malformed = || Error::new(format!("`{word:.40}` is not a number"));
    if let Some((top, bottom)) = word.split_once('/') {
        let [top, bottom] = [top, bottom].map(|part| part.parse::<Real>().map_err(|_| malformed()));
        return top?.checked_div(&bottom?).ok_or_else(malformed);
    }
    match word.to_ascii_lowercase().split_once("0x") {
        Some((sign @ ("" | "+" | "-"), rest)) => hexadecimal(sign, rest).ok_or_else(malformed),
        _ => word.parse(),
    }
}

fn hexadecimal(sign: &str, text: &str) -> Option<Real> {
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let raw = IBig::from_str_radix(&[sign, &digits].concat(), 16).ok()?;
    Some(Fixed::from_raw(raw, 4 * fraction.len() as i32 - i32::from(exponent.parse::<i16>().ok()?)).into())
}

/// The value of `(digits mantissa exponent base)`.
pub fn digits(words: &[&str]) -> Option<Real> {
    let [mantissa, exponent, base] = words else { return None };
    let (exponent, base): (i32, u32) = (exponent.parse().ok()?, base.parse().ok()?);
    if base < 2 || exponent.unsigned_abs() > MAX_BITS as u32 {
        return None;
    }
    let scale = Fixed::from(IBig::from(base).pow(exponent.unsigned_abs() as usize)).into();
    let mantissa: Real = mantissa.parse().ok()?;
    if exponent < 0 { mantissa.checked_div(&scale) } else { Some(&mantissa * &scale) }
}

/// One of the standard's irrational constants.
pub fn irrational(name: &str) -> Option<Real> {
    let of = |function: Function, x: Fixed| function.nearest(&x, IRRATIONAL_FRAC);
    let value = match name {
        "E" => of(Function::Exp, 1.into()),
        "LN2" => of(Function::Log, 2.into()),
        "LN10" => of(Function::Log, 10.into()),
        "LOG2E" => of(Function::Recip, of(Function::Log, 2.into())),
        "LOG10E" => of(Function::Recip, of(Function::Log, 10.into())),
        "PI" => half_pi(IRRATIONAL_FRAC).shifted(1),
        "PI_2" => half_pi(IRRATIONAL_FRAC),
        "PI_4" => half_pi(IRRATIONAL_FRAC).shifted(-1),
        "M_1_PI" => two_over_pi(IRRATIONAL_FRAC).shifted(-1),
        "M_2_PI" => two_over_pi(IRRATIONAL_FRAC),
        "M_2_SQRTPI" => of(Function::Sqrt, two_over_pi(IRRATIONAL_FRAC).shifted(1)),
        "SQRT2" => of(Function::Sqrt, 2.into()),
        "SQRT1_2" => of(Function::Rsqrt, 2.into()),
        _ => return None,
    };
    Some(value.into())
}
