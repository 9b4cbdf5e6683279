//! The error type.

use core::fmt;

/// Why an operation was refused. Whatever it was called on is unchanged.
///
/// `component` counts from 0: the entry of a vector, or the row of a matrix. In
/// [`Mvn::new`](crate::Mvn::new) it counts through x₁ and then x₂.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// An input is NaN or infinite.
    NotFinite {
        /// Where the value is.
        component: usize,
    },
    /// A covariance matrix differs from its transpose by more than rounding.
    NotSymmetric {
        /// The first row that differs from its column.
        component: usize,
    },
    /// A variance or standard deviation is negative, or a matrix gives some direction a negative
    /// variance.
    Indefinite {
        /// A component that takes part in that direction.
        component: usize,
    },
    /// The evidence is impossible: it contradicts something that is known exactly.
    OutsideSupport {
        /// The component that disagrees with the model, given the components after it.
        component: usize,
    },
    /// The result is too large for the scalar type.
    Overflow,
    /// A cast would turn a positive variance into zero, and so change the rank.
    Underflow {
        /// The component whose variance, given those after it, is too small.
        component: usize,
    },
    /// A covariance was scaled by a negative number, NaN or infinity.
    InvalidScale,
    /// A probability is not strictly between 0 and 1.
    InvalidProbability,
    /// A density level is not positive, or is above the peak of the density.
    InvalidLevel,
    /// A Mahalanobis radius is negative, NaN or infinite.
    InvalidRadius,
    /// A fit has no samples, or only one for the divisor n − 1.
    TooFewSamples,
    /// A covariance is singular, and so has no precision matrix.
    SingularCovariance,
    /// The block H of [E F; G H] is singular.
    SingularBlock,
    /// The Schur complement E − FH⁻¹G is singular, and with it the whole matrix.
    SingularComplement,
    /// A gate's threshold is negative or NaN.
    InvalidThreshold,
    /// A time step is negative, NaN or infinite.
    InvalidTimeStep,
    /// A bound is NaN, or no number lies between the two.
    InvalidBounds,
    /// The weights of a mixture are negative, not finite or all zero, or a row of its transition matrix does not
    /// add up to 1.
    InvalidWeights,
    /// A filter with this model does not converge.
    NoSteadyState,
    /// An event is older than all that a [`History`](crate::History) can replay, or than the state of a
    /// [`Horizon`](crate::Horizon).
    TooLate,
    /// A tick is further ahead of the newest than the longest gap.
    TimeJump,
    /// A [`Horizon`](crate::Horizon) has no room for another event.
    QueueFull,
    /// A [`History`](crate::History) or a [`Horizon`](crate::Horizon) has not been given a state to start from.
    NotStarted,
    /// A smoother's steps do not lead to the state: it was changed between them, or after the last,
    /// by something other than an update or [`set_mean`](crate::Gaussian::set_mean).
    UnrecordedChange,
    /// The crate was built without its default feature `singular`, and the step has an exact reading, or
    /// has to decide a rank or keep a constraint. In such a build, any operation that makes a covariance can
    /// fail so, beside the errors that it lists.
    NeedsSingular,
    /// A closure that must pick components of a state, such as `|x| x.attitude.xy()`, computes something from them.
    /// [`ErrorState::marginal`](crate::ErrorState::marginal) and [`truncate`](crate::ErrorState::truncate) also take
    /// linear combinations, and nothing else.
    NotAComponent,
    /// A model treats the state of an [`ErrorState`](crate::ErrorState) as a vector, but reaches a rotation, a pose or,
    /// with a linear reading that has no [`difference`](crate::Measurement::difference), an angle. Use an automatic model, or
    /// give the Jacobian by the error to [`Motion::incremental`](crate::Motion::incremental) or
    /// [`Measurement::extended`](crate::Measurement::extended).
    NotAVector {
        /// A component of that field.
        component: usize,
    },
    /// [`Motion::through`](crate::Motion::through) was called twice on one motion. Give it the product of the matrices.
    SecondNoiseMatrix,
    /// An index is not below the dimension.
    IndexOutOfRange {
        /// The index as it was given.
        index: usize,
    },
    /// An index was given twice.
    RepeatedIndex {
        /// The index as it was given.
        index: usize,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotFinite { component } => write!(f, "component {component} is not finite"),
            Self::NotSymmetric { component } => {
                write!(f, "the covariance is not symmetric in row {component}")
            }
            Self::Indefinite { component } => {
                write!(f, "the covariance is indefinite at component {component}")
            }
            Self::OutsideSupport { component } => write!(
                f,
                "evidence outside support: component {component} contradicts what is known exactly"
            ),
            Self::Overflow => f.write_str("the result overflows"),
            Self::Underflow { component } => {
                write!(f, "the variance of component {component} underflows")
            }
            Self::InvalidScale => f.write_str("the scale is negative or not finite"),
            Self::InvalidProbability => f.write_str("the probability is not between 0 and 1"),
            Self::InvalidLevel => f.write_str("the level is not between 0 and the density's peak"),
            Self::InvalidRadius => f.write_str("the radius is negative or not finite"),
            Self::TooFewSamples => f.write_str("there are too few samples"),
            Self::SingularCovariance => f.write_str("the covariance is singular"),
            Self::SingularBlock => f.write_str("the lower right block H is singular"),
            Self::SingularComplement => f.write_str("the Schur complement is singular"),
            Self::InvalidThreshold => f.write_str("the threshold is negative or NaN"),
            Self::InvalidTimeStep => f.write_str("the time step is negative or not finite"),
            Self::InvalidBounds => f.write_str("no number lies between the bounds"),
            Self::InvalidWeights => f.write_str("the weights are not probabilities"),
            Self::NoSteadyState => f.write_str("the filter does not converge"),
            Self::TooLate => f.write_str("the event is older than the history"),
            Self::TimeJump => f.write_str("the tick is further ahead than the longest gap"),
            Self::QueueFull => f.write_str("the queue of events is full"),
            Self::NotStarted => f.write_str("the history has not been started"),
            Self::UnrecordedChange => {
                f.write_str("a change of the state was not recorded among the smoother's steps")
            }
            Self::NeedsSingular => f.write_str("the step needs condgauss's feature `singular`"),
            Self::NotAComponent => f.write_str(
                "the closure must pick components, or for `marginal` and `truncate` combine them linearly",
            ),
            Self::NotAVector { component } => write!(f, "the model needs a vector, but component {component} is no plain number"),
            Self::SecondNoiseMatrix => f.write_str("the motion has been given a matrix G twice"),
            Self::IndexOutOfRange { index } => write!(f, "index {index} is out of range"),
            Self::RepeatedIndex { index } => write!(f, "index {index} is repeated"),
        }
    }
}

impl core::error::Error for Error {}
