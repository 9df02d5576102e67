//! The part of ONNX's protocol buffer that our models use.
//!
//! Nothing here nests without bound, and nothing opens a file.

use prost::Message;

/// ONNX's numbers for the types of a tensor's elements.
pub const FLOAT: i32 = 1;
pub const INT64: i32 = 7;
pub const DOUBLE: i32 = 11;

#[derive(Message)]
pub struct Model {
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "14")]
    pub metadata: Vec<Entry>,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(message, repeated, tag = "5")]
    pub constants: Vec<Constant>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<Named>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<Named>,
}

#[derive(Message)]
pub struct Named {
    #[prost(string, tag = "1")]
    pub name: String,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub operator: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int64, tag = "3")]
    pub value: i64,
}

#[derive(Message)]
pub struct Constant {
    #[prost(int64, repeated, tag = "1")]
    pub shape: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub element: i32,
    #[prost(float, repeated, tag = "4")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "7")]
    pub integers: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    pub doubles: Vec<f64>,
    #[prost(message, repeated, tag = "13")]
    pub external: Vec<Entry>,
    #[prost(int32, tag = "14")]
    pub location: i32,
}

impl Constant {
    /// Whether it says that its numbers are in another file.
    pub fn is_external(&self) -> bool {
        self.location != 0 || !self.external.is_empty()
    }

    /// Its numbers, if they are of a type that we use and as many as its shape says.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        fn either<T: Copy, const N: usize>(
            listed: &[T],
            raw: &[u8],
            read: fn([u8; N]) -> T,
            widen: fn(T) -> f64,
        ) -> Vec<f64> {
            let raw = raw.as_chunks().0.iter().copied().map(read);
            listed.iter().copied().chain(raw).map(widen).collect()
        }
        let numbers = match self.element {
            FLOAT => either(&self.floats, &self.raw, f32::from_le_bytes, f64::from),
            DOUBLE => either(&self.doubles, &self.raw, f64::from_le_bytes, |number| number),
            INT64 => either(&self.integers, &self.raw, i64::from_le_bytes, |number| number as f64),
            _ => return None,
        };
        let count = self.shape.iter().try_fold(1_usize, |count, side| {
            count.checked_mul(usize::try_from(*side).ok().filter(|side| *side > 0)?)
        });
        (count == Some(numbers.len())).then_some(numbers)
    }
}
