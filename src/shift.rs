//! `<<` and `>>`. A shift by a value needs that value's range, so these come after the analysis.

use std::ops::{Shl, Shr};

use crate::builder::{Num, Operand, mux, session};
use crate::error::Error;

/// `value` times 2^`places`, or over it if the `direction` is -1.
#[track_caller]
fn shift(value: Num, places: Num, direction: i32) -> Num {
    let range = places.value().map_or_else(|| places.range(), crate::fixed::Range::point);
    let ends = [range.min(), range.max()].map(|end| i16::try_from(end.to_i64()?).ok().map(i32::from));
    let ([Some(least), Some(most)], ..=0) = (ends, range.frac()) else {
        let error =
            Error::new(format!("a shift must be by a small whole number, and this one lies in {range}"));
        session::fail(error.help("bound it with `.floor().saturate(0..=n)`"));
        return value;
    };
    // The stages of this barrel shifter add up to exactly the longest shift, which keeps its range tight.
    let (mut value, mut left, mut reach) = (value.shifted(direction * least), places - least, most - least);
    while reach > 0 {
        let stride = (reach + 1) / 2;
        let moves = left.ge(stride);
        (value, left) =
            (mux(moves, value.shifted(direction * stride), value), mux(moves, left - stride, left));
        reach -= stride;
    }
    value
}

/// Times 2^`places`, exactly. `places` is a Rust integer or a whole-numbered value.
impl<T: Operand> Shl<T> for Num {
    type Output = Num;
    #[track_caller]
    fn shl(self, places: T) -> Num {
        shift(self, places.num(), 1)
    }
}

/// Over 2^`places`, exactly: no bit is dropped. Follow it with [`Num::floor`] to drop them.
impl<T: Operand> Shr<T> for Num {
    type Output = Num;
    #[track_caller]
    fn shr(self, places: T) -> Num {
        shift(self, places.num(), -1)
    }
}
