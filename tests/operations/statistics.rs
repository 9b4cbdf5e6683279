//! Fits, axes, ellipsoids, block matrices and plain functions.

use condgauss::nalgebra::{SMatrix, SVector, convert};
use condgauss::{
    Accumulator, BlockMatrix, Covariance, Error, Gaussian, chi_squared_cdf, chi_squared_quantile,
    constant_acceleration, constant_velocity, wrap_angle,
};

use super::rig::{is_nan, times};
use super::{Rig, Scalar, World};

impl<const N: usize, const M: usize, const W: usize, T: Scalar> World<N, M, W, T> {
    #[inline(never)]
    pub fn fit<R: Rig<T>>(&mut self, rig: &mut R) {
        let summary = |rig: &mut R, samples: &Accumulator<N, T>| {
            (samples.count(), rig.store(samples), samples.fit().map(|fit| rig.store(&fit)))
        };
        if rig.flag() {
            self.accumulators.reverse();
        }
        let [samples, others] = &mut self.accumulators;
        let before = summary(rig, samples);
        let added = match rig.below(4) {
            0 => samples.merge(others),
            _ => samples.push(&rig.matrix()),
        };
        let after = summary(rig, samples);
        rig.expect("refused samples change nothing", added.is_ok() || after == before);
        let fit = if rig.flag() {
            samples.fit_unbiased()
        } else {
            Gaussian::fit([rig.matrix(), rig.matrix(), rig.matrix()])
        };
        self.state = rig.valid(fit).unwrap_or(self.state);
    }

    #[inline(never)]
    pub fn axes_and_ellipsoids(&self, rig: &mut impl Rig<T>) {
        let (state, axes, x) = (&self.state, self.state.principal_axes(), rig.matrix());
        let overlaps = times(&axes.axes().transpose(), axes.axes()) - SMatrix::identity();
        rig.expect("axes are orthonormal", overlaps.iter().all(|x| x.abs() < convert(1e-4)));
        rig.finite("standard deviations are finite", axes.std_devs());
        rig.finite("shares are finite", &axes.explained());
        let descend = axes.variances().as_slice().is_sorted_by(|a, b| a >= b);
        rig.expect("variances descend", descend);
        rig.expect("the bases add up", axes.support().chain(axes.constraints()).count() == N);
        rig.see(&axes.reconstruct(&axes.project::<N>(&x)));
        rig.see(&axes.whiten(&x));

        let ellipsoid = match rig.below(3) {
            0 => state.ellipsoid_at_radius(rig.number()),
            1 => state.ellipsoid_at_level(rig.number()),
            _ => state.ellipsoid_holding(rig.probability()),
        };
        let Ok(ellipsoid) = ellipsoid else { return };
        rig.finite("semi-axes are finite", &ellipsoid.semi_axes());
        rig.finite("an ellipsoid's axes are finite", ellipsoid.axes());
        rig.expect("a radius is finite", ellipsoid.radius().is_finite());
        rig.expect("it holds its centre", ellipsoid.contains(ellipsoid.centre()));
        rig.expect("it holds a probability", is_probability(ellipsoid.probability()));
    }
}

fn is_probability<T: Scalar>(p: T) -> bool {
    (T::zero()..=T::one()).contains(&p)
}

#[inline(never)]
pub fn finite_blocks<const D1: usize, const D2: usize, T: Scalar>(
    rig: &mut impl Rig<T>,
    BlockMatrix { m11, m12, m21, m22 }: &BlockMatrix<D1, D2, T>,
) {
    let mut entries = m11.iter().chain(m12).chain(m21).chain(m22);
    rig.expect("blocks are finite", entries.all(T::is_finite));
}

#[inline(never)]
pub fn blocks<const D1: usize, const D2: usize, T: Scalar>(rig: &mut impl Rig<T>) {
    let (m11, m12, m21, m22) = (rig.matrix(), rig.matrix(), rig.matrix(), rig.matrix());
    let matrix = BlockMatrix::<D1, D2, T> { m11, m12, m21, m22 };
    core::hint::black_box(matrix * core::hint::black_box(BlockMatrix::identity()));
    if let Ok(complement) = matrix.schur_complement() {
        rig.finite("a complement is finite", &complement);
    }
    if let Ok(factors) = matrix.decompose() {
        [factors.upper, factors.diagonal, factors.lower].iter().for_each(|m| finite_blocks(rig, m));
    }
    if let Ok(inverse) = matrix.inverse() {
        finite_blocks(rig, &inverse);
    }
    rig.expect("a determinant is finite", matrix.determinant().iter().all(T::is_finite));
}

#[inline(never)]
pub fn of_fixed_size<T: Scalar>(rig: &mut impl Rig<T>) {
    let (x, freedom) = (rig.number(), [0, 1, 2, 7, 1000, usize::MAX].into_iter().nth(rig.below(6)));
    let freedom = freedom.unwrap_or_default();
    rig.expect("a χ² probability", is_probability(chi_squared_cdf(x, freedom)) != is_nan(x));
    let quantile = chi_squared_quantile(rig.probability(), freedom);
    rig.expect("a χ² quantile", quantile.iter().all(|&x| x >= T::zero() && x.is_finite()));
    rig.expect("a wrapped angle", (wrap_angle(x).abs() <= T::pi()) == x.is_finite());

    let (dt, density) = (rig.number(), rig.number());
    model::<4, T>(rig, constant_velocity(dt, density));
    model::<3, T>(rig, constant_acceleration(dt, density));

    let plane = Covariance::from_factor(rig.matrix::<2, 2>())
        .and_then(|covariance| Gaussian::from_covariance(rig.matrix(), covariance));
    if let Ok(ellipse) = plane.and_then(|plane| plane.ellipsoid_at_radius(x)) {
        let mut boundary = ellipse.boundary(rig.below(9));
        rig.expect(
            "a boundary is finite",
            boundary.all(|p: SVector<T, 2>| p.iter().all(T::is_finite)),
        );
    }
}

fn model<const N: usize, T: Scalar>(
    rig: &mut impl Rig<T>,
    model: Result<(SMatrix<T, N, N>, Covariance<N, T>), Error>,
) {
    if let Ok((f, q)) = model {
        rig.finite("a model's F is finite", &f);
        rig.store(&q);
    }
}
