use millrace::cli::Params;
use millrace::prelude::*;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Activation {
    Relu,
    Tanh,
}

pub fn design(params: &Params) -> Result<Ideal> {
    let layers = [(1, 8, 6), (2, 3, 8)].map(|(n, rows, columns)| {
        let weights = params.matrix(&format!("w{n}"), scattered(rows, columns));
        let biases = params.list(&format!("b{n}"), vec![0; weights.len()]);
        (weights, biases)
    });
    let activation = params.choice("activation", Activation::Relu);
    let frac = params.within("frac", 7, 0..=32);
    let samples = params.matrix("samples", Vec::<Vec<f64>>::new());
    let headroom = params.get("headroom", 1.25);
    let [(w1, b1), (w2, b2)] = &layers;
    let sizes = [("b1", b1.len(), "w1", w1.len()), ("b2", b2.len(), "w2", w2.len()), ("w2", w2[0].len(), "w1", w1.len())];
    if let Some((key, count, layer, rows)) = sizes.into_iter().find(|size| size.1 != size.3) {
        return Err(Error::new(format!("`{key}` has {count} values in a row, which do not fit the {rows} rows of `{layer}`"))
            .help("a layer has a row and a bias for each output, and a column for each input; a list counts as one column"));
    }
    if let Some(row) = samples.first().filter(|row| row.len() != w1[0].len()) {
        return Err(Error::new(format!("`samples` has {} values in a row, but `w1` has {}", row.len(), w1[0].len())));
    }

    let network = ideal("mlp", || {
        let layer = |weights: &[Vec<Real>], biases: &[Real], x: &[Num]| -> Vec<Num> {
            let neuron = |(row, bias): (&Vec<Real>, &Real)| sum(row.iter().zip(x).map(|(w, &x)| w * x)) + bias;
            weights.iter().zip(biases).map(neuron).collect()
        };
        let activate = |x: Num| match activation {
            Activation::Relu => x.measured().max(0),
            Activation::Tanh => x.measured().tanh(),
        };
        let x = row_in("x", w1[0].len(), fixed(-1.0..1.0, frac));
        let hidden: Vec<Num> = layer(w1, b1, &x).into_iter().map(activate).collect();
        row_out("y", layer(w2, b2, &hidden).into_iter().map(|y| y.round(frac)));
    })?
    .max_error(0.5f64.powi(frac));
    if samples.is_empty() {
        return Ok(network);
    }
    network.measure(&Samples::default().input("x", samples.concat()), headroom)
}

/// Weights in [-1, 1] that stand in for trained ones.
fn scattered(rows: u32, columns: u32) -> impl Iterator<Item = impl Iterator<Item = f64>> {
    (0..rows).map(move |row| (0..columns).map(move |column| f64::from((row * columns + column + 1).pow(2)).sin()))
}
