//! A set of components, as one bit for each.

use core::iter;
use core::ops::Range;

use super::hints::keep_rolled;
use super::loops::{each, is_inlined};

/// Indices below N ≤ 64. Up to 32 of them, only one word is ever computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Indices<const N: usize>([u32; 2]);

impl<const N: usize> Indices<N> {
    pub const NONE: Self = Self([0; 2]);
    pub const ALL: Self = Self([u32::MAX; 2]);

    /// The word that holds index i, and its bit there.
    fn place(i: usize) -> (usize, u32) {
        (usize::from(N > 32 && i >= 32), 1_u32.wrapping_shl(i as u32))
    }

    /// The indices for which `is_member` holds.
    #[inline(always)]
    pub fn from_fn(is_member: impl Fn(usize) -> bool) -> Self {
        let mut set = Self::NONE;
        each!(N, for i in 0..N => if is_member(i) { set.insert(i) });
        set
    }

    #[inline(always)]
    pub fn insert(&mut self, i: usize) {
        let (word, bit) = Self::place(i);
        self.0[word] |= bit;
    }

    /// For a range that ends below N.
    #[inline(always)]
    pub fn insert_range(&mut self, range: Range<usize>) {
        if N <= 32 {
            self.0[0] |= Self::place(range.end).1.wrapping_sub(Self::place(range.start).1);
        } else {
            range.for_each(|i| self.insert(i));
        }
    }

    #[inline(always)]
    pub fn contains(self, i: usize) -> bool {
        let (word, bit) = Self::place(i);
        self.0[word] & bit != 0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0[0] == 0 && (N <= 32 || self.0[1] == 0)
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }

    /// These, and the one after each.
    pub fn and_next(self) -> Self {
        let Self([low, high]) = self;
        Self([low | low << 1, if N > 32 { high | high << 1 | low >> 31 } else { 0 }])
    }

    /// In ascending order.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let Self([mut low, mut high]) = self;
        iter::from_fn(
            #[inline(always)]
            move || {
                keep_rolled();
                let (word, first) =
                    if N <= 32 || low != 0 { (&mut low, 0) } else { (&mut high, 32) };
                let i = first + word.trailing_zeros() as usize;
                *word &= word.wrapping_sub(1);
                (i < N).then_some(i)
            },
        )
    }

    /// The same, written out for a tiny state.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        if const { is_inlined(N) } {
            return each!(N, for i in 0..N => if self.contains(i) { visit(i) });
        }
        for i in self.iter() {
            // The compiler loses sight of the iterator's own test, and would link a panic for each index.
            if i < N {
                visit(i);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_holds_what_went_in_on_both_sides_of_a_word() {
        let mut set = Indices::<64>::NONE;
        set.insert_range(30..32);
        set.insert(62);
        assert!(set.iter().eq([30, 31, 62]));
        assert!(set.and_next().without(set).iter().eq([32, 63]));
        let mut short = Indices::<32>::NONE;
        short.insert_range(29..31);
        assert!(short.and_next().iter().eq([29, 30, 31]) && !short.contains(31));
    }
}
