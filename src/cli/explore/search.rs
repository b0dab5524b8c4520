//! Takes a space of designs; gives each one's error, area and cycles, and the fastest that fits the budget.
//!
//! Points are tried in waves, in a seeded order, and each wave knows the front of those before it. So the
//! result does not depend on the cores, and a point that the cache keeps is what a new search would find.

use std::fs::File;

use rayon::prelude::*;

use super::row::{FEW_POINTS, Figures, Row, Settings, shown};
use super::space::Space;
use super::{Explorer, Found};
use crate::choices::fingerprint;
use crate::cli::simulate::progress_bar;
use crate::error::{Error, ErrorKind, Result};
use crate::explore::Point;
use crate::synth::estimate;
use crate::tools::{self, Cache, Key, Tool};

/// The first wave is short, since nothing stops its runs early.
const FIRST_WAVE: usize = 8;
const LONGEST_WAVE: usize = 128;
/// Of the points that are this near to the fastest, the smallest is chosen.
const AS_FAST: f64 = 1.01;
const FIGURES: &str = "figures.json";

impl Explorer<'_> {
    pub(super) fn search(&self, space: &Space) -> Result<Found> {
        let (cache, common, mut progress) = (Cache::open()?, self.key()?, progress_bar());
        let mut order: Vec<usize> = (0..space.points.len()).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut order);
        let (mut tried, mut refused, mut front, mut done) = (Vec::new(), Vec::new(), Vec::new(), 0);
        while done < order.len() {
            let wave = &order[done..order.len().min(done + done.clamp(FIRST_WAVE, LONGEST_WAVE))];
            let rivals = (order.len() > FEW_POINTS).then_some(&front[..]);
            let key = Key::new("wave", (&common, serde_json::json!(rivals).to_string()));
            let figures =
                wave.par_iter().map(|&it| self.figures(space, &space.points[it], rivals, &cache, &key));
            for (&number, figures) in wave.iter().zip(figures.collect::<Vec<_>>()) {
                match figures.map_err(|error| error.note(format!("with {}", shown(&space.points[number])))) {
                    Ok(figures) => {
                        self.advance(&mut front, &figures);
                        tried.push((number, figures));
                    }
                    Err(error) if error.kind() == ErrorKind::Unmet => refused.push((number, error)),
                    Err(error) if error.kind() == ErrorKind::Input && !space.is_given => {
                        refused.push((number, error))
                    }
                    Err(error) => return Err(error),
                }
            }
            done += wave.len();
            progress(done as u64, Some(order.len() as u64));
        }
        refused.sort_by_key(|&(number, _)| number);
        if tried.is_empty() {
            Error::all(refused.drain(..).take(FEW_POINTS).map(|(_, error)| error).collect())?;
        }
        for (number, error) in refused.iter().take(FEW_POINTS) {
            eprintln!("note: with {}: {}", shown(&space.points[*number]), error.message());
        }

        tried.sort_by_key(|&(number, _)| number);
        let row = |(number, figures): (usize, Figures)| {
            let is_on_front = self.is_on(&front, &figures);
            Row { settings: space.points[number].clone(), figures, is_on_front }
        };
        self.choose(space, tried.into_iter().map(row).collect())
    }

    /// All that a point's figures depend on, but for its settings and its design.
    fn key(&self) -> Result<Key> {
        let digest = |(_, path): &(String, String)| {
            let digest =
                File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
            digest.map_err(|cause| Error::in_file(path.as_ref(), cause))
        };
        let data = self.subject.data.inputs.iter().map(digest).collect::<Result<Vec<_>>>()?;
        let program =
            std::env::current_exe().map_err(|cause| Error::new(format!("this program's path: {cause}")))?;
        let program = Tool::find(program, "millrace")?;
        Ok(Key::new("search", (program, format!("{:?}", self.subject), data, self.budget())))
    }

    /// With `rivals`, a point gets its cycles only if it could join them.
    fn figures(
        &self,
        space: &Space,
        settings: &Settings,
        rivals: Option<&[Figures]>,
        cache: &Cache,
        wave: &Key,
    ) -> Result<Figures> {
        let subject = space.subject(self.subject, settings)?;
        let written = subject.written(self.recipes)?;
        let design = written.ideal().design;
        let key = Key::new("point", (wave, settings, design.to_string(), fingerprint(&design)));
        if let Some(entry) = cache.find(&key) {
            return tools::read_json(&entry.file(FIGURES));
        }

        let accel = subject.finish(written)?;
        let (circuit, mhz) = (accel.circuit(accel.options)?, accel.options.mhz());
        let point = accel.point_of(accel.error_bound()?, &estimate(&circuit.netlist));
        let bar = rivals
            .into_iter()
            .flatten()
            .filter(|rival| rival.rivals(&point))
            .filter_map(Figures::microseconds);
        let most = (bar.fold(f64::INFINITY, f64::min) * mhz).round() as u64;
        let cycles = match rivals.is_none() || self.fits(&point) {
            true => subject.data.feed(accel.sim())?.cycles_within(most)?.filter(|&cycles| cycles > 0),
            false => None,
        };
        let figures = Figures { point, cycles, mhz: Some(mhz) };
        cache.fetch(&key, |folder| {
            tools::write(&folder.join(FIGURES), serde_json::json!(figures).to_string())
        })?;
        Ok(figures)
    }

    fn fits(&self, point: &Point) -> bool {
        self.budget().excess(point.estimate).is_none()
    }

    fn is_possible(&self, figures: &Figures) -> bool {
        figures.cycles.is_some() && self.fits(&figures.point)
    }

    fn is_on(&self, front: &[Figures], figures: &Figures) -> bool {
        self.is_possible(figures) && !front.iter().any(|other| beats(other, figures))
    }

    fn advance(&self, front: &mut Vec<Figures>, figures: &Figures) {
        if self.is_on(front, figures) {
            front.retain(|other| !beats(figures, other));
            front.push(figures.clone());
        }
    }

    fn choose(&self, space: &Space, rows: Vec<Row>) -> Result<Found> {
        // Where the error is swept, a point may have been made for a looser one than the user's.
        let is_accurate = |row: &Row| {
            self.subject
                .accuracy
                .max_error
                .is_none_or(|most| row.figures.point.error_bound.is_some_and(|it| it <= most))
        };
        let possible =
            || rows.iter().enumerate().filter(|(_, row)| self.is_possible(&row.figures) && is_accurate(row));
        let fastest =
            possible().filter_map(|(_, row)| row.figures.microseconds()).fold(f64::INFINITY, f64::min);
        let fast = possible().filter(|(_, row)| row.figures.microseconds() <= Some(fastest * AS_FAST));
        let Some((place, row)) = fast.min_by_key(|(_, row)| (row.figures.point.area, !row.is_on_front))
        else {
            let smallest = rows.iter().min_by_key(|row| row.figures.point.area);
            let lack = smallest.and_then(|row| {
                Some((shown(&row.settings), self.budget().excess(row.figures.point.estimate)?))
            });
            let why = lack.map(|(settings, lack)| format!("the smallest has {settings}: {lack}"));
            let error = Error::unmet("no point fits the budget, meets the goal and runs to its end");
            return Err(why.into_iter().fold(error, Error::note));
        };
        let subject = space.subject(self.subject, &row.settings)?;
        let accel = subject.finish(subject.written(self.recipes)?)?;
        let mut plan = accel.precision();
        plan.settings = space.parameters(&row.settings);
        Ok(Found { rows, chosen: Some((place, accel, plan)) })
    }
}

/// Whether it is at least as good in error, area and time, and better in one.
fn beats(figures: &Figures, other: &Figures) -> bool {
    let matches = |a: &Figures, b: &Figures| a.rivals(&b.point) && a.microseconds() <= b.microseconds();
    matches(figures, other) && !matches(other, figures)
}
