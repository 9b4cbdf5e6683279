//! The macro that makes a manifold of a user's struct.

use super::Manifold;
use crate::number::Dual;

/// A manifold whose numbers have the struct's own type, for which `Dual<0>` stands in.
#[diagnostic::on_unimplemented(
    message = "this field is not a `Manifold` of the struct's own number type",
    label = "it cannot be a part of a state",
    note = "a field may be `T`, a column vector, `Angle<T>`, a rotation, a pose, or an array or `manifold!` struct of these"
)]
pub trait Field {}

#[diagnostic::do_not_recommend]
impl<S: Manifold<Scalar = Dual<0>>> Field for S {}

/// Builds only for a `Field`.
pub const fn is_field<S: Field>() -> bool {
    true
}

/// `S` itself, once the `CHECK` has been evaluated.
pub type Checked<S, const CHECK: bool> = <S as After<CHECK>>::Same;

/// The means by which [`Checked`] depends on its check.
pub trait After<const CHECK: bool> {
    /// `Self`.
    type Same;
}

impl<S, const CHECK: bool> After<CHECK> for S {
    type Same = S;
}

/// Declares a struct of [`Manifold`](crate::Manifold)s as one, and a second struct for its steps.
///
/// The second has the same fields, with a number for each [`Angle`](crate::Angle) and a rotation vector for
/// each quaternion. It holds changes, errors and standard deviations, and converts to and from a vector.
/// Both are `Copy`, `Debug` and `PartialEq`, and their `Default` is the origin. A field may be any
/// manifold, such as an array or another such struct.
///
/// ```
/// use condgauss::nalgebra::{self, SVector, UnitQuaternion, Vector3, vector};
/// use condgauss::{Manifold, manifold};
///
/// manifold! {
///     /// A body and its height.
///     pub struct Pose<T>, Step {
///         pub height: T,
///         pub attitude: UnitQuaternion<T>,
///     }
/// }
///
/// let step = Step { height: 2.0, attitude: vector![0.0, 0.0, 0.1] };
/// let pose = Pose::<f32>::default().plus(&step);
/// assert_eq!(Pose::<f32>::DIMENSION, 4);
/// approx::assert_relative_eq!(SVector::from(pose.minus(&Pose::default())), vector![2.0, 0.0, 0.0, 0.1]);
/// ```
#[macro_export]
macro_rules! manifold {
    (
        $(#[$meta:meta])*
        $vis:vis struct $State:ident<$T:ident>, $Step:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $Field:ty),+ $(,)?
        }
    ) => {
        // Each field keeps its own type. But if that is no manifold, the constant has an error, and the compiler then says
        // nothing of any code that uses the field. So the user gets one message in place of dozens.
        $crate::manifold! {
            @checked [$(#[$meta])*] $vis $State<$T> $Step
            $([$(#[$field_meta])*] $field_vis $field: $crate::__private::Checked<$Field, {
                #[allow(dead_code)]
                type $T = $crate::Dual<0>;
                $crate::__private::is_field::<$Field>()
            }>,)+
        }
    };
    (
        @checked $meta:tt $vis:vis $State:ident<$T:ident> $Step:ident
        $($field_meta:tt $field_vis:vis $field:ident: $Field:ty,)+
    ) => {
        $crate::manifold! { @struct $meta $vis $State<$T> $Step $($field_meta $field_vis $field: $Field,)+ }
        $crate::manifold! {
            @struct [#[doc = concat!("A step or an error of a [`", stringify!($State), "`].")]]
            $vis $Step<$T> $Step
            $([#[allow(missing_docs)]] $field_vis $field: <$Field as $crate::Manifold>::Tangent,)+
        }

        const _: () = {
            type Flat<T> = $crate::nalgebra::SVector<T, { <$Step<f32> as $crate::Manifold>::DIMENSION }>;

            #[diagnostic::do_not_recommend]
            impl<$T: $crate::Number> $crate::__private::HasComponents<{ <$Step<f32> as $crate::Manifold>::DIMENSION }>
                for $Step<$T>
            {
            }

            impl<$T: $crate::Number> From<$Step<$T>> for Flat<$T> {
                fn from(step: $Step<$T>) -> Self {
                    $crate::__private::flat(step)
                }
            }

            impl<$T: $crate::Number> From<Flat<$T>> for $Step<$T> {
                fn from(vector: Flat<$T>) -> Self {
                    $crate::__private::named(vector)
                }
            }
        };
    };
    (
        @struct [$($meta:tt)*] $vis:vis $Name:ident<$T:ident> $Step:ident
        $([$($field_meta:tt)*] $field_vis:vis $field:ident: $Field:ty,)+
    ) => {
        $($meta)*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $vis struct $Name<$T: $crate::Number> {
            $($($field_meta)* $field_vis $field: $Field,)+
        }

        impl<$T: $crate::Number> Default for $Name<$T> {
            #[inline(always)]
            fn default() -> Self {
                $crate::Manifold::origin()
            }
        }

        impl<$T: $crate::Number> $crate::Manifold for $Name<$T> {
            type Scalar = $T;
            type Tangent = $Step<$T>;
            type In<Other: $crate::Number> = $Name<Other>;
            const DIMENSION: usize = 0 $(+ <$Field as $crate::Manifold>::DIMENSION)+;
            const SHAPE: $crate::__private::Shape =
                $crate::__private::Shape::Vector $(.or(<$Field as $crate::Manifold>::SHAPE))+;

            fn plus(&self, step: &$Step<$T>) -> Self {
                Self { $($field: $crate::Manifold::plus(&self.$field, &step.$field),)+ }
            }

            fn minus(&self, other: &Self) -> $Step<$T> {
                $Step { $($field: $crate::Manifold::minus(&self.$field, &other.$field),)+ }
            }

            #[inline(always)]
            fn origin() -> Self {
                Self { $($field: $crate::Manifold::origin(),)+ }
            }

            fn map_numbers<Other: $crate::Number>(&self, mut f: impl FnMut($T) -> Other) -> $Name<Other> {
                $Name { $($field: $crate::Manifold::map_numbers(&self.$field, &mut f),)+ }
            }

            #[inline(always)]
            fn visit_parts<Visit>(&mut self, first: usize, visit: Visit) -> Visit
            where
                Visit: FnMut(usize, $crate::__private::Part<'_, $T>),
            {
                $(
                    let visit = $crate::Manifold::visit_parts(&mut self.$field, first, visit);
                    let first = first + <$Field as $crate::Manifold>::DIMENSION;
                )+
                _ = first;
                visit
            }
        }
    };
}
