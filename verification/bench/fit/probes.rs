//! Verilog whose slowest path is of a known kind.
//!
//! A probe is a mesh of many like operations between registers, so that its routes are as long and as
//! crowded as a real design's, and its clock rate is that of the unluckiest.

use std::fmt::Write;

use millrace::Target;

/// The part of a path that probes of one kind share, and that the model has no field for.
pub const BASE: &str = "base";

pub struct Probe {
    pub name: String,
    /// The fields of the timing model along the slowest path, and how many times each counts.
    pub path: Vec<(&'static str, u32)>,
    pub verilog: String,
}

pub fn probes(target: Target) -> Vec<Probe> {
    let mut probes = Vec::new();
    let mut add = |name: String, path: &[_], verilog| probes.push(Probe { name, path: path.into(), verilog });
    for bits in [8, 14, 22, 32, 56] {
        // As in a graph of shifts and adds.
        let sum = |mesh: &mut Mesh| format!("{} + {}", mesh.pick(), mesh.pick());
        let path = [("carry", 1), ("carry_bit", bits)];
        add(format!("adders of {bits} bits"), &path, Mesh::build(bits, 240 / bits, 5, sum));
    }
    for (levels, across, layers) in [(1, 12, 6), (2, 6, 3), (3, 8, 1)] {
        let verilog = Mesh::build(12, across, layers, |mesh| mesh.logic(levels));
        // Each bit of a register has 4^levels loads.
        let doublings = if target == Target::Xilinx { 0 } else { (2 * levels).saturating_sub(3) };
        add(format!("logic, {levels} deep"), &[("logic", levels), ("fanout", doublings)], verilog);
    }
    // Yosys's delays for Xilinx do not depend on loads.
    for doublings in [3, 5, 7].into_iter().filter(|_| target != Target::Xilinx) {
        let verilog = Mesh::build(16, 1 << (doublings - 3), 4, |mesh| {
            let word = mesh.pick();
            format!("{word} ^ ({} & {{16{{w0_0[0]}}}})", mesh.pick())
        });
        add(format!("a net of {} loads", 8 << doublings), &[(BASE, 1), ("fanout", doublings)], verilog);
    }
    // The iCE40 has no blocks, so its products are logic.
    let (across, layers) = if target == Target::Ice40 { (2, 1) } else { (4, 4) };
    let product = |mesh: &mut Mesh| format!("{} * {}", mesh.half(), mesh.half());
    add("products of 16 bits".into(), &[("multiplier", 1)], Mesh::build(32, across, layers, product));
    if target != Target::Ice40 {
        let sum = |mesh: &mut Mesh| format!("{} + {}", mesh.registered_product(target), mesh.pick());
        let path = [("block_edge", 1), ("carry", 1), ("carry_bit", 32)];
        add("sums of registered products".into(), &path, Mesh::build(32, 4, 4, sum));
    }
    let read = |mesh: &mut Mesh| format!("{} ^ {}", mesh.ram(), mesh.pick());
    add("block RAMs".into(), &[("ram_output", 1), ("logic", 1)], Mesh::build(16, 4, 3, read));
    probes
}

/// Layers of words in registers. Each is made from words near it in the layer before.
struct Mesh {
    bits: u32,
    across: u32,
    layer: u32,
    place: u32,
    rng: fastrand::Rng,
    text: String,
}

impl Mesh {
    fn build(bits: u32, across: u32, layers: u32, value: impl Fn(&mut Mesh) -> String) -> String {
        let (rng, top) = (fastrand::Rng::with_seed(bits.into()), across * bits - 1);
        let text = format!("module probe(input clk, input [{top}:0] x, output [{top}:0] y);\n");
        let mut mesh = Mesh { bits, across, layer: 0, place: 0, rng, text };
        for (layer, place) in (0..=layers).flat_map(|layer| (0..across).map(move |place| (layer, place))) {
            (mesh.layer, mesh.place) = (layer, place);
            let (name, lane) = (format!("w{layer}_{place}"), format!("[{} +: {bits}]", place * bits));
            let next = if layer == 0 { format!("x{lane}") } else { value(&mut mesh) };
            // `keep` holds the register in the fabric, and holds words that nothing picked.
            mesh.line(&format!(
                "(* keep *) reg [{}:0] {name}; always @(posedge clk) {name} <= {next};",
                bits - 1
            ));
            if layer == layers {
                mesh.line(&format!("assign y{lane} = {name};"));
            }
        }
        mesh.text + "endmodule\n"
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").ok();
    }

    fn neighbour(&mut self) -> String {
        format!("w{}_{}", self.layer - 1, (self.place + self.rng.u32(..5)) % self.across)
    }

    /// A neighbour, rotated so that no two operations share logic.
    fn pick(&mut self) -> String {
        let (word, turn) = (self.neighbour(), self.rng.u32(1..self.bits));
        format!("{{{word}[{}:0], {word}[{}:{turn}]}}", turn - 1, self.bits - 1)
    }

    fn half(&mut self) -> String {
        format!("{}[{} +: 16]", self.neighbour(), self.rng.u32(..=self.bits - 16))
    }

    /// Bits mostly stay in their places, as in choices and masks. Each level is kept, so that it is one
    /// lookup table on any device.
    fn logic(&mut self, levels: u32) -> String {
        if levels == 0 {
            return self.neighbour();
        }
        let [a, b, c, d] = std::array::from_fn(|_| self.logic(levels - 1));
        let name = self.fresh();
        self.line(&format!(
            "(* keep *) wire [{}:0] {name} = ({a} & {b}) ^ (~{c} | {d} << 1);",
            self.bits - 1
        ));
        name
    }

    fn fresh(&self) -> String {
        format!("n{}", self.text.len())
    }

    fn ram(&mut self) -> String {
        let (name, [to, from, value]) = (self.fresh(), std::array::from_fn(|_| self.neighbour()));
        self.line(&format!(
            "(* no_rw_check, ram_style = \"block\" *) reg [15:0] {name}_words [0:511]; reg [15:0] {name};
             always @(posedge clk) begin
               {name}_words[{to}[8:0]] <= {value}; {name} <= {name}_words[{from}[15:7]];
             end"
        ));
        name
    }

    /// Yosys moves registers into a Xilinx block, but not into an ECP5's.
    fn registered_product(&mut self, target: Target) -> String {
        let (name, a, b) = (self.fresh(), self.half(), self.half());
        if target == Target::Xilinx {
            self.line(&format!(
                "reg [15:0] {name}_a, {name}_b; reg [31:0] {name}_m, {name};
                 always @(posedge clk) begin
                   {name}_a <= {a}; {name}_b <= {b}; {name}_m <= {name}_a * {name}_b; {name} <= {name}_m;
                 end"
            ));
        } else {
            let pins = |(port, bits): (&str, u32)| {
                (0..bits).map(|k| format!(".{port}{k}({name}_{port}[{k}])")).collect::<Vec<_>>()
            };
            self.line(&format!(
                "wire [17:0] {name}_A = {a}, {name}_B = {b}; wire [31:0] {name}_P, {name}; assign {name} = {name}_P;
                 MULT18X18D #(.REG_INPUTA_CLK(\"CLK0\"), .REG_INPUTB_CLK(\"CLK0\"), .REG_OUTPUT_CLK(\"CLK0\"))
                   {name}_block (.CLK0(clk), .CE0(1'b1), .RST0(1'b0), {});",
                [("A", 18), ("B", 18), ("P", 32)].map(pins).concat().join(", ")
            ));
        }
        name
    }
}
