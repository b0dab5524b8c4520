//! Takes hardware with a control port, and gives a ULX3S top level that a host drives over the serial port,
//! the host's Python, and the bitstream.
//!
//! The bridge reads and writes bytes in numbered targets: 0 is its identity, 1 the control port, 2 the RAM
//! behind the master, and the streams follow in the ports' order.

use std::fmt;

use serde::Serialize;
use serde_json::json;

use super::harness::{Harness, Memory};
use super::{describe, fill};
use crate::accel::Hardware;
use crate::emit::{Files, Interface};
use crate::error::{Error, Result};
use crate::hardware::{Axi, Signal};
use crate::ir::PortId;
use crate::synth::{Packed, Synth};
use crate::target::{Area, Target};

/// The board's oscillator. The serial line sets the pace, so no faster clock is made from it.
const CLOCK_MHZ: u32 = 25;
/// Both that clock and the board's FT231X divide to it exactly.
const BAUD: u32 = 1_000_000;
/// The largest power of two that the 85F's block RAMs hold.
const MOST_RAM_BYTES: usize = 256 << 10;
/// Where the host's buffers start, at the least. It suits the widest bus.
const ALIGNMENT: usize = 128;
const FIRST_STREAM: usize = 3;
const TARGETS: usize = 128;
const DEVICE: &str = "--85k --package CABGA381 --speed 6";
const MODULES: [&str; 4] =
    [include_str!("uart.v"), include_str!("bridge.v"), include_str!("ram.v"), include_str!("streams.v")];

/// A design that has been placed and routed for a ULX3S 85F, and meets its clock.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Bitstream {
    /// `NAME.bit`, and the files of [`Hardware::board`].
    #[serde(skip)]
    pub files: Files,
    /// The cells taken, with the bridge and its RAM.
    #[serde(flatten)]
    pub area: Area,
    /// The fastest clock that it could take.
    pub fmax_mhz: f64,
    /// The board's clock.
    pub clock_mhz: u32,
}

impl Hardware {
    /// Sources that put hardware with a control port on a ULX3S, behind a serial bridge, and the host's side.
    pub fn board(&self) -> Result<Files> {
        Ok(Board::of(self)?.files)
    }

    /// The same, built with Yosys, nextpnr and ecppack. Missing the board's clock is an error.
    pub fn bitstream(&self) -> Result<Bitstream> {
        let (interface, Board { top, mut files }) = (&self.interface, Board::of(self)?);
        let (module, dsp) = (format!("{}_board", interface.module), self.circuit.netlist.fabric.device.dsp);
        let synth = Synth::verilog(self.verilog.clone() + &top, &module, Target::Ecp5, dsp);
        let Packed { bytes, area, fmax_mhz } = synth.pack(DEVICE, &pins(interface))?;
        if fmax_mhz < CLOCK_MHZ.into() {
            let error = Error::unmet(format!(
                "the design reaches {fmax_mhz} MHz, and the board's clock is {CLOCK_MHZ}"
            ));
            return Err(
                error.help("give `--clock 50` or `.clock(50.0)`, so that long feedback takes several cycles")
            );
        }
        files.add(format!("{}.bit", interface.file_stem()), bytes);
        Ok(Bitstream { files, area, fmax_mhz, clock_mhz: CLOCK_MHZ })
    }
}

impl fmt::Display for Bitstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { area, fmax_mhz, clock_mhz, .. } = self;
        let counts = area.counts().map(|(what, count)| format!("{count} {what}")).join(", ");
        write!(f, "{counts}\nmeets the board's clock of {clock_mhz} MHz, and would reach {fmax_mhz} MHz")
    }
}

fn pins(interface: &Interface) -> String {
    fill(include_str!("ulx3s.lpf"), interface, &[("MHZ", CLOCK_MHZ.to_string())])
}

struct Board {
    top: String,
    files: Files,
}

impl Board {
    fn of(hardware @ Hardware { interface, verilog, .. }: &Hardware) -> Result<Self> {
        interface.need_control_port("a board")?;
        let stem = interface.file_stem();
        let mut wiring = Wiring { harness: Harness::new(interface, "board"), replies: Vec::new() };
        wiring.control();
        let ram_bytes = if interface.buses > 0 { wiring.ram()? } else { 0 };
        let ports = interface.ports.iter().enumerate().filter(|(_, port)| port.kind.is_stream());
        let streams = ports.zip(FIRST_STREAM..).map(|((id, port), target)| {
            wiring.stream(PortId::new(id), target)?;
            let bits: Vec<_> = interface.payload(PortId::new(id)).iter().rev().map(|pin| pin.bits).collect();
            Ok((port.key.clone(), json!({ "target": target, "bits": bits })))
        });
        let streams = streams.collect::<Result<serde_json::Map<_, _>>>()?;
        let identity = blake3::hash(verilog.as_bytes()).as_bytes()[..4]
            .iter()
            .fold(0, |high, &byte| high << 8 | u32::from(byte));
        wiring.bridge(identity);
        let values = [
            ("BIT_CYCLES", (CLOCK_MHZ * 1_000_000 / BAUD).to_string()),
            ("MODULES", wiring.harness.modules(&MODULES)),
            ("PARTS", wiring.harness.text),
        ];
        let description = json!({
            "name": interface.name,
            "driver": format!("{stem}_driver"),
            "identity": identity,
            "baud": BAUD,
            "ram_bytes": ram_bytes,
            "alignment": ALIGNMENT,
            "streams": streams,
        });
        let (top, mut files) = (fill(include_str!("top.v"), interface, &values), hardware.files());
        files.join(hardware.drivers()?);
        files.add(format!("{stem}_board.v"), top.clone());
        files.add(format!("{stem}_board.lpf"), pins(interface));
        files.add(format!("{stem}_board.py"), describe(include_str!("host.py"), &description));
        Ok(Self { top, files })
    }
}

