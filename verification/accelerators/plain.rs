//! The gallery's algorithms in plain Rust. Matrices are given row by row.

pub fn dot(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `inner` is the length of a row of `a`.
pub fn matrix_product(a: &[i64], b: &[i64], inner: usize) -> Vec<i64> {
    let cols = b.len() / inner;
    let column = |j: usize| b[j..].iter().step_by(cols).copied().collect::<Vec<_>>();
    a.chunks(inner).flat_map(|row| (0..cols).map(move |j| dot(row, &column(j)))).collect()
}

/// Each square window that fits in the image, weighted by `kernel` and summed.
pub fn correlate(image: &[i64], cols: usize, kernel: &[i64]) -> Vec<i64> {
    let side = kernel.len().isqrt();
    let corners = (0..image.len() - (side - 1) * cols).filter(|at| at % cols + side <= cols);
    let weigh =
        |at: usize| kernel.chunks(side).zip(image[at..].chunks(cols)).map(|(k, row)| dot(k, row)).sum();
    corners.map(weigh).collect()
}

pub fn sobel(image: &[i64], cols: usize) -> Vec<i64> {
    let gx = correlate(image, cols, &[-1, 0, 1, -2, 0, 2, -1, 0, 1]);
    let gy = correlate(image, cols, &[-1, -2, -1, 0, 0, 0, 1, 2, 1]);
    gx.iter().zip(gy).map(|(gx, gy)| (gx.abs() + gy.abs()).min(255)).collect()
}

pub fn histogram(x: &[i64], bins: i64) -> Vec<usize> {
    (0..bins).map(|bin| x.iter().filter(|&&it| it == bin).count()).collect()
}

pub fn kmeans(points: &[i64], dims: usize, k: usize, rounds: usize) -> Vec<i64> {
    let mut centres = points[..k * dims].to_vec();
    for _ in 0..rounds {
        let old = centres.clone();
        let distance = |point: &[i64], c: usize| -> i64 {
            point.iter().zip(&old[c * dims..]).map(|(p, c)| (p - c).pow(2)).sum()
        };
        for (place, coordinate) in centres.iter_mut().enumerate() {
            let is_member = |point: &&[i64]| (0..k).min_by_key(|&c| distance(point, c)) == Some(place / dims);
            let members: Vec<i64> =
                points.chunks(dims).filter(is_member).map(|it| it[place % dims]).collect();
            *coordinate =
                members.iter().sum::<i64>().checked_div(members.len() as i64).unwrap_or(*coordinate);
        }
    }
    centres
}

/// The best score, and the row and the column where it first ends.
pub fn smith_waterman(a: &[i64], b: &[i64]) -> [i64; 3] {
    let (mut scores, mut best) = (vec![vec![0; b.len() + 1]; a.len() + 1], [0; 3]);
    for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
        let aligned: i64 = scores[i][j] + if a[i] == b[j] { 2 } else { -1 };
        let score = aligned.max(scores[i][j + 1] - 1).max(scores[i + 1][j] - 1).max(0);
        scores[i + 1][j + 1] = score;
        if score > best[0] {
            best = [score, i as i64, j as i64];
        }
    }
    best
}
