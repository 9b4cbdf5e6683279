//! Fits the two variances of a level that drifts and is read with noise.

use condgauss::nalgebra::{self, Matrix1, matrix, vector};
use condgauss::{Covariance, Error, Gaussian, Measurement, Motion, NoiseFit};

/// Both F and H.
const ONE: Matrix1<f64> = matrix![1.0];
/// The fit ends when a round changes neither variance by this share, or after this many.
const SETTLED: f64 = 1e-6;
const MOST_ROUNDS: usize = 5000;

/// The filter and the smoother under one Q and R.
pub struct Run {
    pub q: Covariance<1>,
    pub r: Covariance<1>,
    /// Of the readings after the first.
    pub ln_likelihood: f64,
    pub filtered: Vec<Gaussian<1>>,
    pub smoothed: Vec<Gaussian<1>>,
    /// The estimates of Q and R for the next.
    next: [NoiseFit<1>; 2],
}

impl Run {
    fn new(readings: &[f64], q: Covariance<1>, r: Covariance<1>) -> Result<Self, Error> {
        // Nothing is known before the first reading, so that alone gives the first state.
        let (&first, later) = readings.split_first().ok_or(Error::TooFewSamples)?;
        let mut state = Gaussian::from_covariance(vector![first], r)?;
        let (mut filtered, mut steps, mut ln_likelihood) = (vec![state], Vec::new(), 0.0);
        for &z in later {
            steps.push(state.advance_recorded(&Motion::linear(&ONE, &q))?);
            ln_likelihood +=
                state.update(&Measurement::linear(&ONE, vector![z], &r))?.ln_likelihood();
            filtered.push(state);
        }

        let mut smoothed = state.smooth(&steps).collect::<Result<Vec<_>, _>>()?;
        smoothed.reverse();
        let [mut next_q, mut next_r] = [NoiseFit::new(); 2];
        for (step, after) in steps.iter().zip(&smoothed[1..]) {
            next_q.push_step(after, step, &ONE)?;
        }
        for (&z, state) in readings.iter().zip(&smoothed) {
            next_r.push_reading(state, &ONE, [Some(z)], &r)?;
        }
        Ok(Self { q, r, ln_likelihood, filtered, smoothed, next: [next_q, next_r] })
    }
}

/// The last run, and the log-likelihood of each. Both variances start at that of the readings.
pub fn fit(readings: &[f64]) -> Result<(Run, Vec<f64>), Error> {
    let spread = *Gaussian::fit(readings.iter().map(|&z| vector![z]))?.covariance();
    let mut run = Run::new(readings, spread, spread)?;
    let mut likelihoods = vec![run.ln_likelihood];
    while likelihoods.len() < MOST_ROUNDS {
        let old = [run.q, run.r];
        run = Run::new(readings, run.next[0].whole()?, run.next[1].whole()?)?;
        likelihoods.push(run.ln_likelihood);
        let is_settled = |old: Covariance<1>, new: Covariance<1>| {
            (old.variances().x / new.variances().x - 1.0).abs() < SETTLED
        };
        if is_settled(old[0], run.q) && is_settled(old[1], run.r) {
            break;
        }
    }
    Ok((run, likelihoods))
}
