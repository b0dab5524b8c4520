//! Random chains of vector operations, and what they mean on plain lists.

use fastrand::Rng;
use millrace::prelude::*;

use super::case::Pick;
use super::memory::Memory;
use super::write::{Scope, below, picked};
use crate::support::assert_same;

#[derive(Clone, Debug)]
pub struct Chain {
    is_streamed: bool,
    most: usize,
    /// A value that cuts the source short.
    length: Option<Pick>,
    links: Vec<Link>,
    lanes: usize,
    pick: Pick,
}

#[derive(Clone, Copy, Debug)]
enum Link {
    Map,
    Take(usize),
    Drop(usize),
    /// Subtracts the vector from itself, this many places on.
    Difference(usize),
    /// Adds the chain's source.
    AddSource,
    Windows(usize),
    Chunks(usize),
    Scan,
    Reverse,
    /// Puts this many counting numbers before the vector, and as many after it.
    Pad(usize),
    Store,
}

impl Chain {
    pub fn draw(rng: &mut Rng) -> Self {
        use Link::*;
        let count = rng.usize(1..5);
        let mut link = |_| {
            let n = rng.usize(1..4);
            let links = [
                Map,
                Take(3 * n),
                Drop(n),
                Difference(n),
                AddSource,
                Windows(n),
                Chunks(n),
                Scan,
                Reverse,
                Pad(n),
                Store,
            ];
            links[rng.usize(..links.len())]
        };
        Self {
            links: (0..count).map(&mut link).collect(),
            is_streamed: rng.bool(),
            most: rng.usize(..12),
            length: rng.bool().then(|| rng.usize(..4)),
            lanes: [1, 1, 2, 3][rng.usize(..4)],
            pick: rng.usize(..16),
        }
    }

    /// With `stores`, it stores wherever a chain might otherwise be refused.
    fn apply<'a>(&self, source: &Vector<'a>, stores: bool) -> Vector<'a> {
        let stored = |v: &Vector<'a>| if stores { v.store("stored") } else { v.clone() };
        let reuses = self.links.iter().any(|link| matches!(link, Link::AddSource));
        let source = if reuses { stored(source) } else { source.clone() };
        let step = |v: Vector<'a>, link: &Link| match *link {
            Link::Map => v.map(|x| 3 * x - 1),
            Link::Take(n) => v.take(n),
            Link::Drop(n) => v.drop(n),
            Link::Difference(n) => v.drop(n).zip_with(&v, |a, b| a - b),
            Link::AddSource => v.zip_with(&source, |a, b| a + b),
            Link::Windows(n) => v.windows(n).map(|w| w.sum() + w.at(0)),
            Link::Chunks(n) => stored(&v).chunks(n).map(|c| c.sum() + c.at(0)),
            Link::Scan => v.scan(1, |total, x| total + x),
            Link::Reverse => stored(&v).reverse(),
            Link::Pad(n) => indexed(n, |i| i).append(v).append(indexed(n, |i| i)),
            Link::Store => v.store("stored"),
        };
        self.links.iter().fold(source.clone(), step).par(self.lanes)
    }

    fn expected(&self, source: &[i64]) -> Vec<i64> {
        let weighted = |part: &[i64]| part.iter().sum::<i64>() + part[0];
        let step = |v: Vec<i64>, link: &Link| match *link {
            Link::Map => v.iter().map(|x| 3 * x - 1).collect(),
            Link::Take(n) => v.into_iter().take(n).collect(),
            Link::Drop(n) => v.into_iter().skip(n).collect(),
            Link::Difference(n) => v.iter().skip(n).zip(&v).map(|(a, b)| a - b).collect(),
            Link::AddSource => v.iter().zip(source).map(|(a, b)| a + b).collect(),
            Link::Windows(n) => v.windows(n).map(weighted).collect(),
            Link::Chunks(n) => v.chunks(n).map(weighted).collect(),
            Link::Scan => (1..=v.len()).map(|end| 1 + v[..end].iter().sum::<i64>()).collect(),
            Link::Reverse => v.into_iter().rev().collect(),
            Link::Pad(n) => (0..n as i64).chain(v).chain(0..n as i64).collect(),
            Link::Store => v,
        };
        self.links.iter().fold(source.to_vec(), step)
    }
}

impl Scope {
    pub fn vector(&self, chain: &Chain) -> Num {
        let len = chain.length.map_or(constant(chain.most), |pick| below(self.value(pick), chain.most + 1));
        let memory = picked(&self.memories, chain.pick);
        let shape = memory.map(Memory::shape).unwrap_or_default();
        let first_row = || shape[1..].iter().map(|_| 0.cut()).chain([Cut::Whole]).collect::<Vec<_>>();
        let source = match (picked(&self.inputs, chain.pick).filter(|_| chain.is_streamed), memory) {
            (Some((input, _)), _) => input.vector(len),
            (None, Some(Memory::Sram(sram))) => vector(sram.tile(first_row())).take(len),
            (None, Some(Memory::Dram(array, _))) => vector(array.tile(first_row())).take(len),
            (None, _) => indexed(len, |i| i * self.value(0)),
        };
        let result = chain.apply(&source.map(|x| x.cast(signed(7))), true).par(if self.has_lanes {
            1
        } else {
            chain.lanes
        });
        match chain.pick % 3 {
            0 => result.sum(),
            1 => result.reduce(-9, Num::max),
            _ => {
                picked(&self.outputs, chain.pick).into_iter().for_each(|port| result.write_to(port));
                result.len()
            }
        }
    }
}

#[test]
fn chains_are_refused_or_equal_the_same_on_lists() {
    let mut refused = 0;
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let chain = Chain::draw(&mut rng);
        let built = accel("chain", || {
            let n = arg_in("n", integer(0..=chain.most));
            let (len, x) = (chain.length.map_or(constant(chain.most), |_| n), input("x", signed(8)));
            let source = if chain.is_streamed { x.vector(len) } else { x.vector(len).store("source") };
            chain.apply(&source, false).output("y");
            arg_out("next", x.read());
        });
        let design = match built {
            Ok(design) => design,
            Err(error) => {
                assert!(error.to_string().contains("store it first"), "{chain:?}: {error}");
                refused += 1;
                continue;
            }
        };
        for len in chain.length.map_or(chain.most, |_| 0)..=chain.most {
            let x: Vec<i64> = (0..=len).map(|_| rng.i64(-128..128)).collect();
            let run = design
                .sim()
                .engine(Engine::Reference)
                .audit_ranges()
                .arg("n", len)
                .input("x", x.clone())
                .run();
            let run = run.unwrap_or_else(|error| panic!("{chain:?} of {len}: {error}"));
            let expected: Vec<Fixed> = chain.expected(&x[..len]).into_iter().map(Fixed::from).collect();
            assert_same(run.output("y"), &expected, &format!("{chain:?} of {len}"));
            assert_eq!(run.output("next"), [x[len]], "{chain:?} takes its whole stream, and no more");
        }
    }
    assert!(refused < 150, "{refused} chains are refused");
}
