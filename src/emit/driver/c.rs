//! The C driver: a part that every design shares, and functions for each port.

use std::fmt::{self, Write};

use crate::emit::interface::{Interface, PortInfo};
use crate::emit::names::{Names, quoted};
use crate::fixed::{Fixed, Rounding};
use crate::ir::PortKind;

const DOUBLE_BITS: i32 = 53;

/// The header and the source.
pub fn driver(interface: &Interface, stem: &str) -> [String; 2] {
    let mut writer = Writer { interface, declarations: String::new(), definitions: String::new() };
    writer.all().expect("writing to a string cannot fail");
    let module = &interface.module;
    let (lower, upper) = (format!("{module}_"), format!("{module}_").to_uppercase());
    let named = |text: &str| {
        Vec::from_iter(text.split("prefix_").map(|it| it.replace("PREFIX_", &upper))).join(&lower)
    };
    let header = named(include_str!("driver.h")).replace("/* DECLARATIONS */", &writer.declarations);
    [header, format!("#include \"{stem}.h\"\n{}{}", named(include_str!("driver.c")), writer.definitions)]
}

struct Writer<'a> {
    interface: &'a Interface,
    declarations: String,
    definitions: String,
}

impl Writer<'_> {
    fn all(&mut self) -> fmt::Result {
        let Interface { registers, ports, bus_bits, free_running, .. } = self.interface;
        for register in registers.iter().filter(|register| register.port.is_none()) {
            self.constant(&register.role, format_args!("{:#04x}u", register.offset))?;
        }
        self.constant("alignment", bus_bits / 8)?;
        self.constant("runs_freely", u8::from(*free_running))?;
        let mut names = Names::default();
        for port in ports {
            writeln!(
                self.declarations,
                "\n/* {}: {}, from {} to {} */",
                quoted(&port.name),
                port.format,
                port.min,
                port.max
            )?;
            // Names that differ only in case would share their constants.
            self.port(
                port,
                names.fresh(&format!("port_{}", port.key.to_lowercase())).trim_start_matches("port"),
            )?;
        }
        Ok(())
    }

    fn constant(&mut self, name: &str, value: impl fmt::Display) -> fmt::Result {
        writeln!(
            self.declarations,
            "#define {} {value}",
            format!("{}_{name}", self.interface.module).to_uppercase()
        )
    }

    fn function(&mut self, verb: &str, port: &str, parameters: &str, body: &str) -> fmt::Result {
        let module = &self.interface.module;
        let head = format!("{module}_result {module}_{verb}{port}({parameters})");
        writeln!(self.declarations, "{head};")?;
        writeln!(self.definitions, "\n{head} {{\n    {body};\n}}")
    }

    /// `name` starts with an underscore.
    fn port(&mut self, port: &PortInfo, name: &str) -> fmt::Result {
        let Interface { module, registers, bus_bits, .. } = self.interface;
        let register = registers.iter().find(|register| register.port.as_ref() == Some(&port.name));
        let (offset, words) = register.map_or((0, 0), |register| (register.offset, register.words));
        let on_stream = port.format.bits.max(1).div_ceil(8);
        let bytes = port.word_bytes.unwrap_or(if port.kind.is_stream() { on_stream } else { 4 * words });
        writeln!(
            self.definitions,
            "\nstatic const struct format format{name} = {{{}}};",
            format(port, bytes)
        )?;

        self.constant(&format!("word_bytes{name}"), bytes)?;
        register
            .iter()
            .try_for_each(|_| self.constant(&format!("offset{name}"), format_args!("{offset:#04x}u")))?;
        let device = format!("const {module}_device *device");
        if port.kind.is_array() {
            let count: usize = port.shape.iter().product();
            self.constant(&format!("count{name}"), count)?;
            self.constant(
                &format!("bytes{name}"),
                (count * bytes as usize).next_multiple_of(*bus_bits as usize / 8),
            )?;
            let body = format!("return write_address(device, {offset}, address)");
            self.function("place", name, &format!("{device}, uint64_t address"), &body)?;
        }
        if port.kind == PortKind::ArgIn {
            let body = format!(
                "unsigned char bytes[{bytes}];\n    const {module}_result result = pack(&format{name}, bytes, &value, 1);\n    \
                 if (!result) write_bytes(device, {offset}, bytes, {bytes});\n    return result"
            );
            return self.function("set", name, &format!("{device}, double value"), &body);
        } else if port.kind == PortKind::ArgOut {
            let body = format!(
                "unsigned char bytes[{bytes}];\n    read_bytes(device, {offset}, bytes, {bytes});\n    \
                 return unpack(&format{name}, value, bytes, 1)"
            );
            return self.function("get", name, &format!("{device}, double *value"), &body);
        }
        if port.kind.is_input() {
            let body = format!("return pack(&format{name}, memory, values, count)");
            self.function("pack", name, "void *memory, const double *values, size_t count", &body)?;
        }
        if port.kind.is_output() {
            let body = format!("return unpack(&format{name}, values, memory, count)");
            self.function("unpack", name, "double *values, const void *memory, size_t count", &body)?;
        }
        Ok(())
    }
}

/// Every member of a `struct format`, in order and without names, which older C++ does not take.
fn format(port: &PortInfo, bytes: u32) -> String {
    let layout = format!("{}, {}, {bytes}", u8::from(port.format.signed), port.format.frac);
    let Some(accepts) = &port.accepts else { return format!("{layout}, 0, 0, 0, 0, 0, FLOOR") };
    // An end that no double holds moves inwards.
    let steps = |end: &Fixed, inwards: Rounding| {
        let steps = Fixed::from_raw(end.raw(port.format.frac), 0);
        steps.round(DOUBLE_BITS - steps.magnitude(), inwards).to_f64()
    };
    let ends =
        [steps(&port.min, Rounding::Ceil), steps(&port.max, Rounding::Floor), accepts.low, accepts.high];
    let [least, most, low, high] = ends.map(|end| format!("{:?}", end.clamp(f64::MIN, f64::MAX)));
    let rounding =
        serde_json::json!(accepts.rounding).as_str().unwrap_or_default().to_uppercase().replace('-', "_");
    format!("{layout}, {least}, {most}, {low}, {high}, {}, {rounding}", u8::from(accepts.includes_high))
}
