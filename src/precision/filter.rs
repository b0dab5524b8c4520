//! Finds the linear filter that makes some values, and the gain to them from each of its nodes.
//!
//! Only *anchors* go into the network whose responses are summed: the values that are stored, and the
//! sums that they are rounded from. Any other node acts on a few anchors, within the same step.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::{SmallVec, smallvec};

use super::analysis::Analysis;
use super::flow::{FlowId, Kind};
use super::gain::{Edge, Gain, gains};
use crate::fixed::Interval;
use crate::ir::{BlockId, Design, Op, StoreKind};

/// The most anchors in a cascade, and in one cycle.
const MOST_ANCHORS: [usize; 2] = [96, 256];
const MOST_MEMBERS: usize = 1 << 15;

/// For each input of a node, its factor if the node is steadily linear in it.
pub type Factors = SmallVec<[Option<Interval>; 3]>;

struct Member {
    /// The inputs that it is linear in, each with its factor and its place among the node's.
    terms: SmallVec<[(FlowId, Interval, usize); 2]>,
    lag: usize,
    /// The anchors that it acts on.
    anchors: SmallVec<[(usize, Gain); 2]>,
}

pub struct Filter {
    members: BTreeMap<FlowId, Member>,
    pub anchors: Vec<FlowId>,
    gains: Vec<Vec<Gain>>,
}

/// What to find a filter for.
pub struct Wanted<'a> {
    /// A cycle, all of which must be linear, or else one node.
    pub nodes: &'a [FlowId],
    pub factors: &'a dyn Fn(FlowId) -> Factors,
    /// The multiplications that it may take.
    pub budget: &'a mut usize,
}

pub enum Refusal {
    NotLinear,
    Unstable,
}

impl Filter {
    /// Each node, and the gain from it to the anchor of this number.
    pub fn gains_to(&self, anchor: usize) -> impl Iterator<Item = (FlowId, Gain)> + '_ {
        self.members.iter().map(move |(&id, member)| {
            let ways = member.anchors.iter().map(|&(via, gain)| gain.then(self.gains[anchor][via]));
            (id, ways.fold(Gain::default(), Gain::and))
        })
    }

    /// Whether the filter follows a node back to its `n`-th input.
    pub fn follows(&self, id: FlowId, n: usize) -> bool {
        self.members[&id].terms.iter().any(|term| term.2 == n)
    }

    /// Whether it takes a node as given.
    pub fn starts_at(&self, id: FlowId) -> bool {
        self.members[&id].terms.is_empty()
    }

    /// A bound on each anchor from `first` on, given what each node adds of its own.
    pub fn bounds(&self, first: FlowId, added: impl Fn(FlowId) -> Interval) -> Vec<(FlowId, Interval)> {
        let added: Vec<Interval> = self.members.keys().map(|&id| added(id)).collect();
        let bound =
            |anchor| self.gains_to(anchor).zip(&added).map(|((_, gain), &added)| gain.response(added)).sum();
        let wanted = self.anchors.iter().enumerate().filter(|(_, id)| **id >= first);
        wanted.map(|(anchor, &id)| (id, bound(anchor))).collect()
    }
}

impl Analysis {
    /// The filter behind the nodes, or where that is too large, the one that they make up alone.
    pub fn filter(&self, design: &Design, wanted: Wanted<'_>) -> Result<Filter, Refusal> {
        let Wanted { nodes, factors, budget } = wanted;
        let clock = nodes.iter().rev().find_map(|&id| self.block_of(design, id)).ok_or(Refusal::NotLinear)?;
        let is_wanted = |id: &FlowId| nodes.binary_search(id).is_ok();
        let seeds: Vec<FlowId> = match nodes {
            [_] => nodes.to_vec(),
            _ => nodes.iter().copied().filter(|&id| self.carried_by(id).is_some()).collect(),
        };
        let (mut members, anchors) = [true, false]
            .into_iter()
            .zip(MOST_ANCHORS)
            .find_map(|(reaches_out, most)| {
                let member = |id: FlowId| {
                    self.member(design, id, clock, factors).filter(|_| reaches_out || is_wanted(&id))
                };
                gather(&seeds, member, most, nodes.len() == 1)
            })
            .ok_or(Refusal::NotLinear)?;
        let is_closed = |(&id, member): (&FlowId, &Member)| {
            let mut inputs =
                self.graph.nodes[id].inputs.iter().enumerate().filter(|(_, input)| is_wanted(input));
            member.lag > 0 || inputs.all(|(n, _)| member.terms.iter().any(|term| term.2 == n))
        };
        let has_feedback =
            members.iter().any(|(&id, member)| member.lag > 0 && self.carried_by(id).is_some());
        let starts_within = |id: &FlowId| is_wanted(id) && members[id].terms.is_empty();
        if !has_feedback
            || members.keys().any(starts_within)
            || !members.iter().filter(|it| is_wanted(it.0)).all(is_closed)
        {
            return Err(Refusal::NotLinear);
        }
        let edges = connect(&mut members, &anchors);
        let gains = gains(anchors.len(), &edges, budget).ok_or(Refusal::Unstable)?;
        Ok(Filter { members, anchors, gains })
    }

