//! Refuses parallel arms whose results would depend on which of them runs first.

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::ir::{Design, ForkId, Op, PortId, StoreId, ValueId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Thing {
    Store(StoreId),
    /// The end of a queue that is popped. Its other end counts as the store.
    Front(StoreId),
    Port(PortId),
}

pub fn check(design: &Design, fork: ForkId) -> Result<()> {
    // For each thing, a use in an earlier arm: a write if there is one.
    let mut earlier: FxHashMap<Thing, (ValueId, bool)> = FxHashMap::default();
    for &thread in &design.tree.forks[fork] {
        let mut uses = Vec::new();
        design.tree.operations(thread, &mut |id| {
            uses.push(match design.nodes[id].op {
                Op::Read(store) => (Thing::Store(store), id, false),
                Op::Write(store) | Op::Enqueue(store) => (Thing::Store(store), id, true),
                Op::Dequeue(store) => (Thing::Front(store), id, true),
                Op::Take(port, _) | Op::Put(port, _) => (Thing::Port(port), id, true),
                _ => return,
            });
        });
        for &(thing, id, writes) in &uses {
            if let Some(&(other, _)) = earlier.get(&thing).filter(|(_, wrote)| writes || *wrote) {
                let name = match thing {
                    Thing::Store(store) | Thing::Front(store) => &design.stores[store].name,
                    Thing::Port(port) => &design.ports[port].name,
                };
                return Err(Error::new(format!("two parallel arms race for `{name}`"))
                    .at(design.nodes[id].site)
                    .note(format!("the other uses it at {}", design.nodes[other].site))
                    .help("pass values between arms through a `fifo`, which one arm pushes and one pops"));
            }
        }
        for (thing, id, writes) in uses {
            earlier
                .entry(thing)
                .and_modify(|known| *known = if writes { (id, true) } else { *known })
                .or_insert((id, writes));
        }
    }
    Ok(())
}
