//! The eigenvectors of U D Uᵀ, by one-sided Jacobi rotations of the columns of U√D.
//!
//! The matrix is never formed, and a rotation mixes no two rows, so a thin axis keeps its relative
//! accuracy beside a wide one, whatever the units.

use core::array;

use super::Factor;
use crate::number::{Real, Scalar, Sum, tolerance};

/// Convergence is quadratic, and ten sweeps are nearly always enough. An axis that is only the rounding of the others
/// shrinks by ε in each, and this many take the longest to zero.
const SWEEPS: usize = 40;

/// A vector as a length and a direction, so that no square leaves the range of `T`.
#[derive(Clone, Copy)]
pub struct Axis<const N: usize, T> {
    pub length: T,
    pub direction: [T; N],
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// Orthonormal eigenvectors with the square roots of their eigenvalues, longest first.
    pub fn axes(&self) -> [Axis<N, T>; N] {
        let mut axes: [_; N] = array::from_fn(|j| Axis::new(self.d[j].sqrt(), self.column(j)));
        for _ in 0..SWEEPS {
            let mut changed = false;
            for p in 0..N {
                for q in p + 1..N {
                    if axes[p].length < axes[q].length {
                        (axes[p], axes[q], changed) = (axes[q], axes[p], true);
                    }
                    if let Some(rotated) = axes[p].made_orthogonal(&axes[q]) {
                        ((axes[p], axes[q]), changed) = (rotated, true);
                    }
                }
            }
            if !changed {
                break;
            }
        }
        for j in 0..N {
            if axes[j].length.is_nil() {
                axes[j].direction = orthogonal_to_first(j, &axes);
            }
        }
        axes
    }
}

impl<const N: usize, T: Real> Axis<N, T> {
    /// `scale` times `vector`.
    #[inline(never)]
    fn new(scale: T, mut direction: [T; N]) -> Self {
        let largest =
            direction.iter().fold(T::MIN_POSITIVE, |largest, x| largest.at_least(x.absolute()));
        let (inverse, mut square) = (T::ONE / largest, T::ZERO);
        for x in &mut direction {
            *x *= inverse;
            square += *x * *x;
        }
        let norm = square.sqrt();
        let inverse = T::ONE / norm.at_least(T::MIN_POSITIVE);
        direction.iter_mut().for_each(|x| *x *= inverse);
        Self { length: scale * largest * norm, direction }
    }

    /// This and a `shorter` one after the rotation that makes them orthogonal, unless they are.
    fn made_orthogonal(&self, shorter: &Self) -> Option<(Self, Self)> {
        let (p, q) = (&self.direction, &shorter.direction);
        // Judged by its terms and not by 1, since a tiny entry counts where its unit is large.
        let overlap = (0..N).fold(Sum::from(T::ZERO), |sum, i| sum.plus(p[i] * q[i]));
        let is_rounding = overlap.is_below(tolerance::rounding());
        if shorter.length.is_nil() || is_rounding || overlap.value.absolute() < T::MIN_POSITIVE {
            return None;
        }
        let ratio = shorter.length / self.length;
        let (gap, twice) = ((T::ONE - ratio) * (T::ONE + ratio), overlap.value + overlap.value);
        // The tangent of the angle is `ratio * tau`.
        let tau = twice / (gap + length(gap, twice * ratio));
        let cosine = T::ONE / length(T::ONE, ratio * tau);
        Some((
            Self::new(self.length * cosine, array::from_fn(|i| p[i] + ratio * ratio * tau * q[i])),
            Self::new(shorter.length * cosine, array::from_fn(|i| q[i] - tau * p[i])),
        ))
    }
}

/// √(a² + b²) for an a that is 0 or at least ε, and neither above 2. libm's `hypot` would go through `f64`.
fn length<T: Real>(a: T, b: T) -> T {
    if a.is_nil() { b.absolute() } else { (a * a + b * b).sqrt() }
}

/// A unit vector orthogonal to the first `count` axes, from the component that they cover least.
fn orthogonal_to_first<const N: usize, T: Real>(count: usize, axes: &[Axis<N, T>; N]) -> [T; N] {
    let earlier = || axes.iter().take(count).map(|axis| &axis.direction);
    let (mut start, mut least) = (0, T::INFINITY);
    for i in 0..N {
        let covered = earlier().fold(T::ZERO, |sum, axis| sum + axis[i] * axis[i]);
        if covered < least {
            (start, least) = (i, covered);
        }
    }
    let mut vector: [T; N] = array::from_fn(|i| if i == start { T::ONE } else { T::ZERO });
    // The second pass removes the rounding of the first.
    for axis in earlier().chain(earlier()) {
        let overlap = Sum::dot(axis, &vector).value;
        vector = array::from_fn(|i| vector[i] - overlap * axis[i]);
    }
    Axis::new(T::ONE, vector).direction
}
