//! The probabilities of the modes of a mixture.

use crate::number::hints::counted;
use crate::number::{Real, Scalar};

/// Probabilities that add up to 1. Their logarithms keep a mode alive whose probability underflows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights<const K: usize, T> {
    pub plain: [T; K],
    pub ln: [T; K],
}

impl<const K: usize, T: Real> Weights<K, T> {
    /// Weights in proportion to the exponentials of `ln`, and the logarithm of their sum. `None` if that is zero.
    ///
    /// Each comes with the number of dimensions that its density lives in. Where any of the fewest has weight,
    /// it is infinitely denser than the others, so those have none.
    #[inline(never)]
    pub fn normalised(mut ln: [T; K], ranks: [usize; K]) -> Option<(Self, T)> {
        let mut best = None;
        for k in (0..K).filter(|&k| ln[k] >= -T::MAX) {
            if best.is_none_or(|(rank, most)| ranks[k] < rank || ranks[k] == rank && ln[k] > most) {
                best = Some((ranks[k], ln[k]));
            }
        }
        let ((rank, most), mut plain, mut sum) = (best?, [T::ZERO; K], T::ZERO);
        for k in 0..K {
            ln[k] = if ranks[k] == rank { ln[k] - most } else { -T::INFINITY };
            plain[k] = if ln[k].is_nil() { T::ONE } else { ln[k].exp() };
            sum += plain[k];
        }
        let (share, ln_sum) = (T::ONE / sum, sum.ln());
        Some((Self { plain: plain.map(|x| x * share), ln: ln.map(|x| x - ln_sum) }, most + ln_sum))
    }

    /// The shares in which the modes flow into one that is too unlikely for plain numbers, and the logarithm of its
    /// weight. `into` is its column of the transition matrix, whose rows have these `sums`.
    #[cold]
    #[inline(never)]
    pub fn faint_inflow(&self, into: &[T; K], sums: &[T; K]) -> ([T; K], T) {
        let mut ln = self.ln;
        counted(0, K).for_each(|i| ln[i] += (into[i] / sums[i]).ln());
        let inflow = Self::normalised(ln, [0; K]);
        inflow.map_or(([T::ZERO; K], -T::INFINITY), |(shares, total)| (shares.plain, total))
    }
}
