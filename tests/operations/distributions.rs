//! `Covariance`, `Gaussian` and `Mvn`.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use condgauss::nalgebra::{SMatrix, SVector};
use condgauss::{Covariance, Gaussian, Mvn};

use super::rig::{is_nan, times};
use super::{Rig, Scalar, World};

/// Mostly of the form G Gᵀ, or nearly all would be refused.
fn square<const N: usize, T: Scalar>(rig: &mut impl Rig<T>) -> SMatrix<T, N, N> {
    let g = rig.matrix::<N, N>();
    if rig.below(4) == 3 { g } else { times(&g, &g.transpose()) }
}

#[inline(never)]
pub fn covariance<const N: usize, T: Scalar>(
    rig: &mut impl Rig<T>,
    old: &Covariance<N, T>,
) -> Covariance<N, T> {
    let result = match rig.below(9) {
        0 => Covariance::from_variances(rig.matrix::<N, 1>().abs()),
        1 => Covariance::from_std_devs(rig.matrix()),
        2 => Covariance::from_factor(rig.matrix::<N, N>()),
        3 => Covariance::from_factor(rig.matrix::<N, 1>()),
        4 => Covariance::new(square(rig)),
        5 => old.scaled(rig.number()),
        6 => old.through(&rig.matrix()),
        7 => Covariance::from_factor(rig.matrix::<N, 1>()).and_then(|more| old.sum(&more)),
        _ => old.cast::<f32>().and_then(|narrow| narrow.cast()),
    };
    let Some(new) = rig.valid(result) else { return *old };
    let (matrix, variances) = (new.matrix(), new.variances());
    rig.finite("a covariance is finite", &matrix);
    rig.expect("it is symmetric", matrix == matrix.transpose());
    rig.expect("variances are not negative", variances.iter().all(|&v| v >= T::zero()));
    rig.finite("standard deviations are finite", &new.std_devs());
    rig.expect("the rank is at most the size", new.rank() <= N);
    rig.expect("a pseudo-determinant is a number", !is_nan(new.ln_pseudo_determinant()));
    equals_itself(rig, &new);
    new
}

#[inline(never)]
fn equals_itself<T: Scalar, V>(rig: &mut impl Rig<T>, value: &V)
where
    V: AbsDiffEq<Epsilon = T> + RelativeEq + UlpsEq,
{
    let (other, epsilon) = (core::hint::black_box(value), V::default_epsilon());
    let equal = value == other
        && value.abs_diff_eq(other, epsilon)
        && value.relative_eq(other, epsilon, V::default_max_relative())
        && value.ulps_eq(other, epsilon, V::default_max_ulps());
    rig.expect("a value equals itself", equal);
}

impl<const N: usize, const M: usize, const W: usize, T: Scalar> World<N, M, W, T> {
    #[inline(never)]
    pub fn new_state(&mut self, rig: &mut impl Rig<T>) {
        let result = match rig.below(7) {
            0 => Gaussian::from_covariance(rig.matrix(), self.q),
            1 => Gaussian::new(rig.matrix(), square(rig)),
            2 => self.state.affine(&rig.matrix(), &rig.matrix()),
            3 => self.state.marginal(rig.indices(0, N)),
            4 => {
                let x = if rig.flag() { rig.matrix() } else { self.state.draw(&rig.matrix()) };
                self.state.given(<[T; N]>::from(x).map(|x| rig.flag().then_some(x)))
            }
            5 => Gaussian::from_covariance(rig.matrix(), self.q)
                .and_then(|other| self.state.intersect(&other)),
            _ => self.state.cast::<f32>().and_then(|state| state.cast::<f64>()?.cast()),
        };
        self.state = rig.valid(result).unwrap_or(self.state);
    }

