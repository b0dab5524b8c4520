//! Finds the memories that keep nothing from one iteration of a loop to the next.

use rustc_hash::FxHashMap;

use crate::hardware::guards::Nest;
use crate::ir::{BlockId, LoopId, Role, Schedule, Stmt, Tree};
use crate::lower::{Affine, Channel, Effect, Id, Kind, MemoryId, Program};

/// For each memory whose first statement clears it, and whose others all lie in that statement's
/// block, the innermost loop around that block.
pub fn lifetimes(program: &Program) -> FxHashMap<MemoryId, LoopId> {
    let mut scopes = FxHashMap::default();
    visit(program, Tree::ROOT, &mut scopes);
    let around = |block: BlockId| {
        program.tree.outwards(block).find_map(|block| match program.tree.blocks[block].role {
            Role::Body(repeat) => Some(repeat),
            _ => None,
        })
    };
    scopes.into_iter().filter_map(|(memory, scope)| Some((memory, around(scope?)?))).collect()
}

fn visit(program: &Program, block: BlockId, scopes: &mut FxHashMap<MemoryId, Option<BlockId>>) {
    for stmt in &program.tree.blocks[block].stmts {
        program.tree.children(stmt).iter().for_each(|&child| visit(program, child, scopes));
        if let Stmt::Eval(id) = *stmt
            && let Some(
                effect @ (&Effect::Clear(memory) | &Effect::Load(memory, _) | &Effect::Store(memory, _)),
            ) = program.graph[id].effect()
        {
            let scope = scopes.entry(memory).or_insert(matches!(effect, Effect::Clear(_)).then_some(block));
            *scope = scope.filter(|&scope| program.tree.encloses(scope, block));
        }
    }
}

/// In a streaming loop, makes a queue of each memory that one inner loop writes in order and another
/// then reads in the same order.
pub fn stream_memories(nest: &mut Nest) {
    let program = &mut nest.program;
    let mut sites: FxHashMap<MemoryId, Vec<(Id, BlockId)>> = FxHashMap::default();
    for (block, stmt) in program
        .tree
        .blocks
        .iter_enumerated()
        .flat_map(|(id, block)| block.stmts.iter().map(move |stmt| (id, stmt)))
    {
        if let Stmt::Eval(id) = *stmt
            && let Some(&(Effect::Load(memory, _) | Effect::Store(memory, _))) = program.graph[id].effect()
        {
            sites.entry(memory).or_default().push((id, block));
        }
    }
    for memory in program.memories.indices() {
        let Some(outer) = nest.lifetimes.get(&memory).map(|&repeat| &program.tree.loops[repeat]) else {
            continue;
        };
        // What a site's loop visits, if the site takes each of its indices in turn.
        let walk = |&(id, block): &(Id, BlockId)| {
            let Role::Body(repeat) = program.tree.blocks[block].role else { return None };
            let (inner, (_, subscripts, writes)) = (&program.tree.loops[repeat], program.access(id)?);
            let index = *subscripts.first()?.terms.keys().next()?;
            let is_plain = program.graph[id].args[0] == Id::TRUE
                && inner.until.is_none()
                && program.tree.blocks[block].parent == outer.body;
            let is_own = program.loop_indexed_by(index) == Some(repeat);
            (is_plain && is_own && subscripts == [Affine::variable(index, 1)])
                .then_some((writes, (inner.end, inner.step, nest.loop_guards[repeat])))
        };
        let Some([first, second]) =
            sites.get(&memory).map(Vec::as_slice).filter(|_| outer.schedule == Schedule::Streaming)
        else {
            continue;
        };
        if !matches!((walk(first), walk(second)), (Some((true, written)), Some((false, read))) if written == read)
        {
            continue;
        }
        let declared = &program.memories[memory];
        let channel =
            program.channels.push(Channel::queue(declared.name.clone(), declared.ty, declared.shape[0], 0));
        for (id, effect) in [(first.0, Effect::Push(channel)), (second.0, Effect::Pop(channel))] {
            let cell = &mut program.graph.cells[id];
            cell.args.remove(1);
            cell.kind = Kind::Effect(effect);
        }
    }
}
