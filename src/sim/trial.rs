//! A run of the reference on inputs that are all at hand, which shows every value on the way.

use index_vec::IndexVec;

use super::Pause;
use super::reference::Reference;
pub use super::samples::Inputs;
use super::samples::admitted;
use super::unrounded::Unrounded;
use crate::error::Error;
use crate::fixed::Fixed;
use crate::ir::{Design, PortId, PortKind, StoreKind, ValueId};
use crate::precision::Plan;

pub struct Trial {
    /// What each output gave. An argument or an array gives nothing unless the run has ended.
    pub outputs: IndexVec<PortId, Vec<Fixed>>,
    /// What stopped the design early, if anything did.
    error: Option<Error>,
}

/// Is shown each value as it is computed.
pub type Watcher<'a> = Option<&'a mut dyn FnMut(ValueId, Fixed)>;

impl Trial {
    /// Runs a design that has its bits, and stops once `budget` operations have been watched.
    pub fn actual(design: &Design, plan: &Plan, inputs: &Inputs, budget: usize, watch: Watcher<'_>) -> Self {
        let inputs = admitted(design, inputs);
        Self::run(design, Reference::new(design, plan, &inputs), &inputs, budget, watch)
    }

    pub fn ideal(ideal: &Unrounded<'_>, inputs: &Inputs, budget: usize, watch: Watcher<'_>) -> Self {
        let plan = Plan::default();
        let mut model = Reference::new(ideal.design, &plan, inputs);
        model.state.unrounded = Some(ideal);
        ideal.constants().for_each(|(id, value)| model.state.values[id] = value);
        Self::run(ideal.design, model, inputs, budget, watch)
    }

    /// The outputs, unless the design stopped on an error.
    pub fn whole(self) -> Result<IndexVec<PortId, Vec<Fixed>>, Error> {
        self.error.map_or(Ok(self.outputs), Err)
    }

    fn run(
        design: &Design,
        mut model: Reference<'_>,
        inputs: &Inputs,
        budget: usize,
        mut watch: Watcher<'_>,
    ) -> Self {
        for (id, _) in design.ports.iter_enumerated().filter(|(_, port)| port.kind == PortKind::StreamIn) {
            (model.state.inputs[id].values, model.state.inputs[id].closed) =
                (inputs[id].clone().into(), true);
        }
        if watch.is_some() {
            (model.trace, model.turn) = (Some(Vec::new()), 1);
        }
        let mut spent = 0;
        let ending = loop {
            let pause = model.run();
            for (id, value) in model.trace.iter_mut().flat_map(|trace| trace.drain(..)) {
                spent += 1;
                if let Some(watch) = &mut watch {
                    watch(id, value);
                }
            }
            model.state.printed.clear();
            spent += 1;
            if !matches!(pause, Ok(Pause::Rests)) || spent >= budget {
                break pause;
            }
        };
        let has_ended = matches!(ending, Ok(Pause::Ended));
        let output = |(id, port): (PortId, &crate::ir::Port)| {
            let array = design.stores.position(|store| matches!(store.kind, StoreKind::Dram(it) if it == id));
            match array {
                _ if !port.kind.is_output() || !(has_ended || port.kind.is_stream()) => Vec::new(),
                Some(store) => model.state.stores[store]
                    .words()
                    .map(|word| word.map(|it| it.0.clone()).unwrap_or_default())
                    .collect(),
                None => {
                    let fields = model.state.outputs[id].iter().enumerate();
                    fields
                        .filter(|(place, _)| port.is_data(place % port.fields()))
                        .map(|(_, it)| it.0.clone())
                        .collect()
                }
            }
        };
        Self {
            outputs: design.ports.iter_enumerated().map(output).collect(),
            error: ending.err().map(|trap| trap.error),
        }
    }
}
