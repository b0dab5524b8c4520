//! True values from outside the compiler: the standard library's doubles where they are enough, and
//! else power series and inverses in whole numbers.

use dashu_int::IBig;
use millrace::prelude::*;

pub const FUNCTIONS: [&str; 8] = ["recip", "sqrt", "rsqrt", "exp", "log", "sin", "cos", "tanh"];

pub fn double(op: &str) -> fn(f64) -> f64 {
    match op {
        "recip" => f64::recip,
        "sqrt" => f64::sqrt,
        "rsqrt" => |x| x.sqrt().recip(),
        "exp" => f64::exp,
        "log" => f64::ln,
        "sin" => f64::sin,
        "cos" => f64::cos,
        _ => f64::tanh,
    }
}

/// Whether the function's true value at `x` lies strictly within 2^-`frac` of `y`.
pub fn is_faithful(op: &str, x: &Fixed, y: &Fixed, frac: i32) -> bool {
    let (low, high) = (y - &Fixed::power_of_two(-frac), y + &Fixed::power_of_two(-frac));
    let square = |end: &Fixed| end * &end.abs();
    let bits = frac.max(0) + y.magnitude().max(0) + x.magnitude().abs() + 100;
    let is_between = |value: Fixed| low < value && value < high;
    match op {
        "recip" if x.is_negative() => is_faithful(op, &-x, &-y, frac),
        "recip" => &low * x < Fixed::ONE && Fixed::ONE < &high * x,
        "sqrt" => square(&low) < *x && *x < square(&high),
        "rsqrt" => &square(&low) * x < Fixed::ONE && Fixed::ONE < &square(&high) * x,
        "exp" => is_between(exp(x, bits)),
        "log" => exp(&low.max((-9000).into()), bits) < *x && *x < exp(&high.min(9000.into()), bits),
        "sin" => is_between(turn(x, bits).1),
        "cos" => is_between(turn(x, bits).0),
        _ if x.is_negative() => is_faithful(op, &-x, &-y, frac),
        _ => {
            let decay = exp(&-&x.shifted(1), bits);
            let (above, below) = (&Fixed::ONE - &decay, &Fixed::ONE + &decay);
            &low * &below < above && above < &high * &below
        }
    }
}

/// Whether the angle of (`x`, `y`) lies strictly within 2^-`frac` of `angle`, where that is under 1.
pub fn is_angle(y: &Fixed, x: &Fixed, angle: &Fixed, frac: i32) -> bool {
    let (step, bits) = (Fixed::power_of_two(-frac), frac + 100);
    let side = |angle: Fixed| {
        let (cos, sin) = turn(&angle, bits);
        &(y * &cos) - &(x * &sin)
    };
    let is_near = (y.to_f64().atan2(x.to_f64()) - angle.to_f64()).abs() < 1.0;
    let is_origin = x.is_zero() && y.is_zero();
    if is_origin {
        angle.is_zero()
    } else {
        is_near && side(angle - &step) > Fixed::ZERO && side(angle + &step).is_negative()
    }
}

/// How often `x` is halved, the fraction bits then needed, and the terms xⁿ/n! of the halved value.
fn series(x: &Fixed, bits: i32) -> (i32, i32, Vec<Fixed>) {
    let halvings = x.magnitude().max(0) + 8;
    let (x, bits) = (x.shifted(-halvings), bits + 2 * halvings);
    let mut terms = vec![Fixed::ONE];
    while let Some(last) = terms.last().filter(|last| !last.is_zero()) {
        terms.push(Fixed::from_raw((last * &x).raw(bits) / IBig::from(terms.len()), bits));
    }
    (halvings, bits, terms)
}

/// It is never 0, however small.
fn exp(x: &Fixed, bits: i32) -> Fixed {
    let (halvings, bits, terms) = series(x, bits);
    let sum = terms.iter().fold(Fixed::ZERO, |sum, term| &sum + term);
    (0..halvings).fold(sum, |value, _| (&value * &value).round(bits, Rounding::Ceil))
}

/// The cosine and the sine.
fn turn(x: &Fixed, bits: i32) -> (Fixed, Fixed) {
    let (halvings, bits, terms) = series(x, bits);
    let sum =
        |first: usize| terms.iter().skip(first).step_by(2).rfold(Fixed::ZERO, |rest, term| term - &rest);
    (0..halvings).fold((sum(0), sum(1)), |(cos, sin), _| {
        let doubled = [&(&cos * &cos) - &(&sin * &sin), (&cos * &sin).shifted(1)];
        doubled.map(|part| part.round(bits, Rounding::Zero)).into()
    })
}

/// Every value of a small range; else its ends, the neighbours of powers of two, and random values of
/// every size.
pub fn inputs(range: &millrace::fixed::Range, count: usize, seed: u64) -> Vec<Fixed> {
    let (frac, mut rng) = (range.frac(), fastrand::Rng::with_seed(seed));
    let (low, high) = (range.min().raw(frac), range.max().raw(frac));
    let span: IBig = &high - &low + 1;
    if let Some(all) = usize::try_from(&span).ok().filter(|&all| all <= count) {
        return (0..all).map(|n| Fixed::from_raw(&low + n, frac)).collect();
    }
    let bits = range.format().bits as usize;
    let mut raws = vec![low.clone(), &low + 1, high.clone(), &high - 1, IBig::ZERO];
    for _ in 0..count / 4 {
        let mut any =
            || &low + (0..=bits / 64 + 1).fold(IBig::ZERO, |raw, _| (raw << 64) + rng.u64(..)) % &span;
        let (a, b, c) = (any(), any(), any());
        let power = (IBig::from(if c < IBig::ZERO { -1 } else { 1 }) << rng.usize(..bits)) + rng.i32(-1..=1);
        raws.extend([a, b, c >> rng.usize(..bits), power]);
    }
    raws.into_iter().filter(|raw| low <= *raw && *raw <= high).map(|raw| Fixed::from_raw(raw, frac)).collect()
}

/// The stream `y` by the reference, with every value held against its range.
pub fn audited(design: &Accel, inputs: &[(&str, &[Fixed])]) -> Vec<Fixed> {
    let simulation = design.sim().engine(Engine::Reference).audit_ranges();
    let run =
        inputs.iter().fold(simulation, |simulation, &(port, values)| simulation.input(port, values)).run();
    let y = run.unwrap().output("y").to_vec();
    assert_eq!(y.len(), inputs[0].1.len());
    y
}
