//! Dual numbers, automatic models, and the error-state filter.

use condgauss::nalgebra::{Quaternion, RealField, SVector, UnitQuaternion, Vector3};
use condgauss::{
    Angle, Covariance, Dual, Error, ErrorState, Gate, Manifold, Measurement, Motion, Number,
    RecordedStep, jacobian, manifold, rotation_exp, rotation_log, sin_cos, wrap_angle,
};

use super::filters::judge;
use super::{Rig, Scalar, World};

manifold! {
    pub struct Body<T>, Step { attitude: UnitQuaternion<T>, pan: Angle<T>, rate: T }
}
type X<T> = Body<Dual<2, T>>;

/// A filter, and its last recorded step.
pub type Tracked<T> = (ErrorState<Body<T>, 5, T>, Option<RecordedStep<Body<T>, 5, T>>);

fn function<U: RealField + Copy>(which: usize, x: U, y: U) -> U {
    match which {
        0 => x * y - x / y + x % y,
        1 => x.sqrt() + x.cbrt() + x.hypot(y) + x.recip(),
        2 => x.exp() + x.exp2() + x.exp_m1() + x.powf(y) + x.powi(3),
        3 => x.ln() + x.ln_1p() + x.log2() + x.log10() + x.log(y),
        4 => x.sin() + x.cos() + x.tan() + x.sinc() + x.asin() + x.acos() + x.atan() + x.atan2(y),
        5 => x.sinh() + x.cosh() + x.tanh() + x.sinhc() + x.asinh() + x.acosh() + x.atanh(),
        6 => x.floor() + x.ceil() + x.round() + x.trunc() + x.fract() + x.signum(),
        _ => x.abs() + x.max(y) + x.min(y) + x.clamp(-y, y) + x.modulus_squared().sqrt() * x,
    }
}

fn body<T: Scalar>(rig: &mut impl Rig<T>) -> Body<T> {
    let [x, y, z, w] = rig.matrix::<4, 1>().into();
    let attitude = UnitQuaternion::new_unchecked(Quaternion::new(w, x, y, z));
    Body { attitude, pan: Angle(rig.number()), rate: rig.number() }
}

/// Checks a filter, and returns all that shows of it.
fn examine<T: Scalar, R: Rig<T>>(
    rig: &mut R,
    filter: &ErrorState<Body<T>, 5, T>,
) -> (Body<T>, R::Bytes) {
    let Body { attitude: q, pan: Angle(pan), rate } = *filter.state();
    let length = q.w * q.w + q.i * q.i + q.j * q.j + q.k * q.k;
    rig.expect(
        "a quaternion has length 1",
        (length - T::one()).abs() < T::default_epsilon().sqrt(),
    );
    rig.expect("an angle is wrapped", pan.abs() <= T::pi() && rate.is_finite());
    rig.finite("the standard deviations are finite", &SVector::from(filter.std_devs()));
    (*filter.state(), rig.store(filter))
}

pub fn numbers<T: Scalar>(rig: &mut impl Rig<T>) {
    let (which, at) = (rig.below(8), rig.matrix::<2, 1>());
    let (value, slope) = jacobian(&at, |x| [function(which, x.x, x.y)].into());
    rig.see::<1, 1>(&value);
    rig.see(&slope);
    let constant = wrap_angle(Dual::<1, T>::from(at.x).chain(at.x, at.y));
    rig.expect("a constant has no slope", constant.partials() == &[T::zero()]);

    let (sin, cos) = sin_cos(Dual::<1, T>::from(at.x).value());
    let is_on_circle = (sin * sin + cos * cos - T::one()).abs() < T::default_epsilon().sqrt();
    rig.expect("a finite angle has a sine and a cosine", is_on_circle == at.x.is_finite());
    let turn = rig.matrix();
    rig.see(&jacobian(&turn, |v| rotation_log(&rotation_exp(v))).1);
    let (a, b, step) = (body(rig), body(rig), Step::from(rig.matrix()));
    rig.see(&SVector::from(a.plus(&step).minus(&b)));
}

