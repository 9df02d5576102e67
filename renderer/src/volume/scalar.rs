//! A voxel's type in a file, and on a GPU.

use std::{fmt, str::FromStr};

use anyhow::{Error, Result, bail};

/// The type of a stored voxel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are Rust's number types")]
pub enum Scalar {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

/// Each type with its names: ours first, then NRRD's.
const NAMES: [(Scalar, &str); 10] = [
    (Scalar::U8, "uint8,uint8_t,uchar,unsigned char"),
    (Scalar::I8, "int8,int8_t,signed char"),
    (Scalar::U16, "uint16,uint16_t,ushort,unsigned short,unsigned short int"),
    (Scalar::I16, "int16,int16_t,short,short int,signed short,signed short int"),
    (Scalar::U32, "uint32,uint32_t,uint,unsigned int"),
    (Scalar::I32, "int32,int32_t,int,signed int"),
    (Scalar::U64, "uint64,uint64_t,ulonglong,unsigned long long,unsigned long long int"),
    (
        Scalar::I64,
        "int64,int64_t,longlong,long long,long long int,signed long long,signed long long int",
    ),
    (Scalar::F32, "float32,float"),
    (Scalar::F64, "float64,double"),
];

/// The type of a voxel in a texture. It is no wider than the data, to spare the GPU's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Texel {
    /// A byte, which the sampler takes to 0..1.
    U8,
    /// Two bytes, likewise.
    U16,
    /// A float.
    F32,
}

impl Scalar {
    /// The size of one.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// What it becomes on a GPU.
    pub fn texel(self) -> Texel {
        match self.bytes() {
            1 => Texel::U8,
            2 => Texel::U16,
            _ => Texel::F32,
        }
    }

    /// The stored value that a texel of zero stands for.
    pub fn zero(self) -> f64 {
        match self {
            Self::I8 => i8::MIN.into(),
            Self::I16 => i16::MIN.into(),
            _ => 0.0,
        }
    }

    /// Converts stored voxels to as many texels.
    pub(super) fn to_texels(self, big_endian: bool, stored: &[u8], texels: &mut [u8]) {
        macro_rules! convert {
            ($type:ty, $texel:expr) => {
                for (voxel, out) in stored.as_chunks().0.iter().zip(texels.as_chunks_mut().0) {
                    let value = match big_endian {
                        true => <$type>::from_be_bytes(*voxel),
                        false => <$type>::from_le_bytes(*voxel),
                    };
                    *out = $texel(value).to_ne_bytes();
                }
            };
        }
        match self {
            Self::U8 => texels.copy_from_slice(stored),
            Self::I8 => convert!(u8, |bits: u8| bits ^ 0x80),
            Self::U16 => convert!(u16, std::convert::identity::<u16>),
            Self::I16 => convert!(u16, |bits: u16| bits ^ 0x8000),
            Self::U32 => convert!(u32, |value: u32| value as f32),
            Self::I32 => convert!(i32, |value: i32| value as f32),
            Self::U64 => convert!(u64, |value: u64| value as f32),
            Self::I64 => convert!(i64, |value: i64| value as f32),
            Self::F32 => convert!(f32, std::convert::identity::<f32>),
            Self::F64 => convert!(f64, |value: f64| value as f32),
        }
    }

    /// Appends the little-endian bytes of the number in `text`, if it is one of this type.
    pub(super) fn push_parsed(self, text: &str, bytes: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::U8 => bytes.extend(text.parse::<u8>().ok()?.to_le_bytes()),
            Self::I8 => bytes.extend(text.parse::<i8>().ok()?.to_le_bytes()),
            Self::U16 => bytes.extend(text.parse::<u16>().ok()?.to_le_bytes()),
            Self::I16 => bytes.extend(text.parse::<i16>().ok()?.to_le_bytes()),
            Self::U32 => bytes.extend(text.parse::<u32>().ok()?.to_le_bytes()),
            Self::I32 => bytes.extend(text.parse::<i32>().ok()?.to_le_bytes()),
            Self::U64 => bytes.extend(text.parse::<u64>().ok()?.to_le_bytes()),
            Self::I64 => bytes.extend(text.parse::<i64>().ok()?.to_le_bytes()),
            Self::F32 => bytes.extend(text.parse::<f32>().ok()?.to_le_bytes()),
            Self::F64 => bytes.extend(text.parse::<f64>().ok()?.to_le_bytes()),
        }
        Some(())
    }
}

impl FromStr for Scalar {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |names: &str| names.split(',').any(|name| name.eq_ignore_ascii_case(text));
        match NAMES.iter().find(|(_, names)| named(names)) {
            Some((scalar, _)) => Ok(*scalar),
            None => bail!(
                "{text:?} is not a voxel type; use uint8 to uint64, int8 to int64, float32 or float64"
            ),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1.split(',').next().unwrap_or_default())
    }
}

impl Texel {
    /// The size of one.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::F32 => 4,
        }
    }

    /// The value that the sampler reads as 1.
    pub fn full_scale(self) -> f64 {
        match self {
            Self::U8 => u8::MAX.into(),
            Self::U16 => u16::MAX.into(),
            Self::F32 => 1.0,
        }
    }

    /// The values of some texels.
    pub fn values(self, texels: &[u8]) -> Vec<f32> {
        match self {
            Self::U8 => texels.iter().copied().map(f32::from).collect(),
            Self::U16 => {
                texels.as_chunks().0.iter().map(|t| u16::from_ne_bytes(*t).into()).collect()
            }
            Self::F32 => texels.as_chunks().0.iter().map(|t| f32::from_ne_bytes(*t)).collect(),
        }
    }

    /// Writes the nearest texel to each value.
    pub fn store(self, values: impl Iterator<Item = f32>, texels: &mut [u8]) {
        for (value, out) in values.zip(texels.chunks_exact_mut(self.bytes())) {
            match self {
                Self::U8 => out[0] = (value + 0.5) as u8,
                Self::U16 => out.copy_from_slice(&((value + 0.5) as u16).to_ne_bytes()),
                Self::F32 => out.copy_from_slice(&value.to_ne_bytes()),
            }
        }
    }
}
