//! One component of a reading, on its way through an update.

use crate::distribution::Mean;
use crate::number::{Real, dot, span_of};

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
}

impl<const N: usize, T: Real> Row<N, T> {
    /// For the row `h` of H, with the variance `noise`. The `value` is z, or z − Hμ if it `is_residual`.
    #[inline(always)]
    pub fn new(h: [T; N], value: T, is_residual: bool, noise: T, mean: &Mean<N, T>) -> Self {
        let span = span_of(&h);
        let seen = if is_residual { value } else { value - dot(&h, span.clone(), mean.value()) };
        // Even a caller's own residual lacks the mean's carry, since the caller cannot see that.
        let residual = seen - dot(&h, span, mean.carry());
        Self { gain: h, residual, innovation: residual, variance: noise }
    }
}
