//! Takes hardware and its inputs, and gives a self-checking Verilog test bench with its vector files.

use dashu_int::UBig;

use super::fill;
use super::harness::{Harness, Memory};
use crate::accel::{Accel, Hardware};
use crate::emit::{Files, Interface, identifier};
use crate::error::{Error, Result};
use crate::hardware::{Axi, Control, Flow, Signal};
use crate::ir::PortId;
use crate::sim::Samples;
use crate::sim::vectors::{Vector, Vectors};

/// The arrays lie here, so that both halves of an address count.
const BASE: u64 = 0x5a << 40;
/// A design that runs freely has ended when nothing in it has moved for so many cycles.
const QUIET_CYCLES: u32 = 64;

impl Accel {
    /// The design's Verilog, with a test bench for any simulator that holds it to the reference's results.
    pub fn testbench(&self, samples: &Samples) -> Result<Files> {
        testbench(self, &self.hardware()?, samples)
    }
}

pub fn testbench(accel: &Accel, hardware: &Hardware, samples: &Samples) -> Result<Files> {
    let interface = &hardware.interface;
    if interface.timed {
        let cause = "it polls a stream, so its results depend on when its inputs come";
        let error = Error::new(format!("`{}` cannot have a test bench of vectors: {cause}", interface.name));
        return Err(
            error.help("check it with `cosim`, which replays the hardware's handshakes into the model")
        );
    }
    let vectors = Vectors::new(accel, hardware, samples)?;
    let mut bench = Bench::new(interface, hardware.files());
    bench.control();
    for (port, vector) in vectors.ports.iter_enumerated() {
        match vector {
            Vector::Stream(transfers) => bench.stream(port, transfers),
            Vector::Argument(value) => bench.value(Signal::Data(port), value),
            Vector::Array(start) => bench.value(Signal::Address(port), &(BASE + *start as u64).into()),
        }
    }
    if interface.buses > 0 {
        bench.memory(&vectors.memory);
    }
    // As if one step at a time went through every pipeline, and waited for the memory in each.
    let steps = vectors.iterations + vectors.memory[0].len() as u64 + 256;
    Ok(bench.finish(steps.saturating_mul(2 * hardware.circuit.netlist.stages + 16).min(1 << 48)))
}

struct Bench<'a> {
    interface: &'a Interface,
    harness: Harness<'a>,
    files: Files,
    /// How many bits of `holds` are in use.
    holds: usize,
    /// Wires that are set when a part has found a fault, and when an output stream is complete.
    failures: Vec<String>,
    endings: Vec<String>,
    /// Statements for before the start, and for after the end.
    settings: Vec<String>,
    checks: Vec<String>,
}

impl<'a> Bench<'a> {
    fn new(interface: &'a Interface, files: Files) -> Self {
        let (harness, failures, endings) =
            (Harness::new(interface, "tb"), vec!["1'b0".into()], vec!["1'b1".into()]);
        Self {
            interface,
            harness,
            files,
            holds: 1,
            failures,
            endings,
            settings: Vec::new(),
            checks: Vec::new(),
        }
    }

    fn hold(&mut self) -> String {
        self.holds += 1;
        format!("holds[{}]", self.holds - 1)
    }

    /// Writes a word to a line and then a line of ones, and gives the file's name.
    fn vector_file(&mut self, role: &str, bits: u32, words: impl Iterator<Item = UBig>) -> String {
        let (name, digits) =
            (format!("{}_tb_{role}.hex", self.interface.file_stem()), bits.div_ceil(4) as usize);
        let lines = words.chain([UBig::ones(bits as usize)]).map(|word| format!("{word:0digits$x}\n"));
        self.files.add(name.clone(), lines.collect::<String>());
        name
    }

