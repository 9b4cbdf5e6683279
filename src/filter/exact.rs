//! What an update still has to do after it has taken exact rows one at a time.
//!
//! With r = 0, Bierman's kernel zeroes the pivot of the first coordinate that the row sees. Where that is plainly
//! news, no rank needs deciding. It remains to make the new constraints hold to the last digits, as `general.rs` does.

use heapless::VecView;

use super::rows::Taken;
use crate::distribution::{Compensated, Mean};
use crate::error::Error;
use crate::factor::{Factor, FactorRef, MatrixRef};
use crate::model::Reading;
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar};

/// Gives the mean its `moved` value, and imposes the exact ones of the `taken` rows, which it lists in `exact`. After
/// a failure the mean is unchanged and the factor spoilt.
#[cold]
#[inline(never)]
pub fn finish<const N: usize, T: Real>(
    (mean, moved): (&mut Mean<N, T>, &Compensated<N, T>),
    (factor, prior): (&mut Factor<N, T>, &FactorRef<T>),
    reading: &Reading<N, T>,
    taken: &[Taken<N, T>],
    exact: &mut VecView<[T; N]>,
    nis: T,
) -> Result<(), Error> {
    let (mut new, mut h) = (*mean, [T::ZERO; N]);
    let reach = new.widen_reach();
    for Taken { index, news, gain, .. } in rolled(taken) {
        let size = news.absolute().at_least(reading.value.at(*index).absolute());
        MatrixRef::new(gain, N).raise_to_largest_terms(&[size], reach);
    }
    new.assign(moved);
    for &Taken { index, .. } in rolled(taken) {
        if reading.r.d.at(index).is_positive_zero() {
            let z = reading.whole_row(index, &mut h, mean).0;
            new.impose(&h, z, prior, nis)?;
            exact.push(h).ok();
        }
    }
    factor.constrain(exact, prior)?;
    *mean = new;
    Ok(())
}
