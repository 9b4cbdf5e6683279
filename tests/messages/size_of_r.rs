// the noise has 3 components, but the closure's result has another number
use condgauss::nalgebra::*;
use condgauss::*;

manifold! {
    struct State<T>, Step { place: Vector2<T>, heading: Angle<T> }
}

fn main() -> Result<(), Error> {
    let q = Covariance::<3>::zero();
    let mut filter = ErrorState::new(State::default(), q)?;
    filter.update(&Measurement::automatic(|x: &State<Dual<1>>| x.place, Vector2::x(), &q)).map(drop)
}
