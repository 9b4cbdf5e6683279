//! Array lengths as types. Stable Rust has no `[T; D1 + D2]`, so the kernels index either one
//! block or two through the same trait, and are written once.

use core::array;
use core::ops::{Index, IndexMut};

use super::Factor;
use crate::Real;

pub trait Shape: Copy {
    const LEN: usize;
    /// Whether to zero the sums that cancel to rounding. It takes time, but in a joint the rounding
    /// would pass for information about one block from a precise reading of the other.
    const CLEANS: bool;
    type Array<E: Copy>: Copy + IndexMut<usize, Output = E>;

    fn filled<E: Copy>(element: E) -> Self::Array<E>;
    fn array<E: Copy>(element: impl FnMut(usize) -> E) -> Self::Array<E>;

    /// A vector that is about to be overwritten. Zeros would be written by a call to `memset`,
    /// which is slower on a microcontroller.
    #[inline(always)]
    fn blank<T: Real>() -> Self::Array<T> {
        Self::filled(T::ONE)
    }

    #[inline(always)]
    fn unit<T: Real>(j: usize) -> Self::Array<T> {
        Self::array(|i| if i == j { T::ONE } else { T::ZERO })
    }

    /// `(0..LEN).for_each(body)`, for the outer loop of a hot triangular kernel.
    #[inline(always)]
    fn each(body: impl FnMut(usize)) {
        (0..Self::LEN).for_each(body);
    }
}

pub type Vector<S, T> = <S as Shape>::Array<T>;

/// `C` columns of `R` rows, as nalgebra stores them: `a[j][i]` is Aᵢⱼ.
pub type Matrix<R, C, T> = Vector<C, Vector<R, T>>;

/// One block of `N`.
#[derive(Clone, Copy)]
pub struct Whole<const N: usize>;

impl<const N: usize> Shape for Whole<N> {
    const LEN: usize = N;
    const CLEANS: bool = false;
    type Array<E: Copy> = [E; N];

    #[inline(always)]
    fn filled<E: Copy>(element: E) -> [E; N] {
        [element; N]
    }

    #[inline(always)]
    fn array<E: Copy>(element: impl FnMut(usize) -> E) -> [E; N] {
        array::from_fn(element)
    }

    /// Unrolled while a vector and its companion fit in 32 registers. The inner loops then have
    /// constant bounds; left to itself, the compiler spends more on indexing than on arithmetic.
    #[inline(always)]
    fn each(mut body: impl FnMut(usize)) {
        macro_rules! unroll {
            ($($i:literal)+) => {$(if const { $i < N } { body($i) })+};
        }
        if const { N <= 16 } {
            unroll!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        } else {
            (0..N).for_each(body);
        }
    }
}

/// A block of `A`, then a block of `B`.
#[derive(Clone, Copy)]
pub struct Split<const A: usize, const B: usize>;

impl<const A: usize, const B: usize> Shape for Split<A, B> {
    const LEN: usize = A + B;
    const CLEANS: bool = true;
    type Array<E: Copy> = Pair<E, A, B>;

    #[inline(always)]
    fn filled<E: Copy>(element: E) -> Pair<E, A, B> {
        Pair([element; A], [element; B])
    }

    #[inline(always)]
    fn array<E: Copy>(mut element: impl FnMut(usize) -> E) -> Pair<E, A, B> {
        Pair(array::from_fn(&mut element), array::from_fn(|i| element(A + i)))
    }
}

#[derive(Clone, Copy)]
pub struct Pair<E, const A: usize, const B: usize>(pub [E; A], pub [E; B]);

impl<E, const A: usize, const B: usize> Pair<E, A, B> {
    /// No index is ever beyond the end. The clamp shows the compiler so, and no panic is linked.
    #[inline(always)]
    fn within_second(i: usize) -> usize {
        (i - A).min(B.saturating_sub(1))
    }
}

impl<E, const A: usize, const B: usize> Index<usize> for Pair<E, A, B> {
    type Output = E;

    #[inline(always)]
    fn index(&self, i: usize) -> &E {
        if i < A { &self.0[i] } else { &self.1[Self::within_second(i)] }
    }
}

impl<E, const A: usize, const B: usize> IndexMut<usize> for Pair<E, A, B> {
    #[inline(always)]
    fn index_mut(&mut self, i: usize) -> &mut E {
        if i < A { &mut self.0[i] } else { &mut self.1[Self::within_second(i)] }
    }
}

impl<const A: usize, const B: usize, T: Real> Factor<Split<A, B>, T> {
    pub fn from_blocks(
        first: &Factor<Whole<A>, T>,
        u12: &[[T; A]; B],
        second: &Factor<Whole<B>, T>,
    ) -> Self {
        let mut joint = Self::diagonal(Pair(first.d, second.d));
        for j in 0..A {
            joint.u.0[j].0 = first.u[j];
        }
        for j in 0..B {
            joint.u.1[j] = Pair(u12[j], second.u[j]);
        }
        joint
    }

    /// The factor of the Schur complement Σ/Σ₂₂.
    pub fn first(&self) -> Factor<Whole<A>, T> {
        Factor { u: array::from_fn(|j| self.u.0[j].0), d: self.d.0 }
    }

    pub fn u12(&self) -> [[T; A]; B] {
        array::from_fn(|j| self.u.1[j].0)
    }

    /// The factor of Σ₂₂.
    pub fn second(&self) -> Factor<Whole<B>, T> {
        Factor { u: array::from_fn(|j| self.u.1[j].1), d: self.d.1 }
    }
}