impl<const N: usize, const M: usize, const W: usize, T: Scalar> World<N, M, W, T> {
    #[inline(never)]
    pub fn differentiate(&mut self, rig: &mut impl Rig<T>) {
        let (bend, input, z) = (rig.number(), rig.matrix::<M, 1>(), rig.matrix::<M, 1>());
        let total =
            |x: &[Dual<1, T>]| x.iter().fold(Dual::from(bend), |sum, &x| sum + x * x * bend);
        let driven = |x: &SVector<_, N>, u: &SVector<_, M>| {
            SVector::from(<[_; N]>::from(*x).map(|x: Dual<1, T>| x * total(u.as_slice())))
        };
        let f = |x: &SVector<_, N>| SVector::from([total(x.as_slice()); N]);
        let h = |x: &SVector<_, N>| SVector::from([total(x.as_slice()); M]);
        let (q, r) = (&self.q, &self.r);
        rig.all_or_nothing(&mut self.state, |rig, state| match rig.below(7) {
            6 => state.set_from(driven, input, r).is_ok(),
            0 => state.advance(&Motion::automatic(f, q)).is_ok(),
            1 => state.advance(&Motion::incremental_automatic(f, q)).is_ok(),
            2 => state.advance(&Motion::driven(driven, input, r, q)).is_ok(),
            3 => state.advance(&Motion::incremental_driven(driven, input, r, q)).is_ok(),
            _ => {
                let reading = Measurement::automatic(h, z, r).iterated(rig.below(5));
                state.update(&reading).is_ok_and(|report| judge(rig, &report))
            }
        });
    }

    #[inline(never)]
    pub fn track(&mut self, rig: &mut impl Rig<T>) {
        let sd = |x: T| if x.is_sign_negative() { -x } else { x };
        let Ok(q) = Covariance::from_std_devs(<[T; 5]>::from(rig.matrix::<5, 1>()).map(sd).into())
        else {
            return;
        };
        let Some((filter, last)) = &mut self.tracked else {
            self.tracked = ErrorState::new(body(rig), q).ok().map(|filter| (filter, None));
            return;
        };
        let before = examine(rig, filter);
        let acted = act(rig, filter, last, &q).unwrap_or(false);
        let after = examine(rig, filter);
        rig.tally(acted);
        rig.expect("a refusal changes nothing", acted || after == before);
        for smoothed in filter.smooth(last.iter()).flatten() {
            examine(rig, &smoothed);
        }
        let distance = filter.mahalanobis(&body(rig));
        rig.see::<1, 1>(&[distance].into());
        rig.valid(filter.marginal(|x| x.attitude));
    }
}

/// Whether it changed the filter.
fn act<T: Scalar>(
    rig: &mut impl Rig<T>,
    filter: &mut ErrorState<Body<T>, 5, T>,
    last: &mut Option<RecordedStep<Body<T>, 5, T>>,
    q: &Covariance<5, T>,
) -> Result<bool, Error> {
    let (other, gyro) =
        (body(rig), Vector3::from(<[T; 3]>::from(rig.matrix::<3, 1>()).map(Dual::from)));
    let change =
        |x: &X<T>| Step { attitude: x.attitude * gyro, pan: x.rate, rate: x.pan.0 * other.rate };
    match rig.below(9) {
        0 => filter.advance(&Motion::incremental_automatic(change, q))?,
        1 => filter.advance(&Motion::automatic(|x: &X<T>| x.plus(&change(x)), q))?,
        2 => *last = Some(filter.advance_recorded(&Motion::incremental_automatic(change, q))?),
        3 => return filter.cap_variance(|x| x.attitude.z, other.rate),
        5 => _ = filter.truncate(|x| x.attitude.x, other.rate, other.pan.0)?,
        4 => filter.reinitialise(
            other,
            |x| [x.pan].into(),
            &Covariance::from_variances([other.rate].into())?,
        )?,
        _ => {
            let (gate, held) = (
                Gate::thresholds([T::max_value().unwrap_or(T::one()); 5])?,
                filter.indices(|x| x.attitude.xy()),
            );
            let reading = Measurement::automatic(|x: &X<T>| *x, other, q).iterated(rig.below(4));
            let reading =
                if rig.below(4) == 3 { reading.gate(&gate).holding(&held) } else { reading };
            filter.innovation(&reading).iter().for_each(|report| _ = judge(rig, report));
            return filter.update(&reading).map(|report| judge(rig, &report));
        }
    }
    Ok(true)
}
