//! Right answers in exact fractions.

use condgauss::nalgebra::{SMatrix, SVector};
use dashu_ratio::RBig;

use crate::support::{Matrix, Vector};

/// x ← F x + G·noise, and then z = h x + noise of variance r.
pub struct Step<const N: usize, const K: usize> {
    pub f: Matrix<N, N>,
    pub g: Matrix<N, K>,
    pub h: Matrix<1, N>,
    pub r: f64,
    pub z: f64,
}

/// The moments of `mean` + `root`·noise given the `known` components, by the textbook formula for one after the other.
pub fn given<const N: usize>(
    (mean, root): (Vector<N>, Matrix<N, N>),
    known: [Option<f64>; N],
) -> (Vector<N>, Matrix<N, N>) {
    let (mut mean, mut p) = (mean.map(exact), root.map(exact) * root.map(exact).transpose());
    for (i, value) in known.into_iter().enumerate() {
        if let Some(value) = value.filter(|_| !p[(i, i)].is_zero()) {
            let gain = p.column(i) / p[(i, i)].clone();
            (mean, p) = (&mean + &gain * (exact(value) - &mean[i]), &p - &gain * p.row(i));
        }
    }
    (mean.map(rounded), p.map(rounded))
}

fn exact(x: f64) -> RBig {
    RBig::try_from(x).unwrap()
}

fn rounded(x: RBig) -> f64 {
    x.to_f64().value()
}

/// The adjoint smoother of Bryson and Frazier. It shares no step with ours, and inverts only the innovation variance.
///
/// It returns the state before every `every`-th step, given all the readings. The first starts as `root` times noise.
pub fn smoothed<const N: usize, const K: usize>(
    root: Matrix<N, N>,
    steps: impl IntoIterator<Item = Step<N, K>>,
    every: usize,
) -> Vec<(Vector<N>, Matrix<N, N>)> {
    let (mut mean, mut p) =
        (SVector::<RBig, N>::zeros(), root.map(exact) * root.map(exact).transpose());
    let mut forward = Vec::new();
    for Step { f, g, h, r, z } in steps {
        let (f, g, h) = (f.map(exact), g.map(exact), h.map(exact));
        let before = (mean.clone(), p.clone());
        (mean, p) = (&f * &mean, &f * &p * f.transpose() + &g * g.transpose());
        let cross = &p * h.transpose();
        let (s, y) = (&(&h * &cross)[0] + exact(r), exact(z) - &(&h * &mean)[0]);
        let (gain, seen) = (&cross / s.clone(), &h * &f);
        (mean, p) = (mean + &gain * y.clone(), p - &gain * cross.transpose());
        forward.push((before, f - gain * &seen, seen, s, y));
    }
    let (mut pull, mut weight) = (SVector::<RBig, N>::zeros(), SMatrix::<RBig, N, N>::zeros());
    let mut smoothed = Vec::new();
    for (t, ((mean, p), passed, seen, s, y)) in forward.into_iter().enumerate().rev() {
        pull = passed.transpose() * pull + seen.transpose() * (y / &s);
        weight = passed.transpose() * weight * passed + seen.transpose() * seen / s;
        if t % every == 0 {
            smoothed
                .push(((mean + &p * &pull).map(rounded), (&p - &p * &weight * &p).map(rounded)));
        }
    }
    smoothed.into_iter().rev().collect()
}
