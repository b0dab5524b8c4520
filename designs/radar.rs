use millrace::cli::Params;
use millrace::prelude::*;

use super::cfar::Window;
use super::fir::filter;
use super::matrices::numbers_in;

/// The Barker code of 13 chips, whose sidelobes are 22 dB down.
const BARKER: [i32; 13] = [1, 1, 1, 1, 1, -1, -1, 1, 1, -1, 1, -1, 1];

/// Each pulse's echo is as long as the gates and the code together, less one.
pub fn design(params: &Params) -> Result<Accel> {
    let pulses: usize = params.within("pulses", 16, 1..=1 << 12);
    let gates: usize = params.within("gates", 64, 1..=1 << 12);
    let matched: Vec<Real> = params.list("code", BARKER).into_iter().rev().collect();
    let window = Window::new(params, 8, 2, pulses);
    let frac = params.within("bits", 12, 2..=24) - 1;
    let plain = Fft::new(pulses, frac, frac + 1)?;
    let (fft, tail, cells) = (plain.taking_bit_reversed(), matched.len() - 1, gates * pulses);

    accel("radar", || {
        let echo = numbers_in("echo", [pulses, gates + tail], frac);
        let [map, detections] = ["map", "detections"].map(|name| dram_out(name, [gates, pulses]).flat());

        // Pulse compression fills the corner turn's memory by pulses.
        let turned = Sram::<Complex>::new("turned", [pulses, gates]);
        over(pulses).each(|pulse| {
            over(gates + tail).named("compress").each(|gate| {
                let sample = echo(pulse * (gates + tail) + gate);
                let compressed = sample.map(|part| filter(part, &matched, frac)).round(frac);
                when(gate.ge(tail), || turned.write((pulse, gate - tail), compressed));
            });
        });

        // The Doppler FFT empties it by gates, and CFAR follows along them.
        let lag = window.lag(1);
        over(fft.latency() + cells + lag).named("detect").each(|time| {
            let (pulse, gate) = (plain.index(time + plain.latency()), (time / pulses).floor().min(gates - 1));
            let (bin, cell) = (fft.step(time, turned.at((pulse, gate))), time - fft.latency());
            let is_inside = cell.ge(0) & cell.lt(cells);
            let power = mux(is_inside, (bin.re * bin.re + bin.im * bin.im).round(frac + 4), 0);
            // About 3.7 levels to a decibel.
            let level = (power + (constant(1) >> 8)).log().round(4) * 16 + 89;
            when(is_inside, || map.write(cell, level.cast(unsigned(8))));
            let is_target = window.targets(&[power])[0];
            when(cell.ge(lag), || detections.write(cell - lag, is_target));
        });
    })
}
