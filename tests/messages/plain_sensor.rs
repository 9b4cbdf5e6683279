// its closure must take that type in `Dual` numbers
use condgauss::nalgebra::*;
use condgauss::*;

manifold! {
    struct State<T>, Step { place: Vector2<T>, heading: Angle<T> }
}

fn main() -> Result<(), Error> {
    let q = Covariance::<3>::zero();
    let mut filter = ErrorState::new(State::default(), q)?;
    filter.update(&Measurement::automatic(|x: &State<f64>| *x, State::default(), &q)).map(drop)
}
