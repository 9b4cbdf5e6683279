// this motion does not fit a state of type `State<f64>`
use condgauss::nalgebra::*;
use condgauss::*;

manifold! {
    struct State<T>, Step { place: Vector2<T>, heading: Angle<T> }
}

fn main() -> Result<(), Error> {
    let q = Covariance::<3>::zero();
    let mut filter = ErrorState::new(State::default(), q)?;
    filter.advance(&Motion::automatic(|x: &Vector3<Dual<1>>| *x, &q))
}
