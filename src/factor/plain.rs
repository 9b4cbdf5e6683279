//! A small factor without carries, which lives in registers, and the prediction and the update on it.
//!
//! With a few states, calls, copies and tests take longer than the arithmetic. So these kernels are unrolled
//! whole, work on a copy, and test only at the end whether anything was unusual.

use super::Factor;
use crate::number::loops::unrolled;
use crate::number::{Real, Scalar, tolerance};

/// U above its diagonal, and D.
pub struct Plain<const N: usize, T> {
    pub(super) u: [[T; N]; N],
    pub(super) d: [T; N],
}

impl<const N: usize, T: Real> Factor<N, T> {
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
        unrolled!(N, for j in 1..N => unrolled!(N, for i in 0..j => u[j][i] = self.u[j][i]));
        Plain { u, d: self.d }
    }

    /// Takes the result of so many readings.
    #[inline(always)]
    pub fn take_plain(&mut self, plain: &Plain<N, T>, readings: usize) {
        unrolled!(N, for j in 1..N => unrolled!(N, for i in 0..j => self.u[j][i] = plain.u[j][i]));
        (self.d, self.precision.credit) = (plain.d, self.precision.credit - readings as u8);
    }

    /// Σ ← FΣFᵀ + Q, for noise that renews every column. False, with nothing changed, unless the result is
    /// finite and far from overflow.
    ///
    /// This is Gram and Schmidt's process with weights, as Thornton applied it. The rows of W = [F·U, U_Q],
    /// with the pivots of Σ and Q as the weights of its columns, are made orthogonal from the last to the
    /// first. For row j, and each row i above it:
    ///
    /// ```text
    /// dⱼ = ⟨wⱼ, wⱼ⟩      Uᵢⱼ = ⟨wᵢ, wⱼ⟩/dⱼ      wᵢ ← wᵢ − Uᵢⱼ·wⱼ
    /// ```
    #[inline(always)]
    pub fn orthogonalise<const IS_TRIANGULAR: bool>(&mut self, f: &[[T; N]; N], q: &Self) -> bool {
        // The two halves of W, by columns, and the first column in which a row of F·U can have an entry.
        let (mut moved, mut noise) = (*f, q.plain().u);
        let from = |row: usize| if IS_TRIANGULAR { row } else { 0 };
        unrolled!(N, for i in 0..N => unrolled!(N, for k in from(i)..N => {
            unrolled!(N, for j in from(i)..k => moved[k][i] += f[j][i] * self.u[k][j]);
        }));
        if !IS_TRIANGULAR && let Some((new, trace)) = self.product(&moved, q) {
            return self.renew_to(&new, trace);
        }
        let (mut new, mut trace) = (q.plain(), -T::ZERO);
        unrolled!(N, for j in rev 0..N => {
            let (mut weighted, mut weighted_noise, mut square) = (self.d, q.d, -T::ZERO);
            unrolled!(N, for k in from(j)..N => {
                weighted[k] *= moved[k][j];
                square += weighted[k] * moved[k][j];
            });
            unrolled!(N, for k in j + 1..N => {
                weighted_noise[k] *= noise[k][j];
                new.d[j] += weighted_noise[k] * noise[k][j];
            });
            new.d[j] += square;
            trace += new.d[j];
            let inverse = T::ONE / new.d[j];
            unrolled!(N, for i in rev 0..j => {
                let (mut product, mut of_noise) = (-T::ZERO, noise[j][i] * q.d[j]);
                unrolled!(N, for k in from(j)..N => product += moved[k][i] * weighted[k]);
                unrolled!(N, for k in j + 1..N => of_noise += noise[k][i] * weighted_noise[k]);
                product += of_noise;
                new.u[j][i] = product;
                // As between the axes of a tracker.
                if IS_TRIANGULAR && product.is_nil() {
                    return;
                }
                let u = if j > 1 { product * inverse } else { product / new.d[j] };
                unrolled!(N, for k in from(j)..N => moved[k][i] -= u * moved[k][j]);
                unrolled!(N, for k in j + 1..N => noise[k][i] -= u * noise[k][j]);
                (noise[j][i], new.u[j][i], trace) = (noise[j][i] - u, u, trace + u * product);
            });
        });
        self.renew_to(&new, trace)
    }

    /// Takes the result of a prediction that renews every column, unless its `trace` is near overflow.
    #[inline(always)]
    fn renew_to(&mut self, new: &Plain<N, T>, trace: T) -> bool {
        if !tolerance::is_moderate(trace) {
            return false;
        }
        self.renew_all();
        self.take_plain(new, 0);
        (self.ceiling, self.precision.coarse) = (trace, false);
        true
    }
}

impl<const N: usize, T: Real> Plain<N, T> {
    /// f = Uᵀh, unless an entry has cancelled to rounding. It shows `visit` each index at which h is not zero.
    #[inline(always)]
    pub fn project(&self, h: &[T; N], mut visit: impl FnMut(usize)) -> Option<[T; N]> {
        let (mut f, mut terms, mut count) = (*h, [T::ZERO; N], 0);
        unrolled!(N, for i in 0..N => if !h[i].is_positive_zero() {
            visit(i);
            count += 1;
            unrolled!(N, for k in i + 1..N => {
                let term = h[i] * self.u[k][i];
                (f[k], terms[k]) = (f[k] + term, terms[k] + term.absolute());
            });
        });
        let margins = (1..N).map(|k| f[k].absolute() - tolerance::accumulated::<T>() * terms[k]);
        (count < 2 || T::none_negative(margins)).then_some(f)
    }

    /// The recurrence of `observe.rs`, with α·K in place of the gain. Replaces f by that, which ends as Σh,
    /// and returns α = hᵀΣh + r and its inverse.
    #[inline(always)]
    pub fn take_in(&mut self, f: &mut [T; N], r: T) -> (T, T) {
        let (mut alpha, mut inverse) = (r, T::ONE / r);
        unrolled!(N, for k in 0..N => if !f[k].is_nil() {
            let (v, before, lambda) = (self.d[k] * f[k], alpha, f[k] * inverse);
            alpha += v * f[k];
            // Exactly 1 where the reading tells next to nothing of this column.
            let kept = before / alpha;
            (self.d[k], inverse, f[k]) = (self.d[k] * kept, inverse * kept, v);
            unrolled!(N, for i in 0..k => {
                let u = self.u[k][i];
                (self.u[k][i], f[i]) = (u - lambda * f[i], f[i] + u * v);
            });
        });
        (alpha, inverse)
    }

    /// Whether none has underflowed.
    #[inline(always)]
    pub fn has_pivots(&self) -> bool {
        T::none_negative(self.d.iter().map(|&d| d - T::MIN_POSITIVE))
    }
}
