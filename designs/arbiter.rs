use millrace::cli::Params;
use millrace::prelude::*;

pub fn design(params: &Params) -> Result<Accel> {
    let timeout = params.within("timeout", 8, 1..=1 << 20);
    accel("arbiter", || {
        let [(a_waits, a), (b_waits, b)] = ["a", "b"].map(request);
        let [serves_a, serves_b] = react(["a_granted", "b_granted"], |[to_a, to_b]| {
            // A stream keeps its turn until it pauses, or until the other has waited too long.
            let turn = |grant, waits: Bit, rival: Bit| {
                present(waits, sustain(grant).abort(!waits).abort(nth(timeout, rival)), pause())
            };
            let (a, b) = (a_waits.get(), b_waits.get());
            (turn(to_a, a, b) >> turn(to_b, b, a)).forever()
        });
        let x = mux(serves_a, a.get(), b.get());
        let square = (x * x).round(15);
        for (name, waits, is_served) in [("a_squared", a_waits, serves_a), ("b_squared", b_waits, serves_b)] {
            let result = output(name);
            when(is_served, || {
                result.write(square);
                waits.set(false);
            });
        }
    })
}

/// Whether a value of the stream waits for the multiplier, and that value.
fn request(name: &str) -> (Reg<Bit>, Reg) {
    let stream = polled(name, fixed(-1.0..1.0, 15));
    let (waits, held) = (reg(&format!("{name}_waits"), false), reg(&format!("{name}_held"), 0));
    when(!waits.get(), || {
        let (has_come, value) = stream.poll();
        waits.set(has_come);
        held.set(value);
    });
    (waits, held)
}
