//! What a rounding does to an interval, and what it adds.

use super::spread::Spread;
use crate::fixed::{Function, Interval, Rounding};

#[derive(Clone, Copy)]
pub struct Rounder {
    frac: i32,
    /// `None` for either of the steps around the value.
    mode: Option<Rounding>,
    /// The operand's own step, or 0.
    grain: Interval,
    /// Whether the ideal design rounds here too.
    pub is_meant: bool,
}

impl Rounder {
    pub fn new(frac: i32, mode: Rounding, from: Option<i32>) -> Self {
        let grain = from.map_or(Interval::ZERO, |from| Interval::power_of_two(-from));
        Self { frac, mode: Some(mode), grain, is_meant: false }
    }

    /// That of a function's unit.
    pub fn of_function(function: &Function, frac: i32, mode: Rounding) -> Self {
        Self { mode: (!function.is_faithful(mode)).then_some(mode), ..Self::new(frac, mode, None) }
    }

    #[must_use]
    pub fn meant(self, is_meant: bool) -> Self {
        Self { is_meant, ..self }
    }

    /// The results for these values.
    pub fn over(self, value: Interval) -> Interval {
        match self.mode {
            Some(mode) => value.round(self.frac, mode),
            None => value.round(self.frac, Rounding::Floor).hull(value.round(self.frac, Rounding::Ceil)),
        }
    }

    /// What rounding adds to a value.
    pub fn error(self, value: Interval) -> Interval {
        let step = Interval::power_of_two(-self.frac);
        let most = (step - self.grain).hi.max(0.0);
        let (down, up) = (Interval::new(-most, 0.0), Interval::new(0.0, most));
        match self.mode {
            Some(Rounding::Floor) => down,
            Some(Rounding::Ceil) => up,
            Some(mode @ (Rounding::Zero | Rounding::Away)) if value.lo >= 0.0 || value.hi <= 0.0 => {
                if (value.lo >= 0.0) == (mode == Rounding::Zero) { down } else { up }
            }
            Some(mode) if mode.is_nearest() => {
                let half = most.min(step.hi / 2.0);
                let short = (Interval::point(half) - self.grain).hi.max(0.0);
                let [below, above] =
                    [Rounding::HalfUp, Rounding::HalfDown].map(|it| if mode == it { short } else { half });
                Interval::new(-below, above)
            }
            _ => down.hull(up),
        }
    }

    /// The spread of rounding a value whose error is `before`.
    pub fn after(self, before: Spread, value: Interval, is_exact: bool) -> Spread {
        let own = match (self.is_meant, self.mode) {
            (false, _) => self.error(value).meet(self.over(value) - value),
            (true, Some(_)) if is_exact => return Spread::default(),
            (true, _) => Interval::within(2.0 * Interval::power_of_two(-self.frac).hi),
        };
        Spread { own: before.own + own, ..before }
    }
}
