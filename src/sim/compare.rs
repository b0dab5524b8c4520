//! Holds the hardware's results against the model's, and words the first difference.

use crate::error::{Error, Result};
use crate::fixed::Fixed;
use crate::ir::{Design, Port, PortId, ValueId, subscripts};

/// The field numbered `index` of `port`: what the model gave and by which operation, and what the
/// hardware gave. Either may have given none.
#[inline]
pub fn compare(
    design: &Design,
    port: PortId,
    index: u64,
    model: Option<(&Fixed, ValueId)>,
    hardware: Option<&Fixed>,
) -> Result<()> {
    if model.map(|(value, _)| value) == hardware {
        Ok(())
    } else {
        Err(mismatch(design, &design.ports[port], index, model, hardware))
    }
}

#[cold]
fn mismatch(
    design: &Design,
    port: &Port,
    index: u64,
    model: Option<(&Fixed, ValueId)>,
    hardware: Option<&Fixed>,
) -> Error {
    let shown = |value: Option<&Fixed>| value.map_or("nothing".into(), Fixed::to_string);
    Error::mismatch(format!(
        "the hardware and the model differ on `{}` at {}",
        port.name,
        place(port, index as usize)
    ))
    .at(model.map_or(port.site, |(_, writer)| design.nodes[writer].site))
    .note(format!("the model gives {}", shown(model.map(|(value, _)| value))))
    .note(format!("the hardware gives {}", shown(hardware)))
    .help("record a waveform with `--trace FILE` or `.trace(path)`")
}

fn place(port: &Port, index: usize) -> String {
    let (beat, field) = (index / port.fields(), index % port.fields());
    match port.lanes {
        Some(lanes) if field < lanes => format!("beat {beat}, lane {field}"),
        Some(lanes) if field < 2 * lanes => format!("beat {beat}, the keep bit of lane {}", field - lanes),
        Some(_) => format!("beat {beat}, the last bit"),
        None if port.fields() > 1 => format!("row {beat}, column {field}"),
        None if port.shape.len() > 1 => format!("index {:?}", subscripts(&port.shape, index)),
        None => format!("index {index}"),
    }
}
