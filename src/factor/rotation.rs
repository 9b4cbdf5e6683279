//! The Givens rotation without square roots, from which every factor is built (Gentleman 1973).
//!
//! Two weighted columns, d·u uᵀ + w·g gᵀ with uⱼ = 1 and gⱼ = p, are written as two others of which the
//! second is zero in row j:
//!
//! ```text
//! d′ = d + w p²      u′ = (d u + w p g) / d′      g′ = g − p u      w′ = w d / d′
//! ```
//!
//! The heavier column stays and the lighter one goes on. Either way the rotation is then a small
//! correction, which neither cancels nor drains the weight.

use crate::number::hints::rarely;
use crate::number::{Real, Scalar, tolerance};

/// g ← g − p·u, and then u ← u + `beta`·g.
pub struct Rotation<T> {
    /// 1/p, where g is the heavier. Then g/p first takes the place of u, and u goes on as g with p = 1.
    pub exchange: Option<T>,
    pub beta: T,
}

impl<T: Real> Rotation<T> {
    /// The rotation and what it adds to the pivot, with `w` replaced by w′. There is none where p is
    /// zero, or so small that the pivot would underflow.
    #[inline(always)]
    pub fn new(d: T, w: &mut T, p: T) -> Option<(Self, T)> {
        let v = *w * p;
        if v.is_nil() {
            rarely();
            return None;
        }
        let added = v * p;
        let pivot = d + added;
        if added < d {
            let beta = v / pivot;
            *w -= beta * v;
            Some((Self { exchange: None, beta }, added))
        } else {
            rarely();
            if tolerance::underflows(pivot) {
                return None;
            }
            // An empty place takes the column whole, and that is common enough to spare a division.
            let beta = if d.is_positive_zero() { d } else { d / pivot };
            *w = d - beta * d;
            Some((Self { exchange: Some(T::ONE / p), beta }, added))
        }
    }
}
