// this field is not a `Manifold` of the struct's own number type
use condgauss::nalgebra::*;
use condgauss::*;

manifold! {
    struct State<T>, Step { place: Vector2<T>, axes: Matrix3<T> }
}

fn main() {
    let _ = ErrorState::<_, 11>::new(State::default(), Covariance::zero());
}
