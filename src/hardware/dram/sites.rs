//! Sorts a program's accesses to DRAM into sites, each of which gets one engine.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::ir::{BlockId, LoopId, Role, Stmt, Tree};
use crate::lower::{Affine, Id, MemoryId, Program};

pub struct Access {
    pub id: Id,
    subscripts: Vec<Affine>,
    /// The word's place, counting row by row.
    pub flat: Affine,
    /// The same for writes of one block that have no loop between them.
    pub run: usize,
}

pub struct Site {
    pub memory: MemoryId,
    pub block: BlockId,
    pub accesses: Vec<Access>,
    pub kind: SiteKind,
}

pub enum SiteKind {
    /// Writes that go through one engine, in order. The site's block is that of the last.
    Writes,
    /// One read, with a request of its own.
    Gather,
    /// Reads that walk through the words from `first` on, `pace` for each index of a loop.
    Burst { repeat: LoopId, first: Affine, pace: u64 },
}

impl Site {
    /// Whether the order of the two sites' accesses can matter.
    pub fn conflicts(&self, program: &Program, other: &Site) -> bool {
        let meets = |ours: &Access| {
            other.accesses.iter().any(|theirs| program.may_meet(&ours.subscripts, &theirs.subscripts))
        };
        let writes = [self, other].iter().any(|site| matches!(site.kind, SiteKind::Writes));
        writes && self.memory == other.memory && !std::ptr::eq(self, other) && self.accesses.iter().any(meets)
    }
}

pub fn find(program: &Program) -> Vec<Site> {
    let mut sites = Vec::new();
    visit(program, Tree::ROOT, &mut sites);
    let (writes, reads): (Vec<Site>, Vec<Site>) =
        sites.into_iter().partition(|site| matches!(site.kind, SiteKind::Writes));
    let mut by_block: BTreeMap<BlockId, Vec<Site>> = BTreeMap::new();
    reads.into_iter().for_each(|read| by_block.entry(read.block).or_default().push(read));
    let reads: Vec<Site> =
        by_block.into_iter().flat_map(|(block, reads)| join_bursts(program, block, reads, &writes)).collect();
    join_writes(program, writes, &reads).into_iter().chain(reads).collect()
}

/// Joins conflicting writes of an array that is never read. One engine keeps them in order with no
/// wait for DRAM's answers.
fn join_writes(program: &Program, writes: Vec<Site>, reads: &[Site]) -> Vec<Site> {
    let mut joined: Vec<Site> = Vec::new();
    for mut site in writes {
        if reads.iter().all(|read| read.memory != site.memory) {
            let earlier: Vec<Site> = joined.extract_if(.., |other| other.conflicts(program, &site)).collect();
            site.accesses.extend(earlier.into_iter().flat_map(|other| other.accesses));
            site.accesses.sort_by_key(|access| access.run);
        }
        joined.push(site);
    }
    joined
}

fn visit(program: &Program, block: BlockId, sites: &mut Vec<Site>) {
    let mut writing: BTreeMap<MemoryId, usize> = BTreeMap::new();
    for stmt in &program.tree.blocks[block].stmts {
        let &Stmt::Eval(id) = stmt else {
            writing.clear();
            program.tree.children(stmt).iter().for_each(|&child| visit(program, child, sites));
            continue;
        };
        let Some((memory, subscripts, writes)) =
            program.access(id).filter(|it| program.memories[it.0].port.is_some())
        else {
            continue;
        };
        let flat = program.flat_access(id).unwrap_or_default().0;
        if !writes {
            writing.remove(&memory);
        }
        let place = if writes { *writing.entry(memory).or_insert(sites.len()) } else { sites.len() };
        if place == sites.len() {
            sites.push(Site {
                memory,
                block,
                accesses: Vec::new(),
                kind: if writes { SiteKind::Writes } else { SiteKind::Gather },
            });
        }
        sites[place].accesses.push(Access { id, subscripts, flat, run: place });
    }
}

/// Joins the reads of one block that together walk through an array, where no write of the loop
/// could change what was fetched ahead.
fn join_bursts(program: &Program, block: BlockId, reads: Vec<Site>, writes: &[Site]) -> Vec<Site> {
    let Role::Body(id) = program.tree.blocks[block].role else { return reads };
    let repeat = &program.tree.loops[id];
    if repeat.until.is_some() || repeat.step != repeat.lanes {
        return reads;
    }
    let inner: FxHashSet<Stmt> = program.tree.blocks[block].stmts.iter().copied().collect();
    let walk = |read: &Site| {
        let Access { id: cell, flat, .. } = &read.accesses[0];
        let (mut first, lane) = (flat.clone(), program.steady.get(cell)?.lane);
        let index = *flat.terms.keys().find(|&&it| program.loop_indexed_by(it) == Some(id))?;
        let pace = u64::try_from(first.terms.remove(&index)?).ok()?;
        first.constant -= i64::from(lane) * pace as i64;
        let is_safe = !writes
            .iter()
            .any(|write| program.tree.encloses(block, write.block) && write.conflicts(program, read));
        (is_safe && first.terms.keys().all(|&it| !inner.contains(&Stmt::Eval(it)))).then_some((first, pace))
    };
    let mut sites = Vec::new();
    let mut walks = BTreeMap::<_, BTreeMap<i64, Vec<Site>>>::new();
    for read in reads {
        match walk(&read) {
            Some((first, pace)) => walks
                .entry((read.memory, first.terms, pace))
                .or_default()
                .entry(first.constant)
                .or_default()
                .push(read),
            None => sites.push(read),
        }
    }
    for ((memory, terms, pace), mut starts) in walks {
        while let Some(&constant) = starts.keys().next() {
            // With a word of each pace missing, a burst could run past the array's end.
            let run = constant..constant + pace as i64;
            if starts.range(run.clone()).count() as u64 != pace {
                sites.extend(starts.remove(&constant).into_iter().flatten());
                continue;
            }
            let accesses = run
                .filter_map(|start| starts.remove(&start))
                .flatten()
                .flat_map(|read| read.accesses)
                .collect();
            sites.push(Site {
                memory,
                block,
                accesses,
                kind: SiteKind::Burst { repeat: id, first: Affine { terms: terms.clone(), constant }, pace },
            });
        }
    }
    sites
}
