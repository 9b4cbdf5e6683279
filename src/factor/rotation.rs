//! The Givens rotation without square roots, from which every factor is built (Gentleman 1973).
//!
//! Take two weighted columns, d·u uᵀ + w·g gᵀ, with uⱼ = 1 and gⱼ = p. The rotation writes their sum as that of two
//! other columns, of which the second is zero in row j:
//!
//! ```text
//! d′ = d + w p²      β = w p / d′      g′ = g − p u      u′ = u + β g′      w′ = w d / d′
//! ```
//!
//! If w p² is the larger part of d′, then u′ is a difference of nearly equal numbers. So in that case the two columns
//! first change places. The rotation is then always a small correction to the column that stays.

use crate::number::hints::rarely;
use crate::number::{Real, Scalar, tolerance};

#[derive(Clone, Copy)]
pub struct Rotation<T> {
    /// w p², by which the pivot grows.
    pub added: T,
    /// 1/p, if the columns change places. Then g/p becomes the new u, and the old u goes on as g, with p = 1.
    pub exchange: Option<T>,
    pub beta: T,
}

impl<T: Real> Rotation<T> {
    /// The rotation for the pivot `d`, with `w` replaced by w′. There is none if the new pivot would underflow.
    #[inline(always)]
    pub fn new(d: T, w: &mut T, p: T) -> Option<Self> {
        if !Self::exchanges(d, *w, p) {
            return Some(Self::in_place(d, w, p));
        }
        rarely();
        let added = *w * p * p;
        if tolerance::underflows(d + added) {
            return None;
        }
        // A zero pivot is common enough that it pays to skip the division.
        let beta = if d.is_positive_zero() { d } else { d / (d + added) };
        *w = d - beta * d;
        Some(Self { added, exchange: Some(T::ONE / p), beta })
    }

    /// Whether the two columns change places.
    #[inline(always)]
    pub fn exchanges(d: T, w: T, p: T) -> bool {
        !(w * p * p < d)
    }

    /// The rotation where they do not.
    #[inline(always)]
    pub fn in_place(d: T, w: &mut T, p: T) -> Self {
        let v = *w * p;
        let (added, beta) = (v * p, v / (d + v * p));
        *w -= beta * v;
        Self { added, exchange: None, beta }
    }
}

/// One row of a rotation: g′, and u′ − u.
#[inline(always)]
pub fn rotate<T: Real>(u: T, g: T, p: T, beta: T) -> (T, T) {
    let left = g - p * u;
    (left, beta * left)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// d·u uᵀ + w·g gᵀ, for u = (u₀, 1) and g = (g₀, p), as its three different entries.
    fn sum(d: f64, u: f64, w: f64, g: f64, p: f64) -> [f64; 3] {
        [d * u * u + w * g * g, d * u + w * g * p, d + w * p * p]
    }

    #[test]
    fn the_sum_of_the_two_columns_stays_whichever_is_the_heavier() {
        for d in [0.0, 0.01, 5.0, 100.0] {
            let (mut u, mut w, mut g, mut p) = (0.75, 1.25, -3.0, 2.0);
            let before = sum(d, u, w, g, p);
            let Rotation { added, exchange, beta } = Rotation::new(d, &mut w, p).unwrap();
            assert_eq!(exchange.is_some(), d <= 5.0);
            if let Some(scale) = exchange {
                (u, g, p) = (g * scale, u, 1.0);
            }
            let (left, change) = rotate(u, g, p, beta);
            let after = sum(d + added, u + change, w, left, 0.0);
            approx::assert_relative_eq!(after[..], before[..], max_relative = 1e-15);
        }
    }

    #[test]
    fn a_pivot_that_would_underflow_is_not_made() {
        assert!(Rotation::new(0.0, &mut 1e-30_f32, 1e-5).is_none());
    }
}
