//! The covariance's part of a prediction: Σ ← F Σ Fᵀ + Q, in place.
//!
//! F Σ Fᵀ is the sum of the columns of F·U, weighted by D. Most F are close to the identity, so only the change
//! (F − I)·U is worked out, and added to U. A column that is then still triangular stays in its place. The others are
//! taken out and [absorbed](super::absorb) again, and so are the columns of Q. This does the work of Thornton's
//! weighted Gram–Schmidt process, but costs only what the structure of F asks for: little if F is upper triangular,
//! and only the block if F is the identity outside a block.

use heapless::Vec;

use super::step_rank::blocks_are_dominant;
use super::{Factor, Noise};
use crate::number::hints::{counted, keep_rolled, rarely, rarely_if, zeros};
use crate::number::loops::{SMALL, TINY, ascend, each, is_inlined, is_unrolled};
use crate::number::{Entries, Indices, Real, Scalar, are_nil, is_carry_of, tolerance};

/// Whether Jᵢᵢ = 1, in the split of F as J + E for a diagonal J of zeros and ones.
///
/// It is 1 where Fᵢᵢ is between ½ and 2. Then Fᵢᵢ − 1 is exact, and E·x is a change to xᵢ. Elsewhere a change would
/// cancel against the old value, so it is 0, and E·x takes the place of xᵢ.
pub fn keeps<T: Real>(diagonal: T) -> bool {
    diagonal.is_between(T::narrowed(0.5), T::narrowed(2.0))
}

/// What is done with the columns that a step moves or adds. A smoother's step lets further rows follow them.
pub trait Follower<const N: usize, T: Real> {
    /// Column k has stayed in its place, and has been multiplied by 1 + `shrink`.
    fn rescale(&mut self, k: usize, shrink: T);

    /// Adds what was column `from` of F·U, which ends with the entry `end.1` in the row `end.0`.
    fn absorb(
        &mut self,
        factor: &mut Factor<N, T>,
        w: T,
        column: &[T; N],
        end: (usize, T),
        from: usize,
    );

    fn add_noise(&mut self, factor: &mut Factor<N, T>, noise: Noise<N, T>);
}

/// Nothing follows the step.
pub struct Alone;

impl<const N: usize, T: Real> Follower<N, T> for Alone {
    #[inline(always)]
    fn rescale(&mut self, _: usize, _: T) {}

    #[inline(always)]
    fn absorb(
        &mut self,
        factor: &mut Factor<N, T>,
        w: T,
        column: &[T; N],
        (last, p): (usize, T),
        _: usize,
    ) {
        factor.absorb_down_to(w, column, last, p);
    }

    #[inline(always)]
    fn add_noise(&mut self, factor: &mut Factor<N, T>, noise: Noise<N, T>) {
        noise.absorb_into(factor);
    }
}

/// What F does to a factor. Working it out changes nothing yet.
pub struct Transform<'a, const N: usize, T> {
    /// The rows of E·U. Those in which F is the identity are left out, or for a small state have the index N.
    rows: &'a mut Vec<Row<N, T>, N>,
    /// The columns of F·U that have entries below the diagonal.
    mixed: Indices<N>,
    /// Whether J is the identity.
    keeps_all: bool,
    /// Whether the absolute values in E add up to so little that I + E is diagonally dominant.
    is_near_identity: bool,
    /// The factor's ceiling after the step. It is not finite unless F is.
    ceiling: T,
}

struct Row<const N: usize, T> {
    index: u8,
    /// Jᵢᵢ.
    kept: T,
    change: [T; N],
}

/// A column of F·U that has been taken out of its `place`, with its pivot as the `weight`, and the carry of that.
struct Moved<const N: usize, T> {
    column: [T; N],
    place: usize,
    /// The last row in which it is not zero.
    last: usize,
    weight: T,
    carry: T,
}

