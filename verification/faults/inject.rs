//! Small faults in the text of Verilog.

use std::collections::HashSet;
use std::ops::Range;

use fastrand::Rng;

const REPLACEMENTS: [(&str, &str); 12] = [
    (" + ", " - "),
    (" - ", " + "),
    (" * ", " + "),
    (" & ", " | "),
    (" | ", " & "),
    (" ^ ", " | "),
    (" == ", " != "),
    (" < ", " >= "),
    (" << ", " >> "),
    (" ? ", " == 1'b0 ? "),
    ("if (", "if (1'b0 == "),
    ("~", ""),
];

/// A piece of the Verilog, and what takes its place.
#[derive(Clone, Default)]
pub struct Fault(Range<usize>, String);

impl Fault {
    pub fn applied_to(&self, verilog: &str) -> String {
        [&verilog[..self.0.start], &self.1, &verilog[self.0.end..]].concat()
    }

    /// The line, with the change marked.
    pub fn shown_in(&self, verilog: &str) -> String {
        let (before, after) = (&verilog[..self.0.start], &verilog[self.0.end..]);
        let (number, before) = (before.lines().count(), before.rsplit('\n').next().unwrap().trim_start());
        let (old, after) = (&verilog[self.0.clone()], after.lines().next().unwrap());
        format!("{number}: {before}«{old}→{}»{after}", self.1)
    }
}

/// Every wrong operator, inverted condition and constant with one bit flipped.
pub fn faults(verilog: &str, rng: &mut Rng) -> Vec<Fault> {
    let (mut faults, mut start, mut used) = (Vec::new(), verilog.len(), HashSet::new());
    for line in verilog.split_inclusive('\n').rev() {
        start -= line.len();
        let code = line.split("//").next().unwrap();
        // Logic that ends in a net named `unused` drives no pin. A wire is declared before it is used.
        let wire = code.split_once(" = ").filter(|_| code.starts_with("  wire "));
        if code.contains("unused")
            || wire.is_some_and(|(left, _)| !used.contains(left.rsplit(' ').next().unwrap()))
        {
            continue;
        }
        used.extend(code.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        for (old, new) in REPLACEMENTS {
            let places = code.match_indices(old).map(|(at, _)| start + at);
            faults.extend(places.map(|at| Fault(at..at + old.len(), new.into())));
        }
        for (at, mark) in code.match_indices("'d").chain(code.match_indices("'b")) {
            let is_end = |letter: char| !letter.is_ascii_digit();
            let (width, digits) = (code[..at].rsplit(is_end).next(), code[at + 2..].split(is_end).next());
            let (width, digits): (u32, _) = (width.unwrap().parse().unwrap(), digits.unwrap());
            if let Ok(value) = u128::from_str_radix(digits, if mark == "'d" { 10 } else { 2 }) {
                let flipped = value ^ 1 << rng.u32(..width.min(128));
                faults.push(Fault(start + at..start + at + 2 + digits.len(), format!("'d{flipped}")));
            }
        }
    }
    // What only a simulator reads is not hardware.
    for (start, _) in verilog.match_indices("`ifndef SYNTHESIS") {
        let end = start + verilog[start..].find("`endif").unwrap();
        faults.retain(|fault| !(start..end).contains(&fault.0.start));
    }
    faults
}
