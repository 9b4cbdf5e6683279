//! Bayes' rule for the weights of a mixture, given each mode's report of one reading.
//!
//! Densities can be compared only if they are of the same components. So where the modes mask different ones, the
//! components that all have read decide how much weight each group with one mask gets. The whole likelihoods then
//! share that out within the group. With a single mask the two steps together are the plain rule.

use super::Innovation;
use super::weights::Weights;
use crate::error::Error;
use crate::factor::Factor;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, entries};

/// The new weights and the log-likelihood, or `None` if no mode can explain the reading. A mode without a report is
/// ruled out.
#[inline(never)]
pub fn reweighed<const K: usize, const M: usize, T: Real>(
    weights: &Weights<K, T>,
    reports: &[Option<Innovation<M, T>>; K],
) -> Result<Option<(Weights<K, T>, T)>, Error> {
    let mut common = [true; M];
    for report in rolled(reports).flatten() {
        (0..M).for_each(|j| common[j] &= report.present[j]);
    }
    if rolled(reports).flatten().all(|report| report.present == common) {
        return Ok(bayes(weights, reports, |_| true));
    }
    by_groups(weights, reports, &common)
}

#[cold]
#[inline(never)]
fn by_groups<const K: usize, const M: usize, T: Real>(
    weights: &Weights<K, T>,
    reports: &[Option<Innovation<M, T>>; K],
    common: &[bool; M],
) -> Result<Option<(Weights<K, T>, T)>, Error> {
    let mut parts = *reports;
    for part in rolled(&mut parts).flatten() {
        *part = part.only(common)?;
    }
    let Some((between, likelihood)) = bayes(weights, &parts, |_| true) else { return Ok(None) };
    let mut ln = [-T::INFINITY; K];
    for k in counted(0, K) {
        let Some(own) = &reports[k] else { continue };
        let is_alike = |report: &Innovation<M, T>| report.present == own.present;
        let mut members = between.ln;
        counted(0, K)
            .filter(|&i| !reports[i].as_ref().is_some_and(is_alike))
            .for_each(|i| members[i] = -T::INFINITY);
        if let (Some((_, group)), Some((within, _))) =
            (Weights::normalised(members, [0; K]), bayes(weights, reports, is_alike))
        {
            ln[k] = group + within.ln[k];
        }
    }
    Ok(Weights::normalised(ln, [0; K]).map(|(weights, _)| (weights, likelihood)))
}

/// The plain rule, among the modes whose report `counts`.
#[inline(never)]
fn bayes<const K: usize, const M: usize, T: Real>(
    weights: &Weights<K, T>,
    reports: &[Option<Innovation<M, T>>; K],
    counts: impl Fn(&Innovation<M, T>) -> bool,
) -> Option<(Weights<K, T>, T)> {
    let (mut ln, mut ranks) = ([-T::INFINITY; K], [0; K]);
    for k in counted(0, K) {
        let Some(report) = reports[k].as_ref().filter(|report| counts(report)) else { continue };
        (ln[k], ranks[k]) =
            (weights.ln[k] + report.ln_likelihood_as_taken(), report.degrees_of_freedom());
        if report.is_accepted() {
            // A mode that has taken the reading is not ruled out by an overflow.
            ln[k] = ln[k].at_least(-T::MAX);
        }
    }
    Weights::normalised(ln, ranks)
}

impl<const M: usize, T: Real> Innovation<M, T> {
    /// The log density of the residual under S/w, which is its covariance once it is weakened to the weight w.
    fn ln_likelihood_as_taken(&self) -> T {
        if !self.is_accepted() || self.weight == T::ONE {
            return self.ln_likelihood();
        }
        let widening =
            counted(0, self.degrees_of_freedom()).fold(T::ZERO, |sum, _| sum - self.weight.ln());
        Self { nis: self.nis * self.weight + widening, ..*self }.ln_likelihood()
    }

    /// The report of the components that are `kept`, as far as its likelihood needs.
    fn only(&self, kept: &[bool; M]) -> Result<Self, Error> {
        let (whole, mut residual) = (self.covariance.factor(), *entries(&self.residual));
        let mut s: Factor<M, T> = *whole;
        s.isolate(whole, kept)?;
        for j in counted(0, M) {
            if !kept[j] {
                residual[j] = T::ZERO;
                s.view_mut().d.set(j, T::ZERO);
            }
        }
        let nis = s.view().squared_length_of_coordinates(&s.solve(residual));
        Ok(Self { weight: self.weight, ..Self::new(residual, s, nis, true) })
    }
}
