//! A small factor without carries, which lives in registers, and the prediction and the update on it.
//!
//! With a few states, calls, copies and tests take longer than the arithmetic. So these kernels are unrolled
//! whole, work on a copy, and test only at the end whether anything was unusual.

use super::Factor;
use crate::number::loops::{down, up};
use crate::number::{Real, Scalar, tolerance};

/// U above its diagonal, and D.
pub struct Plain<const N: usize, T> {
    u: [[T; N]; N],
    d: [T; N],
}

impl<const N: usize, T: Real> Factor<N, T> {
    #[inline(always)]
    pub fn is_renewed_by(&self, q: &Self) -> bool {
        T::all_negative((0..N).map(|j| tolerance::renewal::<T>() * self.d[j] - q.d[j]))
    }

    /// Whether so many readings need no carries, and cannot overflow.
    #[inline(always)]
    pub fn is_plain_for(&self, readings: usize) -> bool {
        self.precision.is_all_renewed()
            && usize::from(self.precision.credit) > readings
            && self.is_moderate()
    }

    #[inline(always)]
    pub fn plain(&self) -> Plain<N, T> {
        let mut u = [[T::ZERO; N]; N];
        each_above::<N>(
            #[inline(always)]
            |i, j| u[j][i] = self.u[j][i],
        );
        Plain { u, d: self.d }
    }

    /// Takes the result of so many readings.
    #[inline(always)]
    pub fn take_plain(&mut self, plain: &Plain<N, T>, readings: usize) {
        each_above::<N>(
            #[inline(always)]
            |i, j| self.u[j][i] = plain.u[j][i],
        );
        (self.d, self.precision.credit) = (plain.d, self.precision.credit - readings as u8);
    }

    /// Σ ← FΣFᵀ + Q, for noise that renews every column. False, with nothing changed, unless the result is finite and
    /// far from overflow.
    ///
    /// This is Gram and Schmidt's process with weights, as Thornton applied it. The rows of W = [F·U, U_Q], with the
    /// pivots of Σ and Q as the weights of its columns, are made orthogonal from the last to the first. For row j,
    /// and each row i above it:
    ///
    /// ```text
    /// dⱼ = ⟨wⱼ, wⱼ⟩      Uᵢⱼ = ⟨wᵢ, wⱼ⟩/dⱼ      wᵢ ← wᵢ − Uᵢⱼ·wⱼ
    /// ```
    #[inline(always)]
    pub fn orthogonalise<const IS_TRIANGULAR: bool>(&mut self, f: &[[T; N]; N], q: &Self) -> bool {
        let from = |row: usize| if IS_TRIANGULAR { row } else { 0 };
        let (mut moved, mut noise) = ([[T::ZERO; N]; N], q.plain().u);
        up::<N>(
            0..N,
            #[inline(always)]
            |i| {
                up::<N>(
                    from(i)..N,
                    #[inline(always)]
                    |k| {
                        moved[i][k] = f[k][i];
                        up::<N>(
                            from(i)..k,
                            #[inline(always)]
                            |j| moved[i][k] += f[j][i] * self.u[k][j],
                        );
                    },
                )
            },
        );
        let (mut new, mut trace) = (q.plain(), -T::ZERO);
        down::<N>(
            0..N,
            #[inline(always)]
            |j| {
                let (own, mut weighted, mut weighted_noise) = (moved[j], self.d, q.d);
                up::<N>(
                    from(j)..N,
                    #[inline(always)]
                    |k| {
                        weighted[k] *= own[k];
                        new.d[j] += weighted[k] * own[k];
                    },
                );
                up::<N>(
                    j + 1..N,
                    #[inline(always)]
                    |k| {
                        weighted_noise[k] *= noise[k][j];
                        new.d[j] += weighted_noise[k] * noise[k][j];
                    },
                );
                let inverse = T::ONE / new.d[j];
                trace += new.d[j];
                down::<N>(
                    0..j,
                    #[inline(always)]
                    |i| {
                        let mut product = noise[j][i] * q.d[j];
                        up::<N>(
                            from(j)..N,
                            #[inline(always)]
                            |k| product += moved[i][k] * weighted[k],
                        );
                        up::<N>(
                            j + 1..N,
                            #[inline(always)]
                            |k| product += noise[k][i] * weighted_noise[k],
                        );
                        if IS_TRIANGULAR && product.is_nil() {
                            return new.u[j][i] = product;
                        }
                        let u = if j > 1 { product * inverse } else { product / new.d[j] };
                        up::<N>(
                            from(j)..N,
                            #[inline(always)]
                            |k| moved[i][k] -= u * own[k],
                        );
                        up::<N>(
                            j + 1..N,
                            #[inline(always)]
                            |k| noise[k][i] -= u * noise[k][j],
                        );
                        (noise[j][i], new.u[j][i], trace) =
                            (noise[j][i] - u, u, trace + u * product);
                    },
                );
            },
        );
        if !tolerance::is_moderate(trace) {
            return false;
        }
        self.renew_all();
        self.take_plain(&new, 0);
        (self.ceiling, self.precision.coarse) = (trace, false);
        true
    }
}

