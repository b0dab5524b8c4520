//! The precision plan: choices as a file to review and commit. `docs/precision.md` has its format.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fingerprint::{checksum, fingerprint};
use super::{Adders, Choices, Place, Trim};
use crate::data::Staged;
use crate::error::{Error, Result};
use crate::fixed::{Fixed, Rounding};
use crate::ir::Design;

const FORMAT: &str = "millrace precision plan";
const VERSION: u64 = 1;
const MOST_BYTES: u64 = 1 << 26;

/// Every choice that gives a design its bits.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PrecisionPlan {
    format: String,
    version: u64,
    design: String,
    fingerprint: String,
    /// The design's parameters that were chosen with the plan.
    pub settings: BTreeMap<String, String>,
    verdict: Verdict,
    roundings: Vec<Rounded>,
    assumed: Vec<Assumed>,
    adders: Vec<Adders>,
    #[serde(skip)]
    path: Option<PathBuf>,
}

/// What was found when the choices were made. No bit depends on it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub goal: Option<String>,
    /// The goal, if it is a maximum error.
    pub max_error: Option<f64>,
    /// Whether the goal was only seen to hold on sample data.
    pub is_measured: bool,
    pub error_bound: Option<f64>,
    pub sqnr_db: Option<f64>,
    /// A hash of the choices, which tells whether they have been edited since.
    pub checksum: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rounded {
    #[serde(default)]
    what: String,
    frac: i32,
    mode: Rounding,
    #[serde(default, skip_serializing_if = "Fixed::is_zero")]
    offset: Fixed,
    at: Place,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Assumed {
    #[serde(default)]
    what: String,
    range: [Fixed; 2],
    at: Place,
}

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
}

impl PrecisionPlan {
    pub(crate) fn new(design: &Design, choices: &Choices, verdict: Verdict) -> Self {
        let what = |place: Place| {
            let (words, site) = choices.describe(design, place);
            let file = Path::new(site.file).file_name().unwrap_or_default();
            format!("{words}, {}:{}", file.display(), site.line)
        };
        let rounded = |(&at, trim): (&Place, &Trim)| Rounded {
            what: what(at),
            frac: trim.frac,
            mode: trim.mode,
            offset: trim.offset.clone(),
            at,
        };
        Self {
            format: FORMAT.into(),
            version: VERSION,
            design: design.name.clone(),
            fingerprint: fingerprint(design),
            settings: BTreeMap::new(),
            verdict: Verdict { checksum: checksum(choices), ..verdict },
            roundings: choices.trims.iter().map(rounded).collect(),
            assumed: choices
                .assumed
                .iter()
                .map(|(&at, range)| Assumed { what: what(at), range: range.clone(), at })
                .collect(),
            adders: choices.adders.clone(),
            path: None,
        }
    }

    /// Reads a plan that [`write`](Self::write) or `millrace explore` has written.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), String::new());
        let file = std::fs::File::open(path).map_err(|cause| Error::in_file(path, cause))?;
        let mut decoder =
            encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file.take(MOST_BYTES + 1));
        decoder.read_to_string(&mut text).map_err(|cause| Error::in_file(path, cause))?;
        if text.len() as u64 > MOST_BYTES {
            return Err(Error::in_file(path, format!("it is past the limit of {MOST_BYTES} bytes")));
        }
        let malformed =
            |cause: serde_json::Error| Error::in_file(path, format!("it is not a precision plan: {cause}"));
        match serde_json::from_str(&text).map_err(malformed)? {
            Header { format: Some(format), version: Some(VERSION) } if format == FORMAT => {
                Ok(Self { path: Some(path.into()), ..serde_json::from_str(&text).map_err(malformed)? })
            }
            Header { format: Some(format), version: Some(version) } if format == FORMAT => {
                let cause =
                    format!("the plan is of version {version}, and this release reads version {VERSION}");
                Err(Error::in_file(path, cause).help("use the release that wrote it, or a later one"))
            }
            _ => Err(Error::in_file(path, "it is not a precision plan").help("make one with `explore -o`")),
        }
    }

    /// Writes the plan as JSON, with a line for each choice.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = laid_out(&serde_json::json!(self), 0) + "\n";
        Staged::with_bytes(path.as_ref(), text.as_bytes())?.commit()
    }

    /// The choices, if they are for this design.
    pub(crate) fn choices_for(&self, design: &Design) -> Result<(Choices, Verdict)> {
        if self.fingerprint != fingerprint(design) {
            let cause = match self.design == design.name {
                true => "the design or its parameters have changed since the plan was made".into(),
                false => format!("it was made for `{}`", self.design.escape_debug()),
            };
            return Err(self.misfit(design, &cause));
        }
        let trim = |it: &Rounded| (it.at, Trim { frac: it.frac, mode: it.mode, offset: it.offset.clone() });
        let choices = Choices {
            trims: self.roundings.iter().map(trim).collect(),
            assumed: self.assumed.iter().map(|it| (it.at, it.range.clone())).collect(),
            adders: self.adders.clone(),
        };
        if choices.trims.len() + choices.assumed.len() < self.roundings.len() + self.assumed.len() {
            return Err(self.misfit(design, "it names one place twice"));
        }
        choices
            .fault(design)
            .map_or(Ok((choices, self.verdict.clone())), |cause| Err(self.misfit(design, &cause)))
    }

    /// Whether `choices`, which are this plan's, differ from those that it was written with.
    pub(crate) fn is_edited(&self, choices: &Choices) -> bool {
        self.verdict.checksum != checksum(choices)
    }

    pub(crate) fn misfit(&self, design: &Design, cause: &str) -> Error {
        let words = format!("the plan does not fit `{}`: {cause}", design.name);
        let error =
            self.path.as_ref().map_or_else(|| Error::new(&words), |path| Error::in_file(path, &words));
        error.help("give the parameters that it was made with, or make a new one with `explore -o`")
    }
}

/// JSON in which only what holds a list of entries takes several lines.
fn laid_out(value: &Value, depth: usize) -> String {
    let is_list = |value: &Value| value.as_array().is_some_and(|items| items.iter().any(Value::is_object));
    let (lines, [open, close]): (Vec<String>, _) = match value {
        Value::Array(items) if is_list(value) => {
            (items.iter().map(|it| laid_out(it, depth + 1)).collect(), ['[', ']'])
        }
        Value::Object(fields) if depth == 0 || fields.values().any(is_list) => {
            let field =
                |(key, it): (&String, _)| format!("{}: {}", Value::from(&**key), laid_out(it, depth + 1));
            (fields.iter().map(field).collect(), ['{', '}'])
        }
        _ => return value.to_string(),
    };
    let margin = "  ".repeat(depth);
    format!("{open}\n{margin}  {}\n{margin}{close}", lines.join(&format!(",\n{margin}  ")))
}
