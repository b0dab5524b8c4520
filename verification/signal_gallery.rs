//! The gallery's vector and signal-processing designs, against plain integers.

use dashu_int::IBig;
use millrace::fixed::{Overflow, Rounding};

use crate::support::Workspace;
use crate::support::oracle::{fit, rescale, signed_samples};

/// Runs a design whose input files have been written, and gives the cycles that it takes.
fn check(workspace: &Workspace, design: &str, y: &[IBig], frac: i32) -> usize {
    let [.., cycles] =
        ["sim --engine reference", "sim --engine native", "cosim --stall 0.5", "cosim"].map(|engine| {
            let line = format!("{engine} {design} --out y=y.csv");
            let report = workspace.json(&line);
            workspace.assert_steps("y.csv", y, frac, &line);
            report["cycles"].as_u64()
        });
    cycles.unwrap() as usize
}

/// A workspace with 16-bit samples in `x.csv`.
fn with_samples(frac: i32) -> (Workspace, Vec<IBig>) {
    let (workspace, x) = (Workspace::new(), signed_samples(16, 284));
    workspace.write_steps("x.csv", &x, frac);
    (workspace, x)
}

/// The output at `n` of a filter that starts from zero.
fn convolve(taps: &[i64], x: &[IBig], n: usize) -> IBig {
    taps.iter().zip(x[..=n].iter().rev()).map(|(tap, x)| tap * x).sum()
}

/// A sum of products with coefficients of 14 fraction bits, as a 16-bit sample.
fn sample(exact: &IBig) -> IBig {
    fit(rescale(exact, 14, 0, Rounding::Even), 16, Overflow::Saturate)
}

#[test]
fn a_moving_average_takes_any_length_up_to_its_size() {
    let (workspace, x) = with_samples(15);
    workspace.assert_refuses(
        &mut workspace.millrace("sim moving_avg --set max_len=299 --in x=x.csv"),
        &["row 300", "at most 299"],
    );
    for len in [0, 1, 2, 300] {
        workspace.write_steps("x.csv", &x[..len], 15);
        let y: Vec<IBig> = x[..len].windows(2).map(|pair| &pair[0] + &pair[1]).collect();
        assert!(check(&workspace, "moving_avg --set max_len=300 --in x=x.csv", &y, 16) < len + 150);
    }
    workspace.write("x.csv", "0.5\n");
    check(&workspace, "moving_avg2 --set max_len=1 --in x=x.csv", &[], 16);
}

#[test]
fn both_moving_averages_give_the_same_verilog_and_c() {
    let workspace = Workspace::new();
    for extension in ["v", "c"] {
        let [one, two] = ["moving_avg", "moving_avg2"].map(|design| {
            workspace.json(&format!("gen {design} --emit verilog,c"));
            let text = workspace.read(&format!("hdl_out/{design}/{design}.{extension}"));
            text.replace(design, "top").replace(&design.to_uppercase(), "TOP")
        });
        assert_eq!(one, two);
    }
    let [source, header] =
        ["c", "h"].map(|it| workspace.read(&format!("hdl_out/moving_avg/moving_avg.{it}")));
    assert_eq!(source.matches("for (").count() + source.matches("while (").count(), 1, "{source}");
    // Arrays are fields of the state, which ends the header's structs.
    assert!(!header.split("moving_avg_ports;").nth(1).unwrap().contains('['), "{header}");
}

#[test]
fn products_stop_at_the_shorter_vector() {
    let (workspace, a) = with_samples(15);
    workspace.write_steps("b.csv", &a[5..], 15);
    let y: Vec<IBig> = a.iter().zip(&a[5..]).map(|(a, b)| a * b).collect();
    let options = "--set par=4 --in a=x.csv --in b=b.csv";
    check(&workspace, &format!("elementwise {options}"), &y, 30);
    check(&workspace, &format!("scalar_product {options}"), &[y.iter().sum()], 30);
}

#[test]
fn biquads_round_and_saturate_each_section() {
    let (workspace, x) = with_samples(15);
    workspace.write("sections.csv", "0.3,0.6,0.3,1,-0.9,0.4\n1.5,-0.25,0,1,0.5,0.125\n");
    let sections = [([4915, 9830, 4915], [-14746, 6554]), ([24576, -4096, 0], [8192, 2048])];
    let y = sections.iter().fold(x, |x, (b, a)| {
        let mut y = vec![IBig::ZERO];
        (0..x.len()).for_each(|n| y.push(sample(&(convolve(b, &x, n) - convolve(a, &y, n)))));
        y.split_off(1)
    });
    check(&workspace, "biquads --set sections=sections.csv --in x=x.csv", &y, 15);
    workspace.write("sections.csv", "1,0,0,0,0,0\n");
    workspace
        .assert_refuses(&mut workspace.millrace("sim biquads --set sections=sections.csv"), &["row 1", "a0"]);
}

#[test]
fn a_cic_is_a_cascade_of_moving_sums() {
    let (workspace, x) = with_samples(0);
    let smooth = (0..3).fold(x, |x, _| (0..x.len()).map(|n| convolve(&[1; 4], &x, n)).collect());
    let y: Vec<IBig> = smooth.into_iter().step_by(4).collect();
    assert!(check(&workspace, "cic --set rate=4 --in x=x.csv", &y, 0) < 320);
}

#[test]
fn a_resampler_equals_a_filter_between_two_changes_of_rate() {
    let (workspace, x) = with_samples(15);
    let taps = [-900, 3000, 11000, 16384, 12000, 2500, -700];
    workspace.write_steps("taps.csv", &taps.map(IBig::from), 14);
    for (up, down) in [(3, 2), (2, 5)] {
        let stuffed: Vec<IBig> = (0..x.len() * up).map(|n| &x[n / up] * u8::from(n % up == 0)).collect();
        let y: Vec<IBig> =
            (0..stuffed.len()).step_by(down).map(|n| sample(&convolve(&taps, &stuffed, n))).collect();
        let design = format!("resample --set up={up} --set down={down} --set taps=taps.csv --in x=x.csv");
        assert!(check(&workspace, &design, &y, 15) < x.len().max(y.len()) + 20);
    }
}
