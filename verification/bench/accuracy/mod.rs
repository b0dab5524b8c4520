//! Error bounds, the area that choosing word lengths saves, and the time that it takes.

pub mod area;
pub mod bounds;
mod gappa;
pub mod optimise;
mod programs;
#[path = "../../../src/frontend/fpcore/sexpr.rs"]
mod sexpr;

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
