//! The navigator without a crate.

#![no_std]
#![no_main]

use whole::by_hand::{State, add};
use whole::navigator::*;
use whole::{Matrix, measure, opaque, repeat};

fn fuse<const M: usize>(name: &str, x: &mut State<N>, h: Matrix<M, N>) {
    let rows = h.transpose().data.0;
    measure(name, &mut || x.ungated(opaque(&rows), opaque(0.1), 0.49));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut x, f, g, j) = (State { x: [0.0; N], p: Matrix::identity().data.0 }, f(), g(), reset());
    repeat(|| {
        measure("inertial step", &mut || {
            x.transform(opaque(&f));
            for (g, noise) in opaque(&g).data.0.iter().zip(opaque([0.01; K])) {
                (0..N)
                    .filter(|&i| g[i] != 0.0)
                    .for_each(|i| add(&mut x.p[i], g[i] * noise * 0.01, g));
            }
        });
        let rows = fix().transpose().data.0;
        measure("gated fix", &mut || x.gated(opaque(&rows), opaque(0.1), 0.49));
        fuse("compass holding tilt", &mut x, compass());
        fuse("wheels", &mut x, wheels());
        fuse("barometer", &mut x, Matrix::<1, N>::from_fn(|_, k| f32::from(k == 2)));
        measure("reset", &mut || {
            x.transform(opaque(&j));
            x.x = [0.0; N];
        });
    })
}