impl<const N: usize, T: Real> Transform<'_, N, T> {
    /// Lends `work` the transform of F = I.
    #[inline(always)]
    pub fn with_identity<R>(work: impl FnOnce(Transform<N, T>) -> R) -> R {
        work(Transform {
            rows: &mut Vec::new(),
            mixed: Indices::NONE,
            keeps_all: true,
            is_near_identity: true,
            ceiling: T::INFINITY,
        })
    }

    /// Makes this the transform of F. It skips F's zeros, unless the state is so tiny that to multiply is faster.
    ///
    /// The same pass over F serves the mean. For each row i that it takes, `on_row` gets i, Jᵢᵢ, and that entry of E·x
    /// for each of the two `vectors`.
    #[inline(always)]
    pub fn work_out(
        &mut self,
        f: &[[T; N]; N],
        factor: &Factor<N, T>,
        noise: Noise<N, T>,
        vectors: [&[T; N]; 2],
        mut on_row: impl FnMut(usize, T, [T; 2]),
    ) {
        // This becomes at least the largest sum of absolute values in a row of F.
        let mut norm = T::ONE;
        let starts = first_changes(f);
        each!(N, for i in rolled 0..N => {
            let (mut start, entries) = (usize::from(starts[i]), f.as_flattened().after(i));
            if start >= N {
                if N <= SMALL {
                    self.rows.push(Row { index: N as u8, kept: T::ONE, change: [T::ZERO; N] }).ok();
                }
                return;
            }
            if start < i {
                let mut first = i;
                each!(N, for j in rolled 0..i => if first == i && !entries.at(j * N).is_nil() { first = j });
                self.mixed.insert_range(first..i);
                start = first;
            }
            let keeps = keeps(f[i][i]);
            let kept = if keeps { T::ONE } else { T::ZERO };
            // A sum that starts from −0 needs no first addition.
            let zero = if N <= TINY { -T::ZERO } else { T::ZERO };
            let (own, mut change, mut products) = (f[i][i] - kept, [zero; N], [zero; 2]);
            ascend::<N>(
                if N <= SMALL { 0 } else { start },
                #[inline(always)]
                |j| {
                    if N <= TINY || !entries.at(j * N).is_positive_zero() {
                        let e = if j == i { own } else { entries.at(j * N) };
                        norm += e.absolute();
                        products[0] += e * vectors[0][j];
                        products[1] += e * vectors[1][j];
                        change[j] += e;
                        each!(N, for k in j + 1..N => change[k] += e * factor.u[k][j]);
                    }
                    true
                },
            );
            on_row(i, kept, products);
            self.keeps_all &= keeps;
            self.rows.push(Row { index: i as u8, kept, change }).ok();
        });
        self.is_near_identity = norm < T::narrowed(1.75);
        self.ceiling = factor.ceiling_after_step(norm, noise.ceiling());
    }

    /// Whether F Σ Fᵀ + Q is sure to have full rank, and to be far from overflow.
    #[inline(always)]
    pub fn is_safe(&self, factor: &Factor<N, T>, f: &[[T; N]; N], noise: Noise<N, T>) -> bool {
        tolerance::is_far_from_overflow(self.ceiling)
            && factor.is_full_rank()
            && (self.keeps_all && (self.mixed.is_empty() || self.is_near_identity)
                || noise.is_full_rank()
                || self.keeps_rank(factor, f))
    }

    /// Whether F alone is sure to keep a full rank full.
    fn keeps_rank(&self, factor: &Factor<N, T>, f: &[[T; N]; N]) -> bool {
        (self.keeps_all || counted(0, N).all(|j| factor.survives(f, j)))
            && blocks_are_dominant(f, self.mixed)
    }

    /// Σ ← F Σ Fᵀ + Q. Unless that [is safe](Self::is_safe), the caller must [check](Factor::check_step) the result.
    #[inline(always)]
    pub fn apply(
        self,
        factor: &mut Factor<N, T>,
        noise: Noise<N, T>,
        follower: &mut impl Follower<N, T>,
    ) {
        factor.ceiling = self.ceiling;
        factor.forget_cast();
        if !self.keeps_all {
            rarely();
            self.each_row(
                #[inline(always)]
                |i, row| {
                    if row.kept < T::ONE {
                        factor.clear_row(i)
                    }
                },
            );
        }
        let mut moves = self.mixed;
        // Column i has had all its changes once the rows above it have.
        self.each_row(
            #[inline(always)]
            |i, Row { kept, change, .. }| {
                factor.add_to_row(i, change);
                // This is the diagonal entry of F·U, less 1.
                let delta = change[i] - (T::ONE - *kept);
                if !(delta.is_nil()
                    || moves.contains(i)
                    || factor.rescale_column(i, delta, follower))
                {
                    moves.insert(i);
                }
            },
        );
        if !moves.is_empty() {
            if const { is_inlined(N) } {
                self.absorb_moved(factor, moves, follower)
            } else {
                self.absorb_moved_apart(factor, moves, follower)
            }
        }
        follower.add_noise(factor, noise);
    }

    #[inline(always)]
    fn each_row(&self, mut visit: impl FnMut(usize, &Row<N, T>)) {
        if N <= SMALL {
            return each!(N, for i in rolled 0..N => if let Some(row) = self.rows.get(i) && usize::from(row.index) < N { visit(i, row) });
        }
        for row in self.rows.iter() {
            keep_rolled();
            if usize::from(row.index) < N {
                visit(row.index.into(), row);
            }
        }
    }

    /// Out of line, the columns take stack only while they move.
    #[inline(never)]
    fn absorb_moved_apart(
        &self,
        factor: &mut Factor<N, T>,
        moves: Indices<N>,
        follower: &mut impl Follower<N, T>,
    ) {
        self.absorb_moved(factor, moves, follower);
    }

    /// Takes out the columns that move, and absorbs them again. From the last to the first, each tends to find its old
    /// place empty, and stops there.
    #[inline(always)]
    fn absorb_moved(
        &self,
        factor: &mut Factor<N, T>,
        moves: Indices<N>,
        follower: &mut impl Follower<N, T>,
    ) {
        let mut taken = Vec::<_, N>::new();
        moves.for_each(
            #[inline(always)]
            |k| {
                let (Factor { u, d, .. }, mut column, mut last) = (&mut *factor, zeros::<N, T>(), k);
                each!(N, for i in rolled 0..k => (column[i], u[k][i], u[i][k]) = (u[k][i], T::ZERO, T::ZERO));
                // From the diagonal down, the column is that of J + E·U.
                column[k] = T::ONE;
                self.each_row(
                    #[inline(always)]
                    |i, Row { kept, change, .. }| {
                        if i == k {
                            column[k] = *kept + change[k];
                        } else if i > k && !change[k].is_nil() {
                            (column[i], last) = (change[k], i);
                        }
                    },
                );
                taken.push(Moved { column, place: k, last, weight: d[k], carry: u[k][k] }).ok();
                (d[k], u[k][k]) = (T::ZERO, T::ZERO);
            },
        );
        for Moved { column, place, last, weight, .. } in taken.iter().rev() {
            keep_rolled();
            follower.absorb(factor, *weight, column, (*last, column.at(*last)), *place);
        }
        // Noise that is too slight to show in a pivot waits in its carry, however F mixes the columns.
        for &Moved { place: k, carry, .. } in &taken {
            keep_rolled();
            if k < N && factor.keeps_carries(k) {
                let carry = carry + factor.u[k][k];
                factor.u[k][k] = if is_carry_of(factor.d[k], carry) { carry } else { T::ZERO };
            }
        }
    }
}

