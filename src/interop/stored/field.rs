//! Reading lists and records into their places.
//!
//! A derived `Deserialize` returns each list by value, and so copies it at every level of nesting. For a 15-state value that
//! takes three times the stack and the flash. What is written here reads the same data, in any format.

use core::fmt;

use heapless::Vec;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use crate::number::hints::rolled;
use crate::number::{Format, Real, Scalar};

pub const WRONG_SIZE: &str = "it was stored with another dimension";

/// A part of a stored value.
pub trait Field {
    /// Whether a format that names its fields may leave it out.
    const IS_OPTIONAL: bool = false;

    /// Zero, or empty.
    fn blank() -> Self;

    /// Shows `visit` each number, in the order in which they are stored.
    fn numbers(&self, visit: &mut dyn FnMut(f64));

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    /// Fills a blank field.
    fn read<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error>;
}

/// A field as `serde` takes it.
pub struct Written<'a, F>(pub &'a F);

impl<F: Field> Serialize for Written<'_, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

impl<T: Real> Field for T {
    fn blank() -> T {
        T::ZERO
    }

    /// An FPU that flushes subnormal numbers would convert them to zero, and the checksum would then miss damage to the
    /// last bits of a zero. So those of `f32` are converted by way of their bits.
    #[inline(never)]
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        const LEAST: f64 = f32::MIN_POSITIVE as f64 * f32::EPSILON as f64;
        let digits = self.absolute().bits();
        visit(if size_of::<T>() == size_of::<f64>() || digits >= T::MIN_POSITIVE.bits() {
            self.widened()
        } else {
            f64::from(digits as u32) * if self.is_sign_negative() { -LEAST } else { LEAST }
        });
    }

    fn read<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
        T::CondgaussFormat::read(deserializer).map(|x| *self = x)
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::CondgaussFormat::write(*self, serializer)
    }
}

macro_rules! whole_numbers {
    ($($type:ty),+) => {$(
        impl Field for $type {
            fn blank() -> Self {
                Self::default()
            }

            fn numbers(&self, visit: &mut dyn FnMut(f64)) {
                visit(u64::from(*self) as f64);
            }

            fn read<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
                Self::deserialize(deserializer).map(|x| *self = x)
            }

            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.serialize(serializer)
            }
        }
    )+};
}

whole_numbers!(bool, u8, u32, u64);

impl<E: Field> Field for Option<E> {
    const IS_OPTIONAL: bool = true;

    fn blank() -> Self {
        None
    }

    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        self.iter().for_each(|field| field.numbers(visit));
    }

    fn read<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_option(Place(self))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Written).serialize(serializer)
    }
}

impl<'de, E: Field> Visitor<'de> for Place<'_, Option<E>> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an optional value")
    }

    fn visit_none<Fault>(self) -> Result<(), Fault> {
        Ok(())
    }

    fn visit_unit<Fault>(self) -> Result<(), Fault> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0.insert(E::blank()).read(deserializer)
    }
}

impl<E: Field, const N: usize> Field for Vec<E, N> {
    fn blank() -> Self {
        Vec::new()
    }

    #[inline(never)]
    fn numbers(&self, visit: &mut dyn FnMut(f64)) {
        rolled(self).for_each(|entry| entry.numbers(visit));
    }

    #[inline(never)]
    fn read<'de, D: Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(Place(self))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.len()))?;
        rolled(self).try_for_each(|entry| list.serialize_element(&Written(entry)))?;
        list.end()
    }
}

impl<'de, E: Field, const N: usize> Visitor<'de> for Place<'_, Vec<E, N>> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_element_seed(Next(self.0))?.is_some() {}
        Ok(())
    }
}

/// The place after the last entry of a list.
struct Next<'a, E, const N: usize>(&'a mut Vec<E, N>);

impl<'de, E: Field, const N: usize> DeserializeSeed<'de> for Next<'_, E, N> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let has_room = self.0.push(E::blank()).is_ok();
        self.0
            .last_mut()
            .filter(|_| has_room)
            .ok_or_else(|| D::Error::custom(WRONG_SIZE))?
            .read(deserializer)
    }
}

/// A value to be filled.
pub struct Place<'a, V>(pub &'a mut V);

impl<'de, F: Field> DeserializeSeed<'de> for Place<'_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0.read(deserializer)
    }
}

/// A struct, as [`record`] declares it.
pub trait Record {
    /// The names of the fields, and whether each may be left out.
    fn fields(&self) -> (&'static [&'static str], &'static [bool]);

