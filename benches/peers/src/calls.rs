//! Every public operation that computes, on dense input, with the multiplications that its textbook form needs.

use core::array;
use core::cell::RefCell;
use core::hint::black_box as opaque;

use condgauss::nalgebra::{self, SMatrix, SVector, Vector3, matrix};
use condgauss::*;

use crate::workloads::dense;

/// Takes the name, the states and the count, a call that prepares, and the call to measure.
pub type Meter = fn(&str, [usize; 2], &mut dyn FnMut(), &mut dyn FnMut());

type Matrix<const R: usize, const C: usize> = SMatrix<f32, R, C>;
/// The components of a reading.
const M: usize = 3;

pub fn run(meter: Meter) {
    Bench::<4>::new(meter).all::<2, 2>();
    Bench::<15>::new(meter).all::<9, 6>();
    Bench::<24>::new(meter).all::<16, 8>();
}

struct Bench<const N: usize> {
    meter: Meter,
    /// Just after a prediction.
    x: Gaussian<N, f32>,
    f: Matrix<N, N>,
    q: Covariance<N, f32>,
    h: Matrix<M, N>,
    r: Covariance<M, f32>,
    point: SVector<f32, N>,
}

/// `count, call` for each row of the table. The call may change the state that it gets.
macro_rules! rows {
    ($bench:ident, $x:ident: $($name:literal, $count:expr, $call:expr;)+) => {$(
        $bench.row($name, $count, &|#[allow(unused_variables)] $x| _ = opaque(&$call));
    )+};
}

impl<const N: usize> Bench<N> {
    /// The multiplications of a product with a triangle, a dense prediction, and an update.
    const TRIANGLE: usize = N * (N + 1) / 2;
    const CUBE: usize = N * N * N;
    const PREDICT: usize = 3 * N * Self::TRIANGLE;
    const UPDATE: usize = 3 * M * Self::TRIANGLE;

    #[inline(never)]
    fn new(meter: Meter) -> Self {
        let (f, q) =
            (dense::<N, N>(0.9, 0.15 / N as f64).cast(), Covariance::isotropic(0.01).unwrap());
        let root = Covariance::from_factor(dense::<N, N>(1.0, 0.1).cast()).unwrap();
        let mut x = Gaussian::from_covariance(SVector::repeat(0.1), root).unwrap();
        x.predict(&f, &q).unwrap();
        let (h, r) = (dense::<M, N>(1.0, 0.3).cast(), Covariance::isotropic(0.5).unwrap());
        Self { meter, x, f, q, h, r, point: SVector::repeat(0.3) }
    }

    #[inline(never)]
    fn row(&self, name: &str, count: usize, call: &dyn Fn(&mut Gaussian<N, f32>)) {
        let x = RefCell::new(self.x);
        (self.meter)(name, [N, count], &mut || *x.borrow_mut() = self.x, &mut || {
            call(opaque(&mut x.borrow_mut()))
        });
    }

    fn all<const A: usize, const B: usize>(&self) {
        let bench = opaque(self);
        bench.distributions();
        bench.joints::<A, B>();
        bench.statistics();
        bench.filters();
        bench.tuning();
    }

    #[inline(never)]
    fn distributions(&self) {
        let (Self { f, q, point, .. }, p) = (self, self.x.covariance().matrix());
        let (triangle, cube, density) = (Self::TRIANGLE, Self::CUBE, self.x.density());
        rows! { self, x:
            "Covariance::new", N * triangle / 3 + triangle, Covariance::new(*opaque(&p)).unwrap();
            "Covariance::from_std_devs", triangle, Covariance::from_std_devs(*point).unwrap();
            "Covariance::from_factor", N * triangle, Covariance::from_factor(*f).unwrap();
            "Covariance::matrix", N * triangle / 3 + triangle, x.covariance().matrix();
            "Covariance::variances", 2 * triangle, x.covariance().variances();
            "Covariance::std_devs", 2 * triangle + 14 * N, x.covariance().std_devs();
            "Covariance::scaled", triangle, x.covariance().scaled(point[0]).unwrap();
            "Covariance::through", 2 * N * triangle, x.covariance().through(f).unwrap();
            "Covariance::sum", cube / 3 + 2 * triangle, x.covariance().sum(q).unwrap();
            "affine", 2 * N * triangle, x.affine(f, point).unwrap();
            "marginal (3)", 6 * N, x.marginal([0, 1, 2]).unwrap();
            "given (3)", 6 * N * N + cube / 3, x.given(array::from_fn(|i| (i < 3).then_some(point[i]))).unwrap();
            "cast", triangle + N, x.cast::<f32>().unwrap();
            "ln_pdf", triangle + N + 20, x.ln_pdf(point);
            "Density::ln_pdf", triangle + N, opaque(&density).ln_pdf(point);
            "draw", triangle + 14 * N, x.draw(point);
        }
    }

    #[inline(never)]
    fn joints<const A: usize, const B: usize>(&self) {
        let (first, second) = (array::from_fn(|i| B + i), array::from_fn(|i| i));
        let joint = &Mvn::<A, B, f32>::split(&self.x, first, second).unwrap();
        let (a, b, blocks) = (*joint.mean1(), *joint.mean2(), joint.precision().unwrap());
        let (c11, c12, c22) = (joint.cov11(), joint.cov12(), joint.cov22());
        let (triangle, cube, z) = (Self::TRIANGLE, Self::CUBE, Vector3::zeros());
        rows! { self, x:
            "Mvn::new", N * triangle / 3 + triangle, Mvn::new(a, b, *opaque(&c11), c12, c22).unwrap();
            "Mvn::from_observation", Self::UPDATE, Mvn::from_observation(x, &self.h, &z, &self.r).unwrap();
            "Mvn::split", cube / 3 + 2 * triangle, Mvn::split(x, first, second).unwrap();
            "Mvn::join", cube / 3 + 2 * triangle, opaque(joint).join::<N>(first, second).unwrap();
            "Mvn::swapped", cube / 3 + 2 * triangle, opaque(joint).swapped().unwrap();
            "Mvn::marginal1", B * A * (A + 1), opaque(joint).marginal1().unwrap();
            "Mvn::condition", A * B + A * (A + 1) / 2, opaque(joint).condition(&b).unwrap();
            "Mvn::condition_on", B * A * (A + 1) + B * B * (A + B), opaque(joint).condition_on(joint.marginal2()).unwrap();
            "Mvn::gain", A * B * (B + 1) / 2, opaque(joint).gain();
            "Mvn::cov12", A * B * (B + 1) / 2 + B * B, opaque(joint).cov12();
            "Mvn::ln_pdf", triangle + N + 20, opaque(joint).ln_pdf(&a, &b);
            "Mvn::precision", cube / 3 + 2 * triangle, opaque(joint).precision().unwrap();
            "Mvn::ln_determinant", N + 20, opaque(joint).ln_determinant();
            "BlockMatrix::inverse", cube, opaque(&blocks).inverse().unwrap();
            "BlockMatrix::determinant", cube / 3 + triangle, opaque(&blocks).determinant().unwrap();
        }
    }

    #[inline(never)]
    fn statistics(&self) {
        let (mut samples, axes) = (Accumulator::new(), self.x.principal_axes());
        for column in dense::<N, 40>(1.0, 0.3).cast::<f32>().column_iter() {
            samples.push(&column.into()).unwrap();
        }
        let (triangle, cube, point) = (Self::TRIANGLE, Self::CUBE, &self.point);
        let region = self.x.ellipsoid_at_radius(2.0).unwrap();
        rows! { self, x:
            "Accumulator::push", 3 * triangle, { *opaque(&samples) }.push(point).unwrap();
            "Accumulator::merge", cube / 3 + 3 * triangle, { *opaque(&samples) }.merge(&samples).unwrap();
            "Accumulator::fit", triangle + N, opaque(&samples).fit().unwrap();
            "principal_axes", 9 * cube, x.principal_axes();
            "PrincipalAxes::whiten", N * N + N, opaque(&axes).whiten(point);
            "Ellipsoid::contains", triangle + N, opaque(&region).contains(point);
        }
    }

    #[inline(never)]
    fn filters(&self) {
        let (Self { f, q, h, r, point, .. }, mut later) = (self, self.x);
        let (z, limit) = (Vector3::repeat(9.0), Gate::thresholds([1.0; M]).unwrap());
        let (motion, reading) = (|| Motion::linear(f, q), || Measurement::linear(h, z, r));
        let step = later.advance_recorded(&motion()).unwrap();
        later.update(&reading()).unwrap();
        let fresh = Gaussian::from_covariance(z, *r).unwrap();
        let shared = Covariance::from_factor(Vector3::repeat(0.5)).unwrap();
        let (triangle, cube, predict, update) =
            (Self::TRIANGLE, Self::CUBE, Self::PREDICT, Self::UPDATE);
        let curved = |x: &SVector<Dual<1, f32>, N>| x.component_mul(x);
        rows! { self, x:
            "predict", predict, x.predict(f, q).unwrap();
            "advance (sigma points)", predict + 2 * cube, x.advance(&Motion::sigma_points(&|x| f * x, q)).unwrap();
            "jacobian", 3 * N * N, jacobian(point, |x| x.component_mul(x));
            "advance (automatic)", cube / 3 + 6 * triangle, x.advance(&Motion::incremental_automatic(curved, q)).unwrap();
            "advance_recorded", 2 * predict, x.advance_recorded(&motion()).unwrap();
            "smooth (one step)", 4 * N * triangle, opaque(&later).smooth([&step]).last().unwrap().unwrap();
            "update", update, x.update(&reading()).unwrap();
            "update (outlier)", update, x.update(&reading().robust(&limit)).unwrap();
            "update (sigma points)", update + 2 * M * N * N, x.update(&Measurement::sigma_points(&|x| h * x, z, r)).unwrap();
            "update (exact)", update, x.update(&Measurement::linear(h, z, &Covariance::zero())).unwrap();
            "update (by the joint)", update, x.update(&Measurement::linear(h, z, &shared)).unwrap();
            "innovation", M * triangle + M * M * N, x.innovation(&reading()).unwrap();
            "gain", 2 * M * triangle + M * M * N, x.gain(&reading()).unwrap();
            "reset", 2 * N * triangle, x.reset(f).unwrap();
            "reinitialise (3)", N * N, x.reinitialise([0, 1, 2], &fresh).unwrap();
            "cap_variance", 3 * N + 28, x.cap_variance(1, point[0]).unwrap();
            "truncate", 4 * triangle + 60, x.truncate(1, point[0], f32::INFINITY).unwrap();
        }
    }

    #[inline(never)]
    fn tuning(&self) {
        let (Self { f, q, h, r, point, .. }, mut later) = (self, self.x);
        let step = later.advance_recorded(&Motion::linear(f, q)).unwrap();
        let (mixture, z) = (Mixture::new([self.x, later], [1.0; 2]).unwrap(), Vector3::repeat(0.3));
        let gain = self.x.gain(&Measurement::linear(h, z, r)).unwrap();
        let fixed = RefCell::new(ConstantGain::new(*point, f, h, &gain).unwrap());
        let (triangle, cube, predict) = (Self::TRIANGLE, Self::CUBE, Self::PREDICT);
        let (collapse, mixing) = (cube / 3 + 4 * triangle, matrix![0.9, 0.1; 0.2, 0.8]);
        rows! { self, x:
            "random_walk", N * N, random_walk::<N, f32>(point[0], point[1]).unwrap();
            "discretise", 20 * cube, discretise(f, q, point[0]).unwrap();
            "steady_state", 60 * cube, steady_state(f, q, h, r).unwrap();
            "ConstantGain (one step)", N * N + 2 * M * N, { let mut x = fixed.borrow_mut(); x.predict().and(x.update(&z)).unwrap() };
            "Mixture::collapse", collapse, opaque(&mixture).collapse().unwrap();
            "Mixture::ln_pdf", 2 * (triangle + N + 40), opaque(&mixture).ln_pdf(point);
            "Mixture::advance", 2 * (collapse + predict), { *opaque(&mixture) }.advance(&mixing, |_, x| x.predict(f, q)).unwrap();
            "NoiseFit::push_step", 3 * predict, NoiseFit::new().push_step(x, &step, f).unwrap();
            "NoiseFit::push_reading", M * triangle + M * M * N, NoiseFit::new().push_reading(x, h, [Some(0.3); M], r).unwrap();
        }
    }
}
