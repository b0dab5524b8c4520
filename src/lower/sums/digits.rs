//! Integers as sums of as few signed powers of two as can be (Reitwiesner, 1960).

/// The count of digits that are not zero.
pub fn weight(value: i64) -> u32 {
    let magnitude = value.unsigned_abs();
    (magnitude ^ (3 * magnitude)).count_ones()
}

/// The canonical digits, from the lowest up: each is a signed power of two.
pub fn canonical(mut value: i64) -> impl Iterator<Item = i64> {
    std::iter::from_fn(move || {
        let position = (value != 0).then(|| value.trailing_zeros())?;
        let digit = (2 - (value >> position & 3)) << position;
        value -= digit;
        Some(digit)
    })
}

/// The positions at which some shortest spelling has a digit of 1, and those where one has -1.
pub fn alternatives(value: i64) -> [u64; 2] {
    if value == 0 {
        return [0; 2];
    }
    let positions = value.trailing_zeros()..=value.unsigned_abs().ilog2() + 1;
    [1, -1].map(|sign: i64| {
        let shortens = |position: &u32| weight(value - (sign << position)) < weight(value);
        positions.clone().filter(shortens).map(|position| 1 << position).sum()
    })
}

/// The positions of the bits that are set.
pub fn positions(mut mask: u64) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(position)
    })
}
