//! Takes bits away from a fine design, always where they save the most area for the least error.
//!
//! An error is priced as a share of the room that is left, so a row that is near its limit counts for more.

use super::model::{Model, Row, Setting};
use super::sites::Kind;
use super::space::Space;
use crate::fixed::Rounding;

/// At the start, all sites together take no more than this share of the room for error.
const HEAD_START: f64 = 1.0 / 64.0;
/// How much dearer each sweep's moves may be than those of the one before.
const PACE: f64 = 1.3;
/// A site that was this much too dear is not tried again yet.
const OUT_OF_REACH: f64 = 3.0;

pub struct Limits {
    /// For each output, how far its error may reach below zero and above.
    pub reaches: Vec<[f64; 2]>,
    /// Whether an offset will centre each output's error.
    pub is_centred: bool,
    /// The fewest bits that a value is cut to.
    pub least_bits: i32,
}

impl Limits {
    /// What counts of a row's reaches.
    pub fn loads(&self, [down, up]: [f64; 2]) -> [f64; 2] {
        if self.is_centred { [(down + up) / 2.0; 2] } else { [down, up] }
    }
}

struct Descent<'a, 'b> {
    space: &'a Space<'a>,
    rows: &'b [Row],
    limits: &'b Limits,
    model: Model<'a>,
    /// The rows' reaches before the move that is being tried, and the last move to have counted each.
    reaches: Vec<[f64; 2]>,
    marks: (Vec<usize>, usize),
}

pub fn descend<'a>(space: &'a Space<'a>, rows: &[Row], limits: &Limits) -> Model<'a> {
    let finest = Model::new(space, space.finest(), rows);
    let room = |row: usize| {
        let (loads, most) = (limits.loads(finest.reaches[row]), limits.reaches[rows[row].output]);
        (most[0] - loads[0]).min(most[1] - loads[1]).max(0.0) * HEAD_START / space.sites.len() as f64
    };
    let start = |(site, &(most, mode)): (usize, &Setting)| {
        let needed = finest.weights_of(site).map(|(row, weight)| weight / room(row)).fold(0.0, f64::max);
        let least = limits.least_bits + 8 - finest.extent(site).1;
        ((needed.log2().ceil() as i32).max(least).min(most), mode)
    };
    let model = Model::new(space, finest.settings.iter().enumerate().map(start).collect(), rows);
    let (reaches, marks) = (model.reaches.clone(), (vec![0; rows.len()], 0));
    let mut descent = Descent { space, rows, limits, model, reaches, marks };
    descent.run();
    descent.model
}

impl Descent<'_, '_> {
    fn run(&mut self) {
        let (mut prices, mut most) = (vec![0.0; self.space.sites.len()], 0.0);
        loop {
            let (is_last_look, mut has_moved) = (prices.iter().all(|&price| price == f64::INFINITY), false);
            for (site, price) in prices.iter_mut().enumerate() {
                while is_last_look || *price <= most * OUT_OF_REACH {
                    let best = self.best_move(site);
                    *price = best.map_or(f64::INFINITY, |best| best.0);
                    let Some((_, setting)) = best.filter(|best| best.0 <= most) else { break };
                    self.model.set(site, setting);
                    self.model.touched().for_each(|row| self.reaches[row] = self.model.reaches[row]);
                    has_moved = true;
                }
            }
            let cheapest = prices.iter().copied().fold(f64::INFINITY, f64::min);
            if cheapest.is_finite() {
                most = (most * PACE).max(cheapest);
            } else if is_last_look && !has_moved {
                return;
            }
        }
    }

    /// The move at a site that adds the least error for each cell that it saves, with that price.
    fn best_move(&mut self, site: usize) -> Option<(f64, Setting)> {
        let (kind, (frac, top), (_, mode)) =
            (&self.space.sites[site].kind, self.model.extent(site), self.model.settings[site]);
        let (steps, least) =
            if matches!(kind, Kind::Constant(_)) { (6, -top - 1) } else { (2, self.limits.least_bits - top) };
        let plain = (1..=steps).map(|fewer| (frac - fewer, kind.mode()));
        let rounded = (1..=2)
            .filter(|_| *kind == Kind::Operand { is_dear: true })
            .map(|fewer| (frac - fewer, Rounding::HalfUp));
        let moves = plain.chain(rounded).chain((mode != kind.mode()).then_some((frac, kind.mode())));
        let priced = moves
            .filter(|setting| setting.0 >= least)
            .filter_map(|setting| Some((self.price(site, setting)?, setting)));
        priced.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn price(&mut self, site: usize, setting: Setting) -> Option<f64> {
        let cost = self.model.cost;
        self.model.set(site, setting);
        let (saving, mut pressure) = (cost - self.model.cost, 0.0);
        self.marks.1 += 1;
        for row in self.model.touched().filter(|_| saving > 0.01) {
            if std::mem::replace(&mut self.marks.0[row], self.marks.1) != self.marks.1 {
                let [before, after] =
                    [self.reaches[row], self.model.reaches[row]].map(|it| self.limits.loads(it));
                for (side, most) in self.limits.reaches[self.rows[row].output].into_iter().enumerate() {
                    if after[side] != before[side] {
                        pressure += (after[side] - before[side]) / (most - after[side]).max(0.0);
                    }
                }
            }
        }
        self.model.undo(&self.reaches, cost);
        (saving > 0.01 && pressure.is_finite()).then(|| pressure / saving)
    }
}
