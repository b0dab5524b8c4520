//! Lets a generator ask for a value's range while it is still writing the design.

use crate::builder::Num;
use crate::builder::session::{self, Notes};
use crate::error::{Error, Result, Site};
use crate::fixed::{Format, Range};
use crate::ir::{Design, ValueId};
use crate::precision::{Plan, Probe};

#[derive(Default)]
struct Answers {
    probe: Probe,
    given: Vec<(ValueId, Range, Site)>,
}

impl Num {
    /// Every value that this can take. Ask once all that it depends on has been written: a later
    /// write to a register or a memory that would change the answer is an error.
    #[track_caller]
    pub fn range(self) -> Range {
        let range = session::with(|session| {
            let value = session.open(self.0)?;
            if session.draft.has_failed() {
                return Err(session::already_reported());
            }
            let notes = session.notes.get_or_insert_with(|| Box::new(Answers::default()));
            let answers: &mut Answers = notes.downcast_mut().expect("only this module keeps notes");
            let range = answers.probe.range(&session.draft.design, value)?;
            answers.given.push((value, range.clone(), session.draft.site));
            Ok(range)
        });
        range.unwrap_or(Range::ZERO)
    }

    /// The format of [`Num::range`].
    #[track_caller]
    pub fn format(self) -> Format {
        self.range().format()
    }
}

/// Checks that the answers given on the way still hold for the whole design.
pub fn check(notes: Notes, design: &Design, plan: &Plan) -> Result<()> {
    let Some(answers) = notes.and_then(|notes| notes.downcast::<Answers>().ok()) else { return Ok(()) };
    let Some((value, given, site)) =
        answers.given.iter().find(|(value, given, _)| !given.covers(&plan.values[*value]))
    else {
        return Ok(());
    };
    Err(Error::new(format!("the range of {} was asked for too early", design.describe(*value)))
        .at(*site)
        .note(format!("it was {given} then, and later writes make it {}", plan.values[*value]))
        .help("ask after those writes, or bound the value with `.saturate(lo..hi)` first"))
}
