//! Takes a device that runs Verilog; gives one that also holds its timing to the netlist's, cycle by cycle.

use super::pins::{Pins, Place};
use super::rtl::Device;
use crate::accel::Circuit;
use crate::error::{Error, Result};
use crate::hardware::Signal;

pub struct Lockstep<'a> {
    device: Box<dyn Device + 'a>,
    control: Box<dyn Device>,
    expected: Vec<u32>,
    /// The handshakes, and the word that says which loops move.
    compared: Vec<(Place, &'a str)>,
    /// The cycles so far, of which the first is the reset.
    cycles: u64,
}

impl<'a> Lockstep<'a> {
    pub fn new(device: Box<dyn Device + 'a>, control: Box<dyn Device>, circuit: &'a Circuit) -> Self {
        let pins = Pins::of(circuit);
        let is_handshake = |signal: Signal| match signal {
            Signal::Bus(_, pin) => pin.valid().is_none(),
            _ => matches!(signal, Signal::Valid(_) | Signal::Ready(_) | Signal::Done | Signal::Interrupt),
        };
        let outputs = circuit.interface.pins.iter().filter(|pin| !pins.is_driven(pin.signal));
        let handshakes = outputs.filter(|pin| pin.bits == 1 && is_handshake(pin.signal));
        let handshakes = handshakes.map(|pin| (pins.of_signal(pin.signal), pin.name.as_str()));
        let compared = handshakes.chain([(pins.activity, circuit.interface.activity.as_str())]).collect();
        Self { device, control, expected: vec![0; pins.sizes[1]], compared, cycles: 0 }
    }
}

impl Device for Lockstep<'_> {
    fn cycle(&mut self, inputs: &[u32], outputs: &mut [u32]) -> Result<Option<usize>> {
        let unknown = self.device.cycle(inputs, outputs)?;
        self.control.cycle(inputs, &mut self.expected)?;
        self.cycles += 1;
        let differs = |(pin, _): &&(Place, _)| outputs[pin.words()] != self.expected[pin.words()];
        match self.compared.iter().find(differs) {
            Some((_, name)) if self.cycles > 1 => Err(Error::mismatch(format!(
                "`{name}` differs from that of the generated hardware in cycle {} after the reset",
                self.cycles - 1
            ))),
            _ => Ok(unknown),
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.device.finish()
    }
}
