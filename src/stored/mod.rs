//! The `serde` form, which docs/storage.md describes. What was once written must always be read, so
//! a change to it is a new variant of `Stored`.

mod body;

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::{Covariance, Gaussian, Mvn, Real};
use body::{Body, CovarianceBody, GaussianBody, MvnBody};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
enum Stored<B> {
    V1 { bits: u8, value: B, checksum: Option<u32> },
}

fn bits<T>() -> u8 {
    8 * size_of::<T>() as u8
}

fn checksum_of<T: Real>(body: &impl Body<T>) -> u32 {
    static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);
    let mut digest = CRC.digest();
    body.numbers().for_each(|x| digest.update(&x.widened().to_le_bytes()));
    digest.finalize()
}

fn write<T: Real, B: Body<T> + Serialize, S: Serializer>(
    value: B,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    // Text goes without, since a parser may round the last digit of a number.
    let checksum = (!serializer.is_human_readable()).then(|| checksum_of(&value));
    Stored::V1 { bits: bits::<T>(), value, checksum }.serialize(serializer)
}

fn read<'de, T: Real, B: Body<T> + Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<B::Value, D::Error> {
    let is_text = deserializer.is_human_readable();
    let Stored::<B>::V1 { bits: stored_bits, value, checksum } = Stored::deserialize(deserializer)?;
    if stored_bits != bits::<T>() {
        Err(D::Error::custom("it was stored in another scalar type"))
    } else if !checksum.map_or(is_text, |checksum| checksum == checksum_of(&value)) {
        Err(D::Error::custom("the checksum does not match"))
    } else {
        value.checked().map_err(D::Error::custom)
    }
}

macro_rules! stored_as {
    ($type:ident<$($size:ident),+>: $body:ident) => {
        impl<$(const $size: usize,)+ T: Real + Serialize> Serialize for $type<$($size,)+ T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                write($body::of(self), serializer)
            }
        }

        impl<'de, $(const $size: usize,)+ T: Real + Deserialize<'de>> Deserialize<'de>
            for $type<$($size,)+ T>
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                read::<T, $body<$($size,)+ T>, D>(deserializer)
            }
        }
    };
}

stored_as!(Covariance<N>: CovarianceBody);
stored_as!(Gaussian<N>: GaussianBody);
stored_as!(Mvn<D1, D2>: MvnBody);
