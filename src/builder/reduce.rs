//! Sums and other reductions, whose lanes are combined in a tree that keeps their order.

use super::bit::{Bit, Part, Value, mux, parts_of};
use super::control::forced_arm;
use super::num::{Num, Operand, constant, tree};
use super::over::{Lane, Over};
use super::register::local;
use super::session;
use crate::error::Error;
use crate::ir::Role;

/// How many triples of constants an operation is tried on, to catch one that is not associative.
const TRIALS: u64 = 12;

impl<'a, T: Copy + 'a> Over<'a, T> {
    /// The exact sum of `term` over the items; 0 if there are none.
    #[track_caller]
    pub fn sum<V: Operand>(self, term: impl Fn(T) -> V) -> Num {
        let (back, total) = (session::mark(), local(self.result_name(), 0));
        self.each_iteration(&|lanes| {
            let first = term(lanes[0].item).num();
            let rest = lanes[1..].iter().map(|lane| lane.value_or(constant(0), |item| term(item).num()));
            let terms: Vec<Num> = std::iter::once(first).chain(rest).collect();
            back();
            total.set(total.get() + super::sum(terms));
        });
        total.get()
    }

    /// Combines `start` and each item's `value`, in order, by an associative operation such as
    /// `min`. With lanes it is a tree, so the operation may not round; an idle lane adds nothing.
    #[track_caller]
    pub fn reduce<S: Value, V: Value<Wired = S::Wired>>(
        self,
        start: S,
        value: impl Fn(T) -> V,
        combine: impl Fn(S::Wired, S::Wired) -> S::Wired,
    ) -> S::Wired {
        let (back, start) = (session::mark(), start.wired());
        let result = local(self.result_name(), start.clone());
        if self.has_lanes() {
            check_associative::<S>(&combine, back);
        }
        let live_only = |(is_live, left): (Bit, S::Wired), (has_right, right): (Bit, S::Wired)| {
            (is_live, mux(has_right, combine(left.clone(), right), left))
        };
        self.each_iteration(&|lanes| {
            let first = value(lanes[0].item).wired();
            let rest = lanes[1..]
                .iter()
                .map(|lane| (lane.is_live, lane.value_or(first.clone(), |item| value(item).wired())));
            let values: Vec<_> = std::iter::once((lanes[0].is_live, first.clone())).chain(rest).collect();
            let next = combine(result.get(), tree(&values, &live_only).map_or(first, |(_, all)| all));
            back();
            result.set(next);
        });
        result.get()
    }
}

impl<T: Copy> Lane<T> {
    /// What `body` gives where the lane is live, and `idle` elsewhere.
    fn value_or<V: Value<Wired = V> + Clone>(&self, idle: V, body: impl Fn(T) -> V) -> V {
        let value = local("lane", idle);
        self.run(|item| value.set(body(item)));
        value.get()
    }
}

/// Tries the operation on constants, in an arm that never runs.
pub(crate) fn check_associative<S: Value>(
    combine: &impl Fn(S::Wired, S::Wired) -> S::Wired,
    back: impl Fn(),
) {
    let (mut rng, mut is_associative) = (fastrand::Rng::with_seed(0), true);
    let rounds_before = session::edit(|draft| draft.losses).unwrap_or_default();
    forced_arm(false.into(), 0, Role::Arm, || {
        for trial in 0..TRIALS {
            let reach = 2 << trial;
            let mut draw =
                |part: Part| constant(if part == Part::Bit { rng.i32(0..2) } else { rng.i32(-reach..reach) });
            let [a, b, c] = [(); 3].map(|()| S::join(&mut draw));
            let left = combine(combine(a.clone(), b.clone()), c.clone());
            let differ = |(left, right): (Num, Num)| {
                left.value().zip(right.value()).is_some_and(|(left, right)| left != right)
            };
            is_associative &=
                !parts_of(left).into_iter().zip(parts_of(combine(a, combine(b, c)))).any(differ);
        }
    });
    back();
    let trouble = match session::edit(|draft| draft.losses).unwrap_or_default() > rounds_before {
        true => "rounds or saturates",
        false if !is_associative => "is not associative",
        false => return,
    };
    session::fail(
        Error::new(format!("this reduction {trouble}, so its result would depend on the number of lanes"))
            .help("round after the reduction, use `fold` to keep the order, or write the tree yourself"),
    );
}
