//! A random filtering problem, and the ways to solve it.

use anyhow::Result;
use condgauss::nalgebra::{ClosedAddAssign, ClosedDivAssign, ClosedMulAssign, ClosedSubAssign};
use condgauss::nalgebra::{Matrix4, RowVector4, Scalar, Vector1, Vector4, stack};
use condgauss::{Covariance, Gaussian, Measurement};
use dashu_ratio::RBig;
use num_traits::{One, Zero};
use rand::{Rng, RngExt};

const STEPS: usize = 8;

pub type Moments<T> = (Vector4<T>, Matrix4<T>);

#[derive(Clone, Copy)]
pub enum Form {
    Textbook,
    Joseph,
    SquareRoot,
    Condgauss,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// A moving state is read along random directions. The covariance is ill-conditioned only on the
    /// way, so every form could hold the answer.
    VaguePrior,
    /// A fixed state is read along directions that differ by 1/√`prior`.
    NearlyParallel,
}

/// Four states start at 0, each with the variance `prior`, and are read one combination at a time
/// with a noise variance of 1. The covariance then has a condition number of about `prior`.
pub struct Problem {
    prior: f32,
    f: Matrix4<f32>,
    process_noise: f32,
    readings: [(RowVector4<f32>, f32); STEPS],
}

impl Problem {
    pub fn random(kind: Kind, prior: f32, rng: &mut impl Rng) -> Self {
        // Multiples of 1/128 keep the exact fractions short.
        let mut entry = || f32::from(rng.random_range(-128..=128_i16)) / 128.0;
        let (mixing, common) =
            (Matrix4::from_fn(|_, _| entry()), RowVector4::from_fn(|_, _| entry()));
        let readings = [(); STEPS].map(|()| (RowVector4::from_fn(|_, _| entry()), entry()));
        let f = Matrix4::identity();
        match kind {
            Kind::VaguePrior => {
                Self { prior, f: f + mixing / 4.0, process_noise: 1.0 / 64.0, readings }
            }
            Kind::NearlyParallel => {
                let readings = readings.map(|(h, z)| (common + h / prior.sqrt(), z));
                Self { prior, f, process_noise: 0.0, readings }
            }
        }
    }

    pub fn exactly(&self) -> Moments<f64> {
        let (mean, p) = self.by_matrices(|x| RBig::try_from(x).expect("it is finite"), false);
        let rounded = |x: RBig| x.to_f64().value();
        (mean.map(rounded), p.map(rounded))
    }

    pub fn in_f32(&self, form: Form) -> Result<Moments<f32>> {
        match form {
            Form::Textbook => Ok(self.by_matrices(|x| x, false)),
            Form::Joseph => Ok(self.by_matrices(|x| x, true)),
            Form::SquareRoot => Ok(self.by_square_roots()),
            Form::Condgauss => self.by_condgauss(),
        }
    }

    fn by_matrices<T>(&self, of: impl Fn(f32) -> T, joseph: bool) -> Moments<T>
    where
        T: Scalar + Zero + One + ClosedAddAssign + ClosedSubAssign,
        T: ClosedMulAssign + ClosedDivAssign,
    {
        let (f, identity) = (self.f.map(&of), Matrix4::<T>::identity());
        let (mut x, mut p) = (Vector4::<T>::zeros(), &identity * of(self.prior));
        for (h, z) in &self.readings {
            (x, p) = (&f * x, &f * p * f.transpose() + &identity * of(self.process_noise));
            let h = h.map(&of);
            let k = &p * h.transpose() / ((&h * &p).dot(&h) + T::one());
            x += &k * (of(*z) - h.tr_dot(&x));
            let a = &identity - &k * h;
            p = if joseph { &a * p * a.transpose() + &k * k.transpose() } else { a * p };
        }
        (x, p)
    }

    /// Σ = RᵀR. A QR factorisation makes the next R of a stack of rows, for the prediction and for the update.
    #[allow(clippy::toplevel_ref_arg)] // inside `stack!`
    fn by_square_roots(&self) -> Moments<f32> {
        let (mut x, mut root) = (Vector4::zeros(), Matrix4::identity() * self.prior.sqrt());
        for (h, z) in &self.readings {
            let noise = Matrix4::identity() * self.process_noise.sqrt();
            (x, root) = (self.f * x, stack![root * self.f.transpose(); noise].qr().r());
            let after = stack![root * h.transpose(), root; Vector1::new(1.0), 0].qr().r();
            x += after.fixed_view::<1, 4>(0, 1).transpose() / after.m11 * (z - h.tr_dot(&x));
            root = after.fixed_view::<4, 4>(1, 1).into();
        }
        (x, root.tr_mul(&root))
    }

    fn by_condgauss(&self) -> Result<Moments<f32>> {
        let (q, r) = (Covariance::isotropic(self.process_noise)?, Covariance::isotropic(1.0)?);
        let mut state =
            Gaussian::from_covariance(Vector4::zeros(), Covariance::isotropic(self.prior)?)?;
        for (h, z) in &self.readings {
            state.predict(&self.f, &q)?;
            state.update(&Measurement::linear(h, Vector1::new(*z), &r))?;
        }
        Ok((*state.mean(), state.covariance().matrix()))
    }
}
