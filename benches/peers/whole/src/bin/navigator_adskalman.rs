//! The navigator on adskalman.

#![no_std]
#![no_main]

use adskalman::TransitionModelLinearNoControl;
use condgauss::nalgebra::{Const, DimMin};
use whole::adskalman::{Model, State};
use whole::navigator::*;
use whole::{Matrix, measure, opaque, repeat};

fn fuse<const M: usize>(name: &str, x: &mut State<N>, h: Matrix<M, N>)
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    let model = Model::new(h, Matrix::identity() * 0.49);
    measure(name, &mut || opaque(&model).fuse(x, opaque(Matrix::repeat(0.1))));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut x, f, g, j) = (State::new(Matrix::zeros(), Matrix::identity()), f(), g(), reset());
    repeat(|| {
        measure("inertial step", &mut || {
            let (f, g, noise) = opaque((&f, &g, [0.01; K]));
            let weighted = Matrix::<N, K>::from_fn(|i, k| g[(i, k)] * (noise[k] * 0.01));
            x = Model::new(*f, weighted * g.transpose()).predict(&x);
        });
        fuse("gated fix", &mut x, fix());
        fuse("compass holding tilt", &mut x, compass());
        fuse("wheels", &mut x, wheels());
        fuse("barometer", &mut x, Matrix::<1, N>::from_fn(|_, k| f32::from(k == 2)));
        measure("reset", &mut || {
            x = State::new(Matrix::zeros(), opaque(&j) * x.covariance() * j.transpose())
        });
    })
}
