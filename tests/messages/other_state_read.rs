// this measurement does not fit a state of type `State<f64>`
use condgauss::nalgebra::*;
use condgauss::*;

manifold! {
    struct State<T>, Step { place: Vector2<T>, heading: Angle<T> }
}

fn main() -> Result<(), Error> {
    let q = Covariance::<3>::zero();
    let mut filter = ErrorState::new(State::default(), q)?;
    filter.update(&Measurement::automatic(|x: &Vector3<Dual<1>>| *x, Vector3::x(), &q)).map(drop)
}
