use millrace::cli::Params;
use millrace::prelude::*;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Activation {
    Relu,
    Tanh,
}

pub fn design(params: &Params) -> Result<Ideal> {
    let (first, second) = (Layer::new(params, 1, 8, 6), Layer::new(params, 2, 3, 8));
    let activation = params.choice("activation", Activation::Relu);
    let frac = params.within("frac", 7, 0..=32);
    let samples = params.matrix("samples", Vec::<Vec<f64>>::new());
    let headroom = params.get("headroom", 1.25);
    let inputs = first.weights[0].len();
    fit("b1", first.biases.len(), "rows of `w1`", first.weights.len())?;
    fit("b2", second.biases.len(), "rows of `w2`", second.weights.len())?;
    fit("w2", second.weights[0].len(), "rows of `w1`", first.weights.len())?;
    fit("samples", samples.first().map_or(inputs, Vec::len), "columns of `w1`", inputs)?;

    let network = ideal("mlp", || {
        let activate = |x: Num| match activation {
            Activation::Relu => x.measured().max(0),
            Activation::Tanh => x.measured().tanh(),
        };
        let x = row_in("x", inputs, fixed(-1.0..1.0, frac));
        let hidden: Vec<Num> = first.of(&x).into_iter().map(activate).collect();
        row_out("y", second.of(&hidden).into_iter().map(|y| y.round(frac)));
    })?
    .max_error(0.5f64.powi(frac));
    if samples.is_empty() {
        return Ok(network);
    }
    network.measure(&Samples::default().input("x", samples.concat()), headroom)
}

struct Layer {
    weights: Vec<Vec<Real>>,
    biases: Vec<Real>,
}

impl Layer {
    /// From the parameters of this number. By default, scattered weights stand in for trained ones.
    fn new(params: &Params, number: u32, rows: u32, columns: u32) -> Self {
        let row = |row: u32| (1..=columns).map(move |n| f64::from((row * columns + n).pow(2)).sin());
        let weights = params.matrix(&format!("w{number}"), (0..rows).map(row));
        Self { biases: params.list(&format!("b{number}"), vec![0; weights.len()]), weights }
    }

    fn of(&self, x: &[Num]) -> Vec<Num> {
        let weighted = |row: &[Real]| sum(row.iter().zip(x).map(|(w, &x)| w * x));
        self.weights.iter().zip(&self.biases).map(|(row, bias)| weighted(row) + bias).collect()
    }
}

fn fit(key: &str, count: usize, what: &str, wanted: usize) -> Result<()> {
    if count == wanted {
        return Ok(());
    }
    let cause = format!("`{key}` has {count} values in a row, which do not fit the {wanted} {what}");
    let help = "a layer has a row and a bias for each output, and a column for each input; \
        a list counts as one column";
    Err(Error::new(cause).help(help))
}
