//! Changes of sample rate. Each runs a block at the new rate, and gives it a value that is computed
//! there, so that `delay` counts samples of that rate.

use crate::builder::{Num, Value, constant, counted, joined, lasting, mux, over, parts_of, session, when};

/// Runs `slow` with the first `value`, and with every `factor`-th after it.
#[track_caller]
pub fn downsample<T: Value>(value: T, factor: usize, slow: impl Fn(T::Wired)) {
    let (parts, last, phase) = (parts_of(value), checked(factor) - 1, lasting("phase"));
    let now = phase.get();
    phase.set(mux(now.lt(last), now + 1, 0));
    when(now.eq(0), || slow(joined::<T>(|part| anew(parts[part]))));
}

/// Runs `fast` with `value`, and then with `factor - 1` zeros.
#[track_caller]
pub fn upsample<T: Value>(value: T, factor: usize, fast: impl Fn(T::Wired)) {
    let parts = parts_of(value);
    over(checked(factor)).each(|phase| fast(joined::<T>(|part| mux(phase.eq(0), parts[part], constant(0)))));
}

/// Runs `fast` with `value`, `factor` times.
#[track_caller]
pub fn hold<T: Value>(value: T, factor: usize, fast: impl Fn(T::Wired)) {
    let parts = parts_of(value);
    over(checked(factor)).each(|_| fast(joined::<T>(|part| anew(parts[part]))));
}

#[track_caller]
fn checked(factor: usize) -> usize {
    session::note_line();
    counted("a change of rate", factor, u32::MAX as usize)
}

/// The same number, as a value of the present block.
fn anew(value: Num) -> Num {
    value << 0
}