    /// Connects the reset, and the control pins or the control port.
    fn control(&mut self) {
        if let Some(address) = self.interface.pin(Signal::Lite(Axi::AwAddr)) {
            let bits = [("ADDRESS_BITS", address.bits.to_string())];
            self.harness.text += &(fill(include_str!("host.v"), self.interface, &bits) + "\n");
            let reads = self.interface.registers.iter().filter(|register| register.role == "fault");
            self.checks.extend(reads.map(|fault| format!("read_register('h{:x});", fault.offset)));
            return self.check("the fault register", "word", 32, &UBig::ZERO);
        }
        self.harness.line("reg start = 1'b0, has_faulted = 1'b0;");
        for (signal, source) in [(Signal::Reset, "rst"), (Signal::Start, "start")] {
            self.harness
                .wire(signal)
                .into_iter()
                .for_each(|it| self.harness.line(format!("assign {it} = {source};")));
        }
        if let Some(fault) = self.harness.wire(Signal::Fault) {
            self.harness.line(format!("always @(posedge clk) has_faulted <= !rst && {fault};"));
            let shown = if self.interface.interface == Flow::Fixed { "has_faulted" } else { &fault };
            self.check("fault", shown, 1, &UBig::ZERO);
        }
        self.harness.text += "\n";
    }

    fn check(&mut self, what: &str, found: &str, bits: u32, expected: &UBig) {
        let expected = format!("{bits}'h{expected:x}");
        let complaint = format!("$display(\"FAIL: {what} is %h, not %h\", {found}, {expected});");
        self.checks
            .push(format!("if ({found} !== {expected}) begin\n      {complaint}\n      fail;\n    end"));
    }

    /// Sets an input argument or an address, or checks an output argument.
    fn value(&mut self, signal: Signal, value: &UBig) {
        let (Signal::Data(port) | Signal::Address(port)) = signal else { return };
        let info = &self.interface.ports[port.index()];
        let (is_result, name) = (info.kind.is_output() && !info.kind.is_array(), identifier(&info.name));
        match (self.interface.pin(signal), self.harness.wire(signal)) {
            (Some(pin), Some(wire)) if is_result => self.check(&name, &wire, pin.bits, value),
            (Some(pin), Some(wire)) => self.harness.line(format!("assign {wire} = {}'h{value:x};", pin.bits)),
            _ => {}
        }
        for register in self.interface.registers.iter().filter(|it| it.port.as_ref() == Some(&info.name)) {
            for word in 0..register.words {
                let (offset, part) =
                    (register.offset + 4 * word, value >> (32 * word as usize) & UBig::ones(32));
                if is_result {
                    let bits = (info.format.bits.max(1) - 32 * word).min(32);
                    self.checks.push(format!("read_register('h{offset:x});"));
                    self.check(
                        &format!("word {word} of {name}"),
                        &format!("word[{}:0]", bits - 1),
                        bits,
                        &part,
                    );
                } else {
                    self.settings.push(format!("write_register('h{offset:x}, 32'h{part:x}); // {name}"));
                }
            }
        }
    }

    fn stream(&mut self, port: PortId, transfers: &[UBig]) {
        let (info, (payload, bits)) = (&self.interface.ports[port.index()], self.harness.payload(port));
        let (name, count) = (format!("stream{}", port.index()), transfers.len());
        let role = format!("{}_{}", port.index(), identifier(&info.name));
        let file = self.vector_file(&role, bits, transfers.iter().cloned());
        let mut parameters = format!(".FILE(\"{file}\"), .BITS({bits}), .COUNT({count})");
        let latency = self.interface.latency.unwrap_or(0);
        let (valid, ready, holds) = match [Signal::Valid, Signal::Ready].map(|it| self.harness.wire(it(port)))
        {
            [Some(valid), Some(ready)] => (valid, ready, self.hold()),
            _ if info.kind.is_input() => (format!("{name}_unused"), "1'b1".into(), "1'b0".into()),
            _ => (
                format!("cycle + 1 > {latency} && !{name}_has_ended"),
                format!("{name}_unused"),
                "1'b0".into(),
            ),
        };
        self.harness.line(format!("wire {name}_has_failed, {name}_has_ended, {name}_unused;"));
        let mut connections = vec![
            format!(".holds({holds}), .has_failed({name}_has_failed)"),
            format!(".payload({payload}), .valid({valid}), .ready({ready})"),
        ];
        self.failures.push(format!("{name}_has_failed"));
        if info.kind.is_output() {
            parameters +=
                &format!(", .KEEP_BITS({})", self.interface.pin(Signal::Keep(port)).map_or(0, |it| it.bits));
            connections.push(format!(".has_ended({name}_has_ended)"));
            self.endings.push(format!("{name}_has_ended"));
        }
        self.harness.part(
            if info.kind.is_input() { "source" } else { "sink" },
            &parameters,
            &name,
            &connections,
        );
    }