struct Wiring<'a> {
    harness: Harness<'a>,
    replies: Vec<String>,
}

impl Wiring<'_> {
    fn target(&mut self, number: usize, module: &str, parameters: &str, connections: Vec<String>) {
        let reply = format!("reply{number}");
        self.harness.line(format!("wire [8:0] {reply};"));
        let common = [
            format!(".address(address), .value(value), .reply({reply})"),
            format!(".writes(writes && target == {number}), .reads(reads && target == {number})"),
        ];
        self.harness.part(
            module,
            parameters,
            &format!("target{number}"),
            &[&common[..], &connections].concat(),
        );
        self.replies.push(reply);
    }

    fn bridge(&mut self, identity: u32) {
        let connections = [
            ".rx(rx), .tx(tx), .target(target), .address(address), .value(value)".into(),
            format!(".writes(writes), .reads(reads), .replies({})", self.replies.join(" | ")),
        ];
        let parameters = format!(".BIT_CYCLES(BIT_CYCLES), .IDENTITY(32'h{identity:08x})");
        self.harness.part("bridge", &parameters, "bridge", &connections);
    }

    fn control(&mut self) {
        let bits = self.harness.interface.pin(Signal::Lite(Axi::AwAddr)).map_or(0, |pin| pin.bits);
        self.harness.line("assign dut_ap_rst_n = !rst;");
        let connections = self.harness.by_role(|pin| matches!(pin.signal, Signal::Lite(_)));
        self.target(1, "control", &format!(".ADDRESS_BITS({bits})"), connections);
    }

    /// Gives its size.
    fn ram(&mut self) -> Result<usize> {
        let interface = self.harness.interface;
        let sizes = interface
            .ports
            .iter()
            .filter_map(|port| Some(port.word_bytes? as usize * port.shape.iter().product::<usize>()));
        let bytes: usize = sizes.map(|bytes| bytes.next_multiple_of(ALIGNMENT)).sum();
        if interface.buses > 1 {
            let error = Error::new(format!(
                "the board's RAM has one bus, and `{}` has {}",
                interface.name, interface.buses
            ));
            return Err(error.help("give `--buses 1`, or `.buses(1, 64)`"));
        } else if bytes > MOST_RAM_BYTES {
            let cause = format!(
                "the arrays of `{}` take {bytes} bytes, and the board's RAM has {MOST_RAM_BYTES}",
                interface.name
            );
            return Err(Error::new(cause).help("make the design smaller; `list` shows its parameters"));
        }
        let memory = Memory::holding(bytes, 0, interface);
        self.harness.line("wire is_read_due;");
        self.harness.slaves(0, memory, ["is_read_due", "writes"]);
        let [data, strobes] = [interface.bus_bits, interface.bus_bits / 8].map(|bits| format!("{bits}'d0"));
        // A design that only reads, or only writes, lacks some of these.
        let pins = [
            (Axi::RData, "rdata", ""),
            (Axi::RValid, "rvalid", "1'b0"),
            (Axi::WData, "wdata", &data),
            (Axi::WStrb, "wstrb", &strobes),
        ];
        let connection = |(pin, role, idle): (Axi, &str, &str)| {
            format!(".{role}({})", self.harness.wire(Signal::Bus(0, pin)).as_deref().unwrap_or(idle))
        };
        let mut connections = Vec::from(pins.map(connection));
        connections.push(".is_read_due(is_read_due), .bus_reads(bus0_reads), .read_at(bus0_read_at)".into());
        connections.push(".bus_writes(bus0_writes), .write_at(bus0_write_at)".into());
        let parameters = format!(".BYTE_BITS({}), .PLACE_BITS({})", memory.byte_bits, memory.place_bits);
        self.target(2, "ram", &parameters, connections);
        Ok(1 << (memory.byte_bits + memory.place_bits))
    }

    fn stream(&mut self, port: PortId, target: usize) -> Result<()> {
        if target == TARGETS {
            return Err(Error::new(format!(
                "the board's bridge has at most {} streams",
                TARGETS - FIRST_STREAM
            )));
        }
        let (payload, bits) = self.harness.payload(port);
        let mut connections =
            self.harness.by_role(|pin| [Signal::Valid(port), Signal::Ready(port)].contains(&pin.signal));
        connections.push(format!(".payload({payload})"));
        let module =
            if self.harness.interface.ports[port.index()].kind.is_input() { "inlet" } else { "outlet" };
        self.target(target, module, &format!(".BITS({bits})"), connections);
        Ok(())
    }
}
