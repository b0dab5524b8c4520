//! Gathers accesses into windows, each of which uses one port of each bank.
//!
//! A window of reads happens where its first member stands, and one of writes where its last does.
//! So an access joins a window only if nothing that it would pass can touch the same word.

use index_vec::{IndexVec, define_index_type};

use super::layout::Layout;
use super::{Access, Run};
use crate::hardware::tasks::TaskId;
use crate::lower::{Affine, Id, MemoryId, Program};

define_index_type! {
    pub struct WindowId = u32;
    DEBUG_FORMAT = "w{}";
}

/// Only this many of the latest windows stay open, which keeps long runs cheap.
const MOST_OPEN: usize = 16;

pub struct Window {
    pub memory: MemoryId,
    pub task: TaskId,
    pub depth: usize,
    pub writes: bool,
    /// The least subscript along each axis.
    pub base: Vec<Affine>,
    /// Each access, and its offsets from the base.
    pub members: Vec<(Id, Vec<i64>)>,
}

impl Window {
    /// The member where the window's accesses happen.
    pub fn anchor(&self) -> Id {
        self.members[if self.writes { self.members.len() - 1 } else { 0 }].0
    }
}

struct Open<'a> {
    members: Vec<&'a Access>,
    /// The least and the greatest constant along each axis.
    ends: Vec<(i64, i64)>,
    /// The writes that a later read would have to pass.
    passed: Vec<&'a Access>,
}

pub(super) fn gather(
    program: &Program,
    memory: MemoryId,
    layout: &Layout,
    run: &Run,
    windows: &mut IndexVec<WindowId, Window>,
) {
    let mut close = |Open { members, ends, .. }: Open<'_>| {
        let base = members[0]
            .subscripts
            .iter()
            .zip(&ends)
            .map(|(first, &(constant, _))| Affine { constant, ..first.clone() });
        let offsets = |member: &Access| {
            member.subscripts.iter().zip(&ends).map(|(it, (least, _))| it.constant - least).collect()
        };
        let (writes, members) =
            (members[0].writes, members.iter().map(|member| (member.id, offsets(member))).collect());
        windows.push(Window {
            memory,
            task: run.task,
            depth: run.depth,
            writes,
            base: base.collect(),
            members,
        });
    };
    let mut open: Vec<Open<'_>> = Vec::new();
    for access in &run.accesses {
        let meets = |other: &&Access| may_meet_now(program, access, other);
        open.extract_if(.., |window| window.members[0].writes && window.members.iter().any(meets))
            .for_each(&mut close);
        let admits = |window: &Open<'_>| {
            let first = window.members[0];
            let axes =
                access.subscripts.iter().zip(&first.subscripts).zip(layout.declared_axes()).zip(&window.ends);
            let fits = axes.into_iter().all(|(((ours, theirs), axis), &(least, most))| {
                ours.terms == theirs.terms
                    && axis.spans(ours.constant.abs_diff(least))
                    && axis.spans(ours.constant.abs_diff(most))
            });
            first.writes == access.writes && fits && !window.passed.iter().any(meets)
        };
        let place = open.iter().rposition(admits).unwrap_or(open.len());
        if place == open.len() {
            let ends = access.subscripts.iter().map(|it| (it.constant, it.constant)).collect();
            open.push(Open { members: Vec::new(), ends, passed: Vec::new() });
        }
        open[place].members.push(access);
        for ((least, most), subscript) in open[place].ends.iter_mut().zip(&access.subscripts) {
            (*least, *most) = (subscript.constant.min(*least), subscript.constant.max(*most));
        }
        open.iter_mut()
            .filter(|window| access.writes && !window.members[0].writes)
            .for_each(|window| window.passed.push(access));
        if open.len() > MOST_OPEN {
            close(open.remove(0));
        }
    }
    open.into_iter().for_each(close);
}

/// Whether two accesses can touch the same word within one step.
fn may_meet_now(program: &Program, a: &Access, b: &Access) -> bool {
    let differ = |(a, b): (&Affine, &Affine)| a.constant != b.constant && a.terms == b.terms;
    !a.subscripts.iter().zip(&b.subscripts).any(differ) && program.may_meet(&a.subscripts, &b.subscripts)
}
