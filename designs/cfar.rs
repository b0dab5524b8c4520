use millrace::cli::Params;
use millrace::prelude::*;

/// A cell is a target when its power is over this many times the mean of its neighbours'.
const THRESHOLD: usize = 100;

pub fn design(params: &Params) -> Result<Accel> {
    let size = |key, default: usize| params.within(key, default, 1..=1 << 24);
    let shape @ [beams, gates, dopplers] = [size("beams", 16), size("gates", 64), size("dopplers", 24)];
    let window = Window::new(params, 5, 4, dopplers);
    let bits = params.within("bits", 16, 1..=64);
    let par = params.within("par", 32, 1..=256);
    params.search("par", [1, 2, 4, 8, 16, 32]);
    // A beam passes as one long row, and each engine takes every `engines`-th cell of it.
    let engines = (1..=par).rfind(|&count| (gates * dopplers).is_multiple_of(count)).unwrap_or(1);
    let (steps, lag) = (gates * dopplers / engines, window.lag(engines));

    accel("cfar", || {
        let cube = dram_in("cube", shape, unsigned(bits).frac(bits as i32 - 6)).flat();
        let detections = dram_out("detections", shape).flat();
        let queues: Vec<Fifo> = (0..engines).map(|_| fifo("cells").depth(2)).collect();
        let fetch = |step: Num| (0..engines).for_each(|k| queues[k].push(cube.at(step * engines + k)));
        let judge = |beam: Num, step: Num| {
            // Zeros follow each beam, and stand for what lies past either edge.
            let cells: Vec<Reg> = (0..engines).map(|_| reg("cell", 0)).collect();
            when(step.lt(steps), || (0..engines).for_each(|k| cells[k].set(queues[k].pop())));
            let powers: Vec<Num> = cells.iter().map(|cell| cell.get()).map(|it| it * it).collect();
            let targets = window.targets(&powers);
            let first = (beam * steps + step - lag) * engines;
            when(step.ge(lag), || (0..engines).for_each(|k| detections.write(first + k, targets[k])));
        };
        let scan = |beam: Num| over(steps + lag).named("compute").each(|step| judge(beam, step));
        parallel([&|| over(beams * steps).each(fetch), &|| over(beams).each(scan)]);
    })
}

/// `cells` gates on each side, beyond `guard` gates that are left out. A gate has `dopplers` cells.
pub struct Window {
    cells: usize,
    guard: usize,
    dopplers: usize,
}

impl Window {
    /// From the parameters `cells` and `guard`, with these defaults.
    pub fn new(params: &Params, cells: usize, guard: usize, dopplers: usize) -> Self {
        let cells = params.within("cells", cells, 1..=1024);
        Self { cells, guard: params.within("guard", guard, 0..=1024), dopplers }
    }

    /// The steps from a cell to its verdict, with this many cells in a step.
    pub fn lag(&self, lanes: usize) -> usize {
        ((self.guard + self.cells) * self.dopplers).div_ceil(lanes)
    }

    /// The verdicts on the cells of `lag` steps ago, given the powers of the next ones.
    pub fn targets(&self, powers: &[Num]) -> Vec<Bit> {
        let (centre, sums) = (self.lag(powers.len()) * powers.len(), self.sums(powers, self.cells));
        let ahead = earlier(&sums, centre - (self.guard + self.cells) * self.dopplers);
        let behind = earlier(&sums, centre + (self.guard + 1) * self.dopplers);
        let powers = earlier(powers, centre);
        let is_target = |k: usize| (powers[k] * 2 * self.cells).gt((ahead[k] + behind[k]) * THRESHOLD);
        (0..powers.len()).map(is_target).collect()
    }

    /// The sums over the last `gates` gates, by doubling.
    fn sums(&self, powers: &[Num], gates: usize) -> Vec<Num> {
        if gates == 1 {
            return powers.to_vec();
        }
        let first = if gates.is_multiple_of(2) { gates / 2 } else { gates - 1 };
        let newer = self.sums(powers, first);
        let older = earlier(if gates.is_multiple_of(2) { &newer } else { powers }, first * self.dopplers);
        newer.iter().zip(older).map(|(&newer, older)| newer + older).collect()
    }
}

/// The values that came this many cells before these.
fn earlier(lanes: &[Num], cells: usize) -> Vec<Num> {
    let count = lanes.len();
    let lane = |k: usize| lanes[(k + count - cells % count) % count];
    (0..count).map(|k| lane(k).delay(cells.saturating_sub(k).div_ceil(count))).collect()
}