    #[inline(never)]
    pub fn query_state(&self, rig: &mut impl Rig<T>) {
        let (state, x) = (&self.state, rig.matrix::<N, 1>());
        let (density, has_nan) = (state.density(), x.iter().any(|&x| is_nan(x)));
        let values = [state.mahalanobis(&x), state.pdf(&x), density.pdf(&x)];
        let logarithms = [state.ln_pdf(&x), density.ln_pdf(&x)];
        let is_right = |&value: &T| is_nan(value) == has_nan;
        rig.expect("NaN for NaN alone", values.iter().chain(&logarithms).all(is_right));
        rig.expect("none is negative", !values.iter().any(|&value| value < T::zero()));
        rig.expect(
            "no density off the support",
            state.is_on_support(&x) || !logarithms[0].is_finite(),
        );
        rig.expect("the mean is on the support", state.is_on_support(state.mean()));
        rig.see(&state.draw(&x));
        let usual = <[T; N]>::from(x).map(|x| if x.abs() < T::pi() { x } else { T::one() });
        rig.finite("a draw is finite", &state.draw(&usual.into()));
        rig.finite("the covariance is finite", &state.covariance().matrix());
        equals_itself(rig, state);
    }

    #[inline(never)]
    pub fn new_joint(&mut self, rig: &mut impl Rig<T>) {
        let places = (rig.indices(M, W), rig.indices(0, W));
        let result = match (rig.below(5), &self.joint) {
            (0, _) => Mvn::new(rig.matrix(), rig.matrix(), square(rig), rig.matrix(), square(rig)),
            (1, Some(joint)) => joint.swapped().and_then(|swapped| swapped.swapped()),
            (2, Some(joint)) => joint
                .join::<W>(places.0, places.1)
                .and_then(|whole| Mvn::split(&whole, rig.indices(0, W), rig.indices(N, W))),
            (3, Some(joint)) => joint.cast::<f32>().and_then(|joint| joint.cast()),
            _ => Mvn::from_observation(&self.state, &rig.matrix(), &rig.matrix(), &self.r),
        };
        self.joint = rig.valid(result).or(self.joint);
    }

    #[inline(never)]
    pub fn query_joint(&mut self, rig: &mut impl Rig<T>) {
        let Some(joint) = &self.joint else { return };
        let (x1, x2): (SVector<T, N>, _) = (rig.matrix(), rig.matrix());
        let evidence = if rig.flag() { x2 } else { joint.draw(&x1, &x2).1 };
        self.state = rig.valid(joint.condition(&evidence)).unwrap_or(self.state);
        rig.valid(joint.marginal1());
        rig.valid(joint.condition_on(joint.marginal2()));
        rig.valid(
            Gaussian::from_covariance(evidence, self.r).and_then(|x2| joint.condition_on(&x2)),
        );
        rig.store(joint.marginal2());
        rig.store(joint.schur_complement());
        rig.finite("mean1 is finite", joint.mean1());
        rig.finite("mean2 is finite", joint.mean2());
        rig.finite("cov11 is finite", &joint.cov11());
        rig.finite("cov12 is finite", &joint.cov12());
        rig.finite("cov22 is finite", &joint.cov22());
        rig.see(&joint.gain());
        let has_nan = x1.iter().chain(&x2).any(|&x| is_nan(x));
        let densities = [joint.ln_pdf(&x1, &x2), joint.pdf(&x1, &x2)];
        rig.expect("a joint density is NaN for NaN alone", densities.map(is_nan) == [has_nan; 2]);
        rig.expect(
            "a joint distance is NaN for NaN alone",
            is_nan(joint.mahalanobis(&x1, &x2)) == has_nan,
        );
        rig.expect(
            "the mean is on a joint's support",
            joint.is_on_support(joint.mean1(), joint.mean2()),
        );
        let is_number = joint.determinant() >= T::zero() && !is_nan(joint.ln_determinant());
        rig.expect("a determinant is a number", is_number);
        if let Ok(precision) = joint.precision() {
            super::statistics::finite_blocks(rig, &precision);
        }
        equals_itself(rig, joint);
    }
}
