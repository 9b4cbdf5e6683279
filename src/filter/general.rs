//! The update in full generality: build the joint of the state and the reading, and condition it.
//!
//! It takes whatever `rows.rs` cannot, such as an exact reading of something already known. Only its scratch depends on the size of
//! the reading.

use super::innovation::{Component, Outcome};
use crate::distribution::{Gaussian, reach_given};
use crate::error::Error;
use crate::factor::{FactorMut, FactorRef, Image, MatrixRef, split};
use crate::model::Reading;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, check_rows, copy};

/// All or nothing, for a finite reading. It writes the `components`, and the U of S.
pub fn update<const N: usize, T: Real>(
    state: &mut Gaussian<N, T>,
    reading: &Reading<N, T>,
    held: &[usize],
    components: &mut [Component<T>],
    u_of_s: &mut [T],
    scratch: &mut [T],
) -> Result<Outcome<T>, Error> {
    let ((mean, prior, _), m) = (state.parts(), components.len());
    let (prior, mut reach, mut row) = (prior.view(), mean.magnitude(), [T::ZERO; N]);
    let ([h, exact], scratch) = split(scratch, m * N);
    let ([z, residual, magnitude, terms, w, n], scratch) = split(scratch, m);
    for j in counted(0, m).filter(|&j| reading.is_present(j)) {
        let (own, mut largest) = reading.whole_row(j, &mut row, mean);
        z.set(j, own);
        residual.set(j, reading.residual(j, &row, &(0..N), mean));
        magnitude.set(j, largest);
        // The residual was also rounded at the size of the terms of Hμ.
        for k in counted(0, N) {
            h.set(k * m + j, row[k]);
            largest = largest.at_least((row[k] * reach[k]).absolute());
        }
        terms.set(j, largest);
    }

    let h = MatrixRef::new(h, m);
    let (mut joint, scratch) = FactorMut::zero_in(scratch, N + m);
    let image = Image { copies: N, noise: reading.r, ..Image::new(h, prior) };
    joint.set_to_image(&image, true, scratch)?;
    let (conditional, gains, s) = joint.as_ref().blocks(N);
    let mut freedom = 0;
    for j in counted(0, m) {
        let pivot = if reading.is_present(j) { s.d.at(j) } else { T::ZERO };
        copy(u_of_s.after_mut(j * m), s.above(j));
        components[j] = Component { residual: residual.at(j), pivot };
        freedom += usize::from(!pivot.is_positive_zero());
    }

    copy(w, residual);
    s.solve(w);
    let support = check_range(w).and_then(|()| s.check_support(w, residual, terms, n));
    let nis = if support.is_ok() { s.squared_length_of_coordinates(w) } else { T::INFINITY };
    let accepted = reading.admits(nis, freedom);
    if reading.is_trial || reading.is_judged() && !accepted {
        return Ok(Outcome { nis, accepted });
    }
    // Without a gate, only a NIS that has overflowed is not admitted.
    support.and(if accepted { Ok(()) } else { Err(Error::Overflow) })?;

    let (mut posterior, mut step) = (*state, [T::ZERO; N]);
    let (new_mean, factor, _) = posterior.parts_mut();
    gains.add_product(w, &mut step);
    new_mean.add(&step);
    reach_given(&gains, &s, [w, magnitude], &mut reach, n);
    new_mean.set_reach(Some(reach));

    // Each constraint of R is a combination of the readings that is free of noise: an exact row.
    let mut count = 0;
    for j in counted(0, m).filter(|&j| reading.r.d.at(j).is_positive_zero()) {
        reading.r.constraint(j, n);
        counted(0, N).for_each(|k| row[k] = Sum::dot(n, h.column(k)).cleaned());
        new_mean.impose(&row, Sum::dot(n, z).value, &prior, nis)?;
        copy(exact.after_mut(count * N), &row);
        count += 1;
    }
    check_range(new_mean.carry())?;
    new_mean.restore(mean, held);
    factor.edit(|factor| {
        factor.coarse = false;
        factor.place(0, &conditional);
        factor.reimpose(exact, count, &prior, scratch)?;
        if held.is_empty() { Ok(()) } else { give_back(factor, held, &gains, s.d, scratch) }
    })?;
    if factor.is_full_rank() {
        new_mean.set_reach(None);
    }
    *state = posterior;
    Ok(Outcome { nis, accepted })
}

/// `check_overflow` without its unrolled loop.
#[inline(always)]
fn check_range<T: Real>(result: &[T]) -> Result<(), Error> {
    check_rows(result, 1).or(Err(Error::Overflow))
}

/// Schmidt's correction as in `rows.rs`, for a posterior that may be singular.
fn give_back<T: Real>(
    factor: &mut FactorMut<T>,
    held: &[usize],
    gains: &MatrixRef<T>,
    variances: &[T],
    scratch: &mut [T],
) -> Result<(), Error> {
    let n = factor.len();
    let (mut optimal, scratch) = FactorMut::zero_in(scratch, n);
    let ([columns], scratch) = split(scratch, variances.len() * n);
    optimal.place(0, &factor.as_ref());
    for j in counted(0, variances.len()) {
        rolled(held).for_each(|&index| columns.set(j * n + index, gains.at(index, j)));
    }
    let lost = Image::new(MatrixRef::new(columns, n), FactorRef::diagonal(variances));
    factor.set_to_image(&Image { noise: optimal.as_ref(), ..lost }, false, scratch)
}