impl<const N: usize, T: Real> Plain<N, T> {
    /// f = Uᵀh, unless an entry has cancelled to rounding. It shows `visit` each index at which h is not zero.
    #[inline(always)]
    pub fn project(&self, h: &[T; N], mut visit: impl FnMut(usize)) -> Option<[T; N]> {
        let (mut f, mut terms, mut count) = (*h, [T::ZERO; N], 0);
        up::<N>(
            0..N,
            #[inline(always)]
            |i| {
                if !h[i].is_positive_zero() {
                    visit(i);
                    count += 1;
                    up::<N>(
                        i + 1..N,
                        #[inline(always)]
                        |k| {
                            let term = h[i] * self.u[k][i];
                            (f[k], terms[k]) = (f[k] + term, terms[k] + term.absolute());
                        },
                    );
                }
            },
        );
        let margins = (1..N).map(|k| f[k].absolute() - tolerance::accumulated::<T>() * terms[k]);
        (count < 2 || T::none_negative(margins)).then_some(f)
    }

    /// The recurrence of `observe.rs`. Replaces f by Σh, and returns α = hᵀΣh + r and its inverse.
    #[inline(always)]
    pub fn take_in(&mut self, f: &mut [T; N], r: T) -> (T, T) {
        let (mut alpha, mut inverse) = (r, T::ONE / r);
        up::<N>(
            0..N,
            #[inline(always)]
            |k| {
                if f[k].is_nil() {
                    return;
                }
                let (v, before, lambda) = (self.d[k] * f[k], alpha, f[k] * inverse);
                alpha += v * f[k];
                // Exactly 1 where the reading tells nothing of this column.
                let kept = before / alpha;
                (self.d[k], inverse, f[k]) = (self.d[k] * kept, inverse * kept, v);
                up::<N>(
                    0..k,
                    #[inline(always)]
                    |i| {
                        let u = self.u[k][i];
                        (self.u[k][i], f[i]) = (u - lambda * f[i], f[i] + u * v);
                    },
                );
            },
        );
        (alpha, inverse)
    }

    /// Whether none has underflowed.
    #[inline(always)]
    pub fn has_pivots(&self) -> bool {
        T::none_negative(self.d.iter().map(|&d| d - T::MIN_POSITIVE))
    }
}

/// Each i < j < N.
#[inline(always)]
fn each_above<const N: usize>(mut visit: impl FnMut(usize, usize)) {
    up::<N>(
        1..N,
        #[inline(always)]
        |j| {
            up::<N>(
                0..j,
                #[inline(always)]
                |i| visit(i, j),
            )
        },
    );
}
