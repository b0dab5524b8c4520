//! Takes a design's inputs, and gives all that a test bench must apply and expect, as the bits on its pins.
//!
//! What is expected comes from the reference interpreter.

use dashu_int::UBig;
use fastrand::Rng;
use index_vec::IndexVec;

use super::native::encode;
use super::pins::{Pins, deposit};
use super::ports::Ports;
use super::reference::Reference;
use super::stream::Stream;
use super::{Outcome, Pause, Samples};
use crate::accel::{Accel, Hardware};
use crate::emit::PortInfo;
use crate::error::{Error, Result};
use crate::fixed::Fixed;
use crate::hardware::Flow;
use crate::ir::{PortId, PortKind, StoreKind};

/// All of them are held in memory, here and in the simulator.
const MOST_VALUES: usize = 1 << 24;

pub struct Vectors {
    pub ports: IndexVec<PortId, Vector>,
    /// The bytes of all arrays, in whole beats, before the run and after it.
    pub memory: [Vec<u8>; 2],
    /// How many times the model entered or repeated a loop.
    pub iterations: u64,
}

pub enum Vector {
    Argument(UBig),
    /// Each transfer has its data in the lowest bits, and then any keep bits and a last bit.
    Stream(Vec<UBig>),
    /// Where it starts in the memory.
    Array(usize),
}

/// The fields that crossed each port: inwards, and outwards. A word that was never written is `None`.
struct Record {
    inputs: IndexVec<PortId, Vec<Fixed>>,
    outputs: IndexVec<PortId, Vec<Option<Fixed>>>,
    iterations: u64,
}

impl Vectors {
    pub fn new(accel: &Accel, hardware: &Hardware, samples: &Samples) -> Result<Self> {
        let Record { inputs, outputs, iterations } = Record::of(accel, samples)?;
        let (interface, pins) = (&hardware.interface, Pins::of(&hardware.circuit));
        let (mut noise, mut memory) = (Rng::with_seed(samples.seed), [Vec::new(), Vec::new()]);
        let mut ports = IndexVec::<PortId, _>::new();
        for ((info, inputs), outputs) in interface.ports.iter().zip(inputs).zip(outputs) {
            let fields = || inputs.iter().chain(outputs.iter().flatten()).cloned().collect::<Vec<_>>();
            ports.push(if info.kind.is_array() {
                let beat_bytes = interface.bus_bits as usize / 8;
                Vector::Array(lay_out(&mut memory, beat_bytes, info, &inputs, &outputs, &mut noise))
            } else if info.kind.is_stream() {
                Vector::Stream(transfers(hardware, &pins, ports.next_idx(), &fields(), &mut noise))
            } else {
                let mut words = vec![0; info.format.bits.div_ceil(u32::BITS) as usize];
                fields().last().into_iter().for_each(|value| deposit(&mut words, 0, info.format, value));
                Vector::Argument(number(&words))
            });
        }
        if interface.interface == Flow::Fixed {
            // It takes a run's inputs together, so it gives nothing for a run that lacks one.
            let mut streams: Vec<_> = ports
                .iter_mut()
                .filter_map(|it| if let Vector::Stream(transfers) = it { Some(transfers) } else { None })
                .collect();
            let runs = streams.iter().map(|transfers| transfers.len()).min().unwrap_or(0);
            streams.iter_mut().for_each(|transfers| transfers.truncate(runs));
        }
        Ok(Self { ports, memory, iterations })
    }
}

impl Record {
    fn of(accel: &Accel, samples: &Samples) -> Result<Self> {
        let (design, mut setup) = (&accel.design, samples.feed(accel.sim())?);
        let mut ports = Ports::open(&mut setup)?;
        let mut model = Reference::new(design, &accel.plan, &ports.given);
        let mut inputs = std::mem::take(&mut ports.given);
        loop {
            match model.run().map_err(|trap| trap.error)? {
                Pause::Needs(port) => {
                    let old = model.state.inputs[port].values.len();
                    ports.fill(port, &mut model.state.inputs)?;
                    inputs[port].extend(model.state.inputs[port].values.range(old..).cloned());
                }
                Pause::Ended => break ports.check_end(model.starved())?,
                Pause::Rests => {}
            }
            model.state.printed.clear();
            let streamed = design.ports.iter_enumerated().filter(|(_, port)| port.kind.is_stream());
            if streamed.map(|(id, _)| inputs[id].len() + model.state.outputs[id].len()).sum::<usize>()
                > MOST_VALUES
            {
                let error = Error::new(format!("a test bench holds at most {MOST_VALUES} values of streams"));
                return Err(error.help("give it fewer samples, or use `cosim`, which has no such limit"));
            }
        }
        // This finds a fault in the part of a file that the design did not read.
        ports.close(&model.state.inputs, &mut Outcome::default())?;
        let state = &model.state;
        let mut outputs: IndexVec<PortId, Vec<_>> = state
            .outputs
            .iter()
            .map(|sent| sent.iter().map(|(value, _)| Some(value.clone())).collect())
            .collect();
        for (store, contents) in design.stores.iter().zip(&state.stores) {
            match store.kind {
                StoreKind::Dram(port) if design.ports[port].kind.is_output() => {
                    outputs[port] = contents.words().map(|word| Some(word?.0.clone())).collect();
                }
                _ => {}
            }
        }
        for (id, _) in design.ports.iter_enumerated().filter(|(_, port)| port.kind == PortKind::StreamIn) {
            let taken = inputs[id].len() - state.inputs[id].values.len();
            inputs[id].truncate(taken);
        }
        Ok(Self { inputs, outputs, iterations: model.iterations })
    }
}

fn number(words: &[u32]) -> UBig {
    UBig::from_le_bytes(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
}

fn transfers(hardware: &Hardware, pins: &Pins, port: PortId, fields: &[Fixed], noise: &mut Rng) -> Vec<UBig> {
    let (stream, mut words) = (Stream::new(port, &hardware.interface.ports[port.index()], pins), Vec::new());
    stream.encode(fields, &mut words, noise);
    let payload = hardware.interface.payload(port);
    let first = stream.payload.words().start;
    let packed = |words: &[u32]| {
        payload.iter().fold(UBig::ZERO, |high, pin| {
            let place = pins.of_signal(pin.signal).words();
            high << pin.bits as usize | number(&words[place.start - first..place.end - first])
        })
    };
    words.chunks(stream.payload.words().len()).map(packed).collect()
}

/// Appends an array and a spare beat to both memories, with noise where it has no value. Gives its start.
fn lay_out(
    [before, after]: &mut [Vec<u8>; 2],
    beat_bytes: usize,
    info: &PortInfo,
    inputs: &[Fixed],
    outputs: &[Option<Fixed>],
    noise: &mut Rng,
) -> usize {
    let (start, size) = (before.len(), info.word_bytes.unwrap_or(1) as usize);
    let bytes = (info.shape.iter().product::<usize>() * size).next_multiple_of(beat_bytes) + beat_bytes;
    before.extend(std::iter::repeat_with(|| noise.u8(..)).take(bytes));
    before[start..]
        .chunks_mut(size)
        .zip(inputs)
        .for_each(|(word, value)| encode(value, info.format.frac, word));
    after.extend(&before[start..]);
    for (word, value) in after[start..].chunks_mut(size).zip(outputs) {
        value.iter().for_each(|value| encode(value, info.format.frac, word));
    }
    start
}
