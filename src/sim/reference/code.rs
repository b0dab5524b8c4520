//! A design's tree as a flat list of instructions, so that a thread is only a place in it.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Design, ForkId, LoopId, Op, Stmt, Tree, ValueId};

#[derive(Clone, Copy)]
pub enum Instruction {
    Eval(ValueId),
    /// Adds a value to its history, or takes one from this far back.
    Remember(ValueId, usize),
    Recall(ValueId, usize, usize),
    /// Each of these jumps: always, where a condition fails, past a loop of no trips, or back to a
    /// loop's next trip.
    Jump(usize),
    Unless(ValueId, usize),
    Enter(LoopId, usize),
    Repeat(LoopId, usize),
    Fork(ForkId),
    /// Ends a thread. The last one of its fork to end goes on from there.
    Join(ForkId),
}

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// Where each fork's threads start, and where it ends.
    pub forks: IndexVec<ForkId, (Vec<usize>, usize)>,
    /// How far back each history is looked at.
    pub longest_lags: Vec<usize>,
    histories: FxHashMap<ValueId, usize>,
}

impl Code {
    pub fn of(design: &Design) -> Self {
        let mut code =
            Self { forks: vec![(Vec::new(), 0); design.tree.forks.len()].into(), ..Self::default() };
        for node in &design.nodes {
            if let Op::Delay(steps) = node.op {
                let slot = *code.histories.entry(node.args[0]).or_insert(code.longest_lags.len());
                code.longest_lags.resize(code.histories.len(), 0);
                code.longest_lags[slot] = code.longest_lags[slot].max(steps as usize);
            }
        }
        code.block(design, Tree::ROOT);
        code
    }

    /// Adds a block after a jump whose target is filled in later, and gives the jump's place.
    fn after_jump(&mut self, design: &Design, block: BlockId) -> usize {
        let jump = self.instructions.len();
        self.instructions.push(Instruction::Jump(0));
        self.block(design, block);
        jump
    }

    fn block(&mut self, design: &Design, block: BlockId) {
        for &stmt in &design.tree.blocks[block].stmts {
            match stmt {
                Stmt::Eval(id) => {
                    self.instructions.push(match (&design.nodes[id].op, design.nodes[id].args.first()) {
                        (&Op::Delay(steps), Some(source)) => {
                            Instruction::Recall(id, self.histories[source], steps as usize)
                        }
                        _ => Instruction::Eval(id),
                    });
                    self.instructions
                        .extend(self.histories.get(&id).map(|&slot| Instruction::Remember(id, slot)));
                }
                Stmt::When(condition, arms) => {
                    let [test, skip] = arms.map(|arm| self.after_jump(design, arm));
                    self.instructions[test] = Instruction::Unless(condition, skip + 1);
                    self.instructions[skip] = Instruction::Jump(self.instructions.len());
                }
                Stmt::Loop(repeat) => {
                    let entry = self.after_jump(design, design.tree.loops[repeat].body);
                    self.instructions.push(Instruction::Repeat(repeat, entry + 1));
                    self.instructions[entry] = Instruction::Enter(repeat, self.instructions.len());
                }
                Stmt::Fork(fork) if design.tree.forks[fork].is_empty() => {}
                Stmt::Fork(fork) => {
                    self.instructions.push(Instruction::Fork(fork));
                    for &thread in &design.tree.forks[fork] {
                        self.forks[fork].0.push(self.instructions.len());
                        self.block(design, thread);
                        self.instructions.push(Instruction::Join(fork));
                    }
                    self.forks[fork].1 = self.instructions.len();
                }
            }
        }
    }
}
