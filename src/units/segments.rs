//! Cuts an operand's range into segments, and finds the one that a value lies in.
//!
//! A segment's width is a power of two and its start a multiple of that, so the place within it is
//! a field of the value's bits. Widths may differ (Lee and others, 2009).

use super::circuit::{Cost, Wire, table_cost};
use super::scale::stages_of;
use crate::fixed::{Fixed, Range};
use crate::ir::Op;

/// The 2^`width` from `start` on, and the inputs that lie there.
pub struct Segment {
    pub start: Fixed,
    pub width: i32,
    pub inputs: Range,
}

impl Segment {
    fn new(start: Fixed, width: i32, range: &Range) -> Option<Self> {
        let last = &(&start + &Fixed::power_of_two(width)) - &range.step();
        Some(Self { inputs: range.between(&start, &last)?, start, width })
    }

    pub fn centre(&self) -> Fixed {
        &self.start + &Fixed::power_of_two(self.width - 1)
    }
}

/// Halves segments until each one `fits`, unless that makes more than `most`.
pub fn halved(range: &Range, most: usize, fits: impl Fn(&Segment) -> bool) -> Option<Vec<Segment>> {
    let width = (range.max() - range.min()).magnitude().max(-range.frac());
    let (mut pending, mut done) = (even(range, width, 2)?, Vec::new());
    pending.reverse();
    while let Some(segment) = pending.pop() {
        if fits(&segment) {
            done.push(segment);
        } else {
            let halves = [segment.centre(), segment.start];
            pending
                .extend(halves.into_iter().filter_map(|start| Segment::new(start, segment.width - 1, range)));
        }
        if done.len() + pending.len() > most {
            return None;
        }
    }
    Some(done)
}

/// Segments of one width, unless there are more than `most`.
pub fn even(range: &Range, width: i32, most: usize) -> Option<Vec<Segment>> {
    let [first, last] = [range.min(), range.max()].map(|end| end.raw(-width));
    let count = usize::try_from(last - &first + 1).ok().filter(|&count| count <= most)?;
    (0..count).map(|n| Segment::new(Fixed::from_raw(&first + n, -width), width, range)).collect()
}

/// The least and the greatest width.
pub fn widths(segments: &[Segment]) -> (i32, i32) {
    segments.iter().fold((i32::MAX, i32::MIN), |(least, most), it| (least.min(it.width), most.max(it.width)))
}

/// About what [`locate`] costs, with the registers that hold `bits` bits meanwhile.
pub fn locating_cost(segments: &[Segment], bits: u32) -> Cost {
    let (least, most) = widths(segments);
    let levels = |count: usize| Cost::from(count.next_power_of_two().ilog2());
    let stages = 2 * levels(segments.len()) + levels((most - least + 1) as usize);
    if least == most { 0 } else { table_cost(segments.len(), bits) + stages * Cost::from(bits) }
}

/// Where a value lies.
pub struct Place<'a> {
    pub index: Wire<'a>,
    /// The segment that each index stands for.
    pub order: Vec<usize>,
    /// From -1 at the segment's start towards 1 at its end.
    pub offset: Wire<'a>,
}

pub fn locate<'a>(x: Wire<'a>, segments: &[Segment], name: &str) -> Place<'a> {
    let ((least, most), count) = (widths(segments), segments.len());
    let (coarse, levels) = (x.floor(-least), count.next_power_of_two().ilog2());
    let mut within = x.below(most) >> most;
    let (index, order) = if least == most {
        // The table is rotated, so that the index needs no subtraction.
        let first = segments[0].start.shifted(-most).wrap(levels as i32, false);
        let (first, words) = (first.to_i64().unwrap_or(0) as usize, 1 << levels);
        let order = (0..words).map(|index| ((index + words - first) % words).min(count - 1));
        ((coarse >> most).below(levels as i32), order.collect())
    } else {
        let end = &segments[count - 1].start + &Fixed::power_of_two(segments[count - 1].width);
        let index = (0..levels).rev().fold(x.circuit().constant(Fixed::ZERO), |index, level| {
            let middles = (1 << level..1 << levels).step_by(2 << level);
            let starts = middles.map(|n| segments.get(n).map_or(&end, |it| &it.start).clone());
            let start = index.table(&format!("{name}_start"), starts.collect());
            (index << 1).join(coarse.op(Op::Less, &[start]) ^ 1)
        });
        let narrowing = segments.iter().map(|it| (most - it.width).into()).collect();
        for (bit, places) in stages_of(index.table(&format!("{name}_shift"), narrowing)) {
            within = bit.mux((within << places).below(0), within);
        }
        (index, (0..count).collect())
    };
    Place { index, order, offset: ((within << 1) ^ 1).op(Op::Wrap { top: 1, signed: true }, &[]) }
}
