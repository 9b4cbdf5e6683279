//! One component of a reading, on its way through an update.

use core::ops::Range;

use heapless::VecView;

use crate::distribution::Mean;
use crate::factor::substitute;
use crate::model::ReadingRef;
use crate::number::hints::keep_rolled;
use crate::number::loops::{SMALL, TINY, is_inlined};
use crate::number::{Entries, Real, dot, span_of};

#[derive(Clone, Copy)]
pub struct Row<const N: usize, T> {
    /// How far the mean moves for each unit of the innovation. Until the row's turn comes, this is its row of H.
    pub gain: [T; N],
    /// Its entry of z − Hμ.
    pub residual: T,
    /// The part of the residual that the later components do not predict. It starts as the residual.
    pub innovation: T,
    /// The variance of the innovation, which is its pivot of S. Until the row's turn comes, this is its pivot of R.
    pub variance: T,
    /// For an exact row, the [`first_term`](crate::factor::Observed::first_term) of that variance.
    pub first_term: T,
    span: [u8; 2],
}

impl<const N: usize, T: Real> Row<N, T> {
    /// Adds each component of the `reading` to the `rows`, with its residual for this `mean`.
    #[inline(always)]
    pub fn load<'r>(
        rows: &'r mut VecView<Self>,
        reading: &ReadingRef<T>,
        mean: &Mean<N, T>,
    ) -> &'r mut [Self] {
        let (m, mut gain) = (reading.len(), *mean.value());
        each_row::<N>(
            m,
            #[inline(always)]
            |from_last| {
                let j = m - 1 - from_last;
                reading.h.copy_row(j, &mut gain);
                let (value, noise) = (reading.value.at(j), reading.r.d.at(j));
                let row = Self {
                    gain,
                    residual: value,
                    innovation: value,
                    variance: noise,
                    first_term: noise,
                    span: [0; 2],
                };
                rows.push(row).ok();
                if let Some(row) = rows.last_mut() {
                    row.compare(reading.is_residual, mean);
                }
            },
        );
        rows.get_mut(..m).unwrap_or_default()
    }

    /// Finds the residual, which starts as the value that was read. That is z, or z − Hμ if it `is_residual`.
    #[inline(always)]
    fn compare(&mut self, is_residual: bool, mean: &Mean<N, T>) {
        let (h, span) = (&self.gain, span_of(&self.gain));
        if !is_residual {
            self.residual -= dot(h, span.clone(), mean.value());
        }
        // Even a caller's own residual lacks the mean's carry, since the caller cannot see that.
        self.residual -= dot(h, span.clone(), mean.carry());
        (self.innovation, self.span) = (self.residual, [span.start as u8, span.end as u8]);
    }

    /// A span outside which its row of H is zero.
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        if N <= SMALL { 0..N } else { self.span[0].into()..self.span[1].into() }
    }

    /// Subtracts `share` times another row, before either has had its turn.
    #[inline(always)]
    pub fn subtract(&mut self, share: T, other: &Self) {
        substitute(self.gain.iter_mut(), share, &other.gain);
        (self.innovation, self.span) = (self.innovation - share * other.innovation, [0, N as u8]);
    }
}

/// Each index below `len`, from the last to the first. One or two rows of a tiny state are written out.
#[inline(always)]
pub fn each_row<const N: usize>(len: usize, mut visit: impl FnMut(usize)) {
    if const { is_inlined(N) && N <= TINY } && len <= 2 {
        if len > 1 {
            visit(1);
        }
        if len > 0 {
            visit(0);
        }
        return;
    }
    let mut i = len;
    while i > 0 {
        keep_rolled();
        i -= 1;
        visit(i);
    }
}