    fn read_field<'de, D: Deserializer<'de>>(
        &mut self,
        index: usize,
        deserializer: D,
    ) -> Result<(), D::Error>;
}

/// Reads a record from a list of its fields, or from a map by their names.
pub struct Fields<'a, R>(pub &'a mut R);

impl<'de, R: Record> Visitor<'de> for Fields<'_, R> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a part of a stored distribution")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> Result<(), A::Error> {
        for (index, name) in self.0.fields().0.iter().enumerate() {
            values
                .next_element_seed(FieldAt(self.0, index))?
                .ok_or_else(|| A::Error::missing_field(name))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut values: A) -> Result<(), A::Error> {
        let ((names, are_optional), mut seen) = (self.0.fields(), 0_u32);
        while let Some((index, name)) = values.next_key_seed(Name(names))? {
            if seen & 1 << (index % 32) != 0 {
                return Err(A::Error::duplicate_field(name));
            }
            seen |= 1 << (index % 32);
            values.next_value_seed(FieldAt(self.0, index))?;
        }
        let mut fields = names.iter().zip(are_optional).enumerate();
        let missing =
            fields.find(|&(index, (_, is_optional))| !is_optional && seen & 1 << (index % 32) == 0);
        missing.map_or(Ok(()), |(_, (name, _))| Err(A::Error::missing_field(name)))
    }
}

struct FieldAt<'a, R>(&'a mut R, usize);

impl<'de, R: Record> DeserializeSeed<'de> for FieldAt<'_, R> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0.read_field(self.1, deserializer)
    }
}

/// Finds a name or a number among these names of fields or of variants.
pub struct Name(pub &'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Name {
    type Value = (usize, &'static str);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Name {
    fn find<Fault: Error>(
        self,
        is_it: impl Fn(usize, &str) -> bool,
    ) -> Result<(usize, &'static str), Fault> {
        let found = self.0.iter().copied().enumerate().find(|&(index, name)| is_it(index, name));
        found.ok_or_else(|| Fault::custom("it has an unknown field, or is in an unknown format"))
    }
}

impl Visitor<'_> for Name {
    type Value = (usize, &'static str);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field or of a format")
    }

    fn visit_u64<Fault: Error>(self, number: u64) -> Result<Self::Value, Fault> {
        self.find(|index, _| index as u64 == number)
    }

    fn visit_str<Fault: Error>(self, text: &str) -> Result<Self::Value, Fault> {
        self.visit_bytes(text.as_bytes())
    }

    fn visit_bytes<Fault: Error>(self, text: &[u8]) -> Result<Self::Value, Fault> {
        self.find(|_, name| name.as_bytes() == text)
    }
}

/// Declares a struct of [`Field`]s as one. The literal is its name in the formats that store names.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $Name:ident as $label:literal [$($parameters:tt)+] [$($arguments:tt)+] {
            $($(#[$field_meta:meta])* $field:ident: $Field:ty,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(serde::Serialize)]
        #[serde(rename = $label, bound = "")]
        pub struct $Name<$($parameters)+> {
            $($(#[$field_meta])* #[serde(serialize_with = "Field::write")] $field: $Field,)+
        }

        impl<$($parameters)+> $crate::interop::stored::field::Record for $Name<$($arguments)+> {
            fn fields(&self) -> (&'static [&'static str], &'static [bool]) {
                (&[$(stringify!($field)),+], const { &[$(<$Field>::IS_OPTIONAL),+] })
            }

            fn read_field<'de, D: serde::Deserializer<'de>>(&mut self, index: usize, deserializer: D) -> Result<(), D::Error> {
                let mut indices = 0..;
                $(if indices.next() == Some(index) {
                    return self.$field.read(deserializer);
                })+
                Ok(())
            }
        }

        impl<$($parameters)+> Field for $Name<$($arguments)+> {
            #[inline(always)]
            fn blank() -> Self {
                Self { $($field: Field::blank(),)+ }
            }

            fn numbers(&self, visit: &mut dyn FnMut(f64)) {
                $(self.$field.numbers(visit);)+
            }

            fn read<'de, D: serde::Deserializer<'de>>(&mut self, deserializer: D) -> Result<(), D::Error> {
                let fields = $crate::interop::stored::field::Fields(self);
                deserializer.deserialize_struct($label, &[$(stringify!($field)),+], fields)
            }

            fn write<Out: serde::Serializer>(&self, serializer: Out) -> Result<Out::Ok, Out::Error> {
                serde::Serialize::serialize(self, serializer)
            }
        }
    };
}
pub(super) use record;
