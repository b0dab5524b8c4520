//! What ports carry, and the ranges that values are kept within.

use std::ops::{Range as HalfOpen, RangeInclusive};

use crate::error::{Error, Result};
use crate::fixed::{Bounds, Domain, Format, Grain, Number, Range, Rounding};

/// Real numbers within a range, on a step. Make one with [`fixed`], [`integer`], [`signed`] or
/// [`unsigned`]. A faulty type is reported where it is used.
#[derive(Clone, Debug)]
pub struct Type(Result<Domain>);

/// The numbers in `range`, at `frac` fraction bits: `fixed(-1.0..1.0, 15)`.
pub fn fixed(range: impl Span, frac: i32) -> Type {
    Type(range.bounds().and_then(|bounds| Domain::new(bounds, frac)))
}

/// Every real number in `range`, for an input of an [`ideal`](crate::ideal) design. Its step is chosen
/// with the other formats, and rounding to it counts as error.
pub fn real(range: impl Span) -> Type {
    Type(range.bounds().and_then(Domain::real))
}

/// The whole numbers in `range`: `integer(0..=9)`.
pub fn integer(range: impl Span) -> Type {
    fixed(range, 0)
}

/// Two's-complement integers of `bits` bits.
pub fn signed(bits: u32) -> Type {
    Format { signed: true, bits, frac: 0 }.into()
}

/// Unsigned integers of `bits` bits.
pub fn unsigned(bits: u32) -> Type {
    Format { signed: false, bits, frac: 0 }.into()
}

impl From<Format> for Type {
    fn from(format: Format) -> Self {
        Self(Domain::of_format(format))
    }
}

impl From<&Type> for Type {
    fn from(ty: &Type) -> Self {
        ty.clone()
    }
}

impl Type {
    /// The same bits, with `frac` of them below the binary point: `signed(16).frac(15)`.
    #[must_use]
    pub fn frac(self, frac: i32) -> Self {
        Self(
            self.0
                .and_then(|old| Ok(Domain::of_format(Format { frac, ..old.format() })?.rounding(old.mode()))),
        )
    }

    /// Sets how a value between two steps is rounded into this type. The default is nearest-even.
    #[must_use]
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self(self.0.map(|domain| domain.rounding(rounding)))
    }

    /// Every value of the type.
    pub fn range(&self) -> Result<Range> {
        Ok(self.domain()?.range().clone())
    }

    pub(crate) fn domain(&self) -> Result<Domain> {
        self.0.clone()
    }
}

/// A range of values: `lo..hi`, `lo..=hi`, a [`Type`] or an inferred [`Range`].
pub trait Span {
    /// The ends.
    fn bounds(&self) -> Result<Bounds>;

    /// The fraction bits of the values inside, if the span says.
    fn step(&self) -> Option<i32> {
        None
    }
}

impl<T: Number> Span for HalfOpen<T> {
    fn bounds(&self) -> Result<Bounds> {
        Bounds::new(&self.start, &self.end, false)
    }
}

impl<T: Number> Span for RangeInclusive<T> {
    fn bounds(&self) -> Result<Bounds> {
        Bounds::new(self.start(), self.end(), true)
    }
}

impl Span for Range {
    fn bounds(&self) -> Result<Bounds> {
        Ok(Bounds::closed(self))
    }
}

impl Span for Type {
    fn bounds(&self) -> Result<Bounds> {
        Ok(self.0.as_ref().map_err(Error::clone)?.bounds().clone())
    }

    fn step(&self) -> Option<i32> {
        let domain = self.0.as_ref().ok().filter(|domain| domain.grain() == Grain::Exact)?;
        Some(domain.range().frac())
    }
}

impl<T: Span> Span for &T {
    fn bounds(&self) -> Result<Bounds> {
        T::bounds(self)
    }

    fn step(&self) -> Option<i32> {
        T::step(self)
    }
}
