//! Holds the hardware's results against the model's, and words the first difference.

use crate::error::{Error, Result};
use crate::fixed::Fixed;
use crate::ir::{Design, PortId, ValueId};

/// The result numbered `index` of `port`: what the model gave and by which operation, and what the
/// hardware gave. Either may have given none.
pub fn compare(
    design: &Design,
    port: PortId,
    index: u64,
    model: Option<&(Fixed, ValueId)>,
    hardware: Option<&Fixed>,
) -> Result<()> {
    let expected = model.map(|(value, _)| value);
    if expected == hardware {
        return Ok(());
    }
    let port = &design.ports[port];
    let shown = |value: Option<&Fixed>| value.map_or("nothing".into(), Fixed::to_string);
    Err(Error::mismatch(format!("the hardware and the model differ on `{}` at index {index}", port.name))
        .at(model.map_or(port.site, |&(_, put)| design.nodes[put].site))
        .note(format!("the model gives {}", shown(expected)))
        .note(format!("the hardware gives {}", shown(hardware)))
        .help("record a waveform with `--trace FILE` or `.trace(path)`"))
}
