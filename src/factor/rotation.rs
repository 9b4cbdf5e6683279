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