    fn block_of(&self, design: &Design, id: FlowId) -> Option<BlockId> {
        Some(design.nodes[self.graph.nodes[id].value?].block)
    }

    /// What a register holds after a run of the block that writes it: the loop's body, or an arm in it.
    pub fn stored_in(&self, carry: FlowId) -> FlowId {
        let back = self.graph.nodes[carry].inputs[1];
        match (self.graph.nodes[back].value, &self.graph.nodes[back].kind, &self.graph.nodes[back].inputs[..])
        {
            (None, Kind::Op(Op::Mux), &[_, a, b]) if a == carry || b == carry => {
                if a == carry {
                    b
                } else {
                    a
                }
            }
            _ => back,
        }
    }

    /// A node's terms, if it is computed once in each run of `clock`.
    fn member(
        &self,
        design: &Design,
        id: FlowId,
        clock: BlockId,
        factors: &dyn Fn(FlowId) -> Factors,
    ) -> Option<Member> {
        let (node, tree) = (&self.graph.nodes[id], &design.tree);
        let ticks = |id: FlowId| self.block_of(design, id) == Some(clock);
        let (terms, lag) = match node.kind {
            Kind::Carry(body, store) => {
                let is_register = matches!(design.stores[store].kind, StoreKind::Register(_));
                let is_near =
                    clock == body || (tree.blocks[clock].parent == body && tree.loop_of(clock).is_none());
                (is_register && is_near && ticks(self.stored_in(id))).then_some(())?;
                (smallvec![(self.stored_in(id), Interval::ONE, 1)], 1)
            }
            // A delay outlasts the loop, while the registers start again with it.
            Kind::Op(Op::Delay(steps)) if ticks(id) => {
                let mut outer = tree.outwards(clock).filter(|&block| tree.loop_of(block).is_some()).skip(1);
                outer.all(|body| self.runs_once(design, body)).then_some(())?;
                (smallvec![(node.inputs[0], Interval::ONE, 0)], steps as usize)
            }
            _ if ticks(id) => (
                node.inputs
                    .iter()
                    .zip(factors(id))
                    .enumerate()
                    .filter_map(|(n, (&input, it))| Some((input, it?, n)))
                    .collect(),
                0,
            ),
            _ => return None,
        };
        Some(Member { terms, lag, anchors: SmallVec::new() })
    }
}

/// The nodes that `seeds` are linear in, and the anchors among them, unless those are more than `most`.
fn gather(
    seeds: &[FlowId],
    member: impl Fn(FlowId) -> Option<Member>,
    most: usize,
    anchors_seeds: bool,
) -> Option<(BTreeMap<FlowId, Member>, Vec<FlowId>)> {
    let (mut members, mut anchors) = (BTreeMap::new(), BTreeSet::new());
    let mut pending: Vec<_> = seeds.iter().map(|&id| (id, anchors_seeds)).collect();
    while let Some((id, is_stored)) = pending.pop() {
        let is_new = !members.contains_key(&id);
        let Member { terms, lag, .. } = members.entry(id).or_insert_with(|| {
            member(id).unwrap_or(Member { terms: SmallVec::new(), lag: 0, anchors: SmallVec::new() })
        });
        let is_new_anchor = is_stored && *lag == 0 && anchors.insert(id);
        if is_new || is_new_anchor {
            pending.extend(terms.iter().map(|term| (term.0, *lag > 0 || (is_stored && terms.len() == 1))));
        }
        (anchors.len() <= most && members.len() <= MOST_MEMBERS).then_some(())?;
    }
    Some((members, anchors.into_iter().collect()))
}

/// Gives the edges between anchors, and tells each member which anchors it acts on.
fn connect(members: &mut BTreeMap<FlowId, Member>, anchors: &[FlowId]) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (to, &anchor) in anchors.iter().enumerate() {
        // The present comes first, and within one step the later node.
        let mut pending = BTreeMap::from([((0isize, anchor), Interval::ONE)]);
        while let Some(((when, id), factor)) = pending.pop_last() {
            if let Some(from) = anchors.binary_search(&id).ok().filter(|_| (when, id) != (0, anchor)) {
                edges.push(Edge { to, from, lag: when.unsigned_abs(), factor });
            } else if let Some(member) = members.get_mut(&id) {
                member.anchors.push((to, Gain::of(factor)));
                for &(input, slope, _) in &member.terms {
                    let sum = pending.entry((when - member.lag as isize, input)).or_default();
                    *sum = *sum + factor * slope;
                }
            }
        }
    }
    edges
}