    fn memory(&mut self, [before, after]: &[Vec<u8>; 2]) {
        let (bits, size) = (self.interface.bus_bits, self.interface.bus_bits as usize / 8);
        let memory = Memory::holding(before.len() + size, BASE, self.interface);
        let mut file = |role: &str, bytes: &[u8]| {
            self.vector_file(role, bits, bytes.chunks(size).map(UBig::from_le_bytes))
        };
        let values = [
            ("BEFORE", file("memory_before", before)),
            ("AFTER", file("memory_after", after)),
            ("BEATS", (before.len() / size).to_string()),
            ("BEAT_BITS", bits.to_string()),
            ("PLACE_BITS", memory.place_bits.to_string()),
        ];
        self.harness.text += &format!("\n{}\n", fill(include_str!("memory.v"), self.interface, &values));
        for bus in 0..self.interface.buses {
            let holds = [self.hold(), self.hold()];
            self.harness.slaves(bus, memory, [&holds[0], &holds[1]]);
            let [read, written, strobes] =
                [Axi::RData, Axi::WData, Axi::WStrb].map(|pin| self.harness.wire(Signal::Bus(bus, pin)));
            let bus = format!("bus{bus}");
            if let Some(read) = read {
                self.harness.line(format!("reg [BEAT_BITS-1:0] {bus}_word;\n  assign {read} = {bus}_word;"));
                self.harness.line(format!(
                    "always @(posedge clk) if ({bus}_reads) {bus}_word <= memory[{bus}_read_at];"
                ));
            }
            if let Some((written, strobes)) = written.zip(strobes) {
                let store = format!("store({bus}_write_at, {written}, {strobes})");
                self.harness.line(format!("always @(posedge clk) if ({bus}_writes) {store};"));
            }
        }
        self.failures.push("has_strayed".into());
        self.checks.push("check_memory;".into());
    }

    /// The statements that start the design, and wait for its end.
    fn run(&self) -> Vec<String> {
        let (interface, mut run) = (self.interface, Vec::new());
        let has_port = interface.control == Control::AxiLite;
        run.extend(has_port.then(|| "write_register(0, 1);".into()));
        if interface.free_running {
            run.push("while (has_all_outputs !== 1'b1) @(negedge clk);".into());
        } else if has_port {
            run.push("while (word[1] !== 1'b1) read_register(0);".into());
        } else {
            let done = self.harness.wire(Signal::Done).unwrap_or_default();
            run.extend(["start = 1'b1;", "@(negedge clk) start = 1'b0;"].map(String::from));
            run.push(format!("while ({done} !== 1'b1) @(negedge clk);"));
        }
        if interface.free_running && interface.interface == Flow::Stream {
            let next = format!("quiet = dut.{} === 0 ? quiet + 1 : 0", interface.activity);
            run.extend([
                "stall = 0;".into(),
                format!("for (quiet = 0; quiet < {QUIET_CYCLES}; {next}) @(negedge clk);"),
            ]);
        }
        run
    }

    fn finish(mut self, cycles: u64) -> Files {
        let statements = [&self.settings[..], &self.run(), &self.checks].concat();
        let values = [
            ("HOLDS", (self.holds - 1).to_string()),
            ("CYCLES", cycles.to_string()),
            ("HAS_FAILED", self.failures.join(" || ")),
            ("HAS_ALL_OUTPUTS", self.endings.join(" && ")),
            ("RUN", format!("    {}", statements.join("\n    "))),
            ("MODULES", self.harness.modules(&[include_str!("streams.v")])),
            ("PARTS", self.harness.text),
        ];
        let name = format!("{}_tb.v", self.interface.file_stem());
        self.files.add(name, fill(include_str!("top.v"), self.interface, &values));
        self.files
    }
}