/// For each row of F, a column left of which it is the identity. That is N if the whole row is.
#[inline(always)]
fn first_changes<const N: usize, T: Real>(f: &[[T; N]; N]) -> [u8; N] {
    let mut starts = [0; N];
    ascend::<N>(
        0,
        #[inline(always)]
        |i| {
            let entry = |j: usize| f.get(j).map_or(T::ZERO, |column| column.at(i));
            if are_nil::<N, T>(0..i, entry) {
                // Unrolled code does best to test all entries at once, and a loop to stop at the first.
                let is_idle = if is_unrolled(N) {
                    are_nil::<N, T>(i + 1..N, entry)
                } else {
                    (i + 1..N).all(|j| entry(j).is_nil())
                };
                starts[i] = if f[i][i].bits() != T::ONE.bits() {
                    i
                } else if is_idle {
                    N
                } else {
                    i + 1
                } as u8;
            }
            true
        },
    );
    starts
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// Zeroes row i of U right of the diagonal, with its carries.
    #[inline(always)]
    pub(super) fn clear_row(&mut self, i: usize) {
        each!(N, for k in rolled i + 1..N => (self.u[k][i], self.u[i][k]) = (T::ZERO, T::ZERO));
    }

    /// Adds to row i of U, right of the diagonal.
    #[inline(always)]
    fn add_to_row(&mut self, i: usize, change: &[T; N]) {
        ascend::<N>(
            i + 1,
            #[inline(always)]
            |k| {
                if self.keeps_carries(k) {
                    rarely_if(N > SMALL);
                    self.add_with_carry(i, k, change[k]);
                } else {
                    self.u[k][i] += change[k];
                }
                true
            },
        );
    }

    /// Gives a triangular column of F·U, whose diagonal entry is p = 1 + δ, a unit diagonal again. False, with nothing
    /// changed, unless p is near 1.
    ///
    /// That is u ← u/p and d ← d·p². Each is done as a small addition, so that a slow decay is not rounded away. An
    /// addition that underflows would be lost whole where the FPU flushes subnormal numbers to zero, so such a column
    /// is absorbed anew instead.
    #[inline(always)]
    fn rescale_column(&mut self, k: usize, delta: T, follower: &mut impl Follower<N, T>) -> bool {
        let growth = self.d[k] * delta * (T::narrowed(2.0) + delta);
        if !(delta.absolute() < T::narrowed(0.25)) || tolerance::underflows(growth.absolute()) {
            rarely();
            return false;
        }
        let shrink = -delta / (T::ONE + delta);
        self.add_to_pivot(k, growth);
        each!(N, for i in rolled 0..k => self.add_with_carry(i, k, self.u[k][i] * shrink));
        self.drop_carries_if_renewed(k);
        follower.rescale(k, shrink);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;

    /// The result, and whether it was known to be safe.
    fn step<const N: usize>(
        mut factor: Factor<N, f64>,
        f: &Square<N>,
        noise: Noise<N, f64>,
    ) -> (Factor<N, f64>, bool) {
        let is_safe = Transform::with_identity(|mut transform| {
            transform.work_out(&f.data.0, &factor, noise, [&[0.0; N]; 2], |_, _, _| ());
            let is_safe = transform.is_safe(&factor, &f.data.0, noise);
            transform.apply(&mut factor, noise, &mut Alone);
            is_safe
        });
        (factor, is_safe)
    }

    #[test]
    fn any_f_gives_the_textbook_covariance() {
        fn check<const N: usize>() {
            let (prior, q, mixing) = (dense::<N>(7), dense::<N>(8), irregular::<N, N>(9));
            let near = Square::identity() + mixing * 0.01;
            for f in
                [Square::identity(), near.upper_triangle(), near, mixing.upper_triangle(), mixing]
            {
                let moved = f * matrix_of(&prior) * f.transpose();
                assert_is(&step(prior, &f, Noise::NONE).0, moved);
                let (result, is_safe) = step(prior, &f, Noise::new(&q));
                assert_is(&result, moved + matrix_of(&q));
                assert!(is_safe);
            }
        }
        at_each_size!(check);
    }

    #[test]
    fn a_step_that_may_lose_rank_or_overflow_is_not_safe() {
        let is_safe = |f: Square<3>| step(Factor::diagonal([1.0; 3], 1.0), &f, Noise::NONE).1;
        assert!(is_safe(nalgebra::matrix![1.0, 50.0, 9.0; 0.0, 1.0, 0.3; 0.0, -0.3, 1.0]));
        assert!(!is_safe(nalgebra::matrix![1.0, 0.0, 1.0; 0.0, 1.0, 0.0; 1.0, 0.0, 1.0]));
        assert!(!is_safe(nalgebra::matrix![1.0, 0.0, 0.0; 0.0, 0.0, 1.0; 0.0, 0.0, 1.0]));
        assert!(!is_safe(Square::identity() * 1e100));
        assert!(!is_safe(Square::identity() * f64::NAN));
    }
}
