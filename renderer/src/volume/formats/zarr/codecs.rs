//! How a Zarr array's chunks are encoded, by its list of codecs.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::metadata::{name_of, parse};
use crate::volume::container::{Codec, Element, chunk_bytes, strides_of};

/// The bytes of a chunk's offset and length in the index of its shard.
pub(super) const INDEX_ENTRY_BYTES: usize = 16;
const MOST_CODECS: usize = 8;

/// How one chunk is stored.
#[derive(Debug)]
pub(super) struct Encoding {
    pub chunk: Vec<u64>,
    pub element: Element,
    /// The elements from one to the next along each axis of a decoded chunk.
    pub strides: Vec<u64>,
    /// The bytes of a decoded chunk.
    pub bytes: usize,
    /// In the order in which they were applied.
    codecs: Vec<Codec>,
    /// If a file holds several chunks, how it lists them.
    pub shard: Option<Box<ShardIndex>>,
}

/// The table of a shard's chunks.
#[derive(Debug)]
pub(super) struct ShardIndex {
    /// How many chunks a shard has along each axis.
    pub chunks: Vec<u64>,
    pub is_at_start: bool,
    pub encoding: Encoding,
}

impl ShardIndex {
    pub fn stored_bytes(&self) -> usize {
        self.encoding.bytes + 4 * self.encoding.codecs.len()
    }
}

/// The codec that turns bytes into bytes, or none where decoding changes nothing.
fn byte_codec(codec: &Value, element: Element) -> Result<Option<Codec>> {
    let name = name_of(codec);
    let settings = codec.get("configuration").unwrap_or(codec);
    let keeps_type = settings["astype"].is_null() || settings["astype"] == settings["dtype"];
    let refuse = |key: &str| {
        let value = settings[key].to_string();
        bail!("its codec {name:.40?} is not read with {key} {value:.40}; save it without {key}")
    };
    Ok(Some(match name.trim_start_matches("numcodecs.") {
        "blosc" => Codec::Blosc,
        "bz2" => Codec::Bzip2,
        "crc32c" if settings["location"] == "start" => return refuse("location"),
        "crc32c" => Codec::Crc32c,
        "delta" | "quantize" if !keeps_type => return refuse("astype"),
        "delta" => Codec::Delta(settings["dtype"].as_str().map_or(Ok(element), Element::of_numpy)?),
        "gzip" => Codec::Gzip,
        "lz4" => Codec::Lz4,
        "lzma" if settings["format"].as_u64().is_some_and(|n| n != 1) => return refuse("format"),
        "lzma" => Codec::Xz,
        "shuffle" => Codec::Shuffle(settings["elementsize"].as_u64().unwrap_or(4) as usize),
        "zlib" => Codec::Zlib,
        "zstd" => Codec::Zstd,
        // These round the values when they are written.
        "bitround" | "quantize" => return Ok(None),
        _ => bail!("its codec {name:.40?} is not read; save it with zstd, blosc or gzip"),
    }))
}

impl Encoding {
    /// `order` has the axes as they are stored, slowest first.
    fn new(chunk: Vec<u64>, element: Element, order: &[usize], codecs: Vec<Codec>) -> Result<Self> {
        ensure!(
            codecs.len() <= MOST_CODECS,
            "it has over {MOST_CODECS} codecs; save it with fewer"
        );
        let bytes = chunk_bytes(&chunk, element)?;
        let stored: Vec<u64> = order.iter().map(|axis| chunk[*axis]).collect();
        let mut strides = vec![0; chunk.len()];
        for (axis, stride) in order.iter().zip(strides_of(&stored)) {
            strides[*axis] = stride;
        }
        Ok(Self { chunk, element, strides, bytes, codecs, shard: None })
    }

    pub fn of_version_2(
        chunk: Vec<u64>,
        element: Element,
        order: Vec<usize>,
        codecs: &[Value],
    ) -> Result<Self> {
        let codecs = codecs.iter().filter_map(|codec| byte_codec(codec, element).transpose());
        Self::new(chunk, element, &order, codecs.collect::<Result<_>>()?)
    }

    pub fn of_version_3(chunk: Vec<u64>, mut element: Element, list: &[Value]) -> Result<Self> {
        let mut order: Vec<usize> = (0..chunk.len()).collect();
        let mut codecs = Vec::new();
        for codec in list {
            let settings = &codec["configuration"];
            match name_of(codec) {
                "bytes" | "endian" => element.big_endian = settings["endian"] == "big",
                "transpose" => {
                    let turn: Vec<usize> = parse(&settings["order"], "transpose")?;
                    let is_permutation = turn.len() == order.len()
                        && (0..order.len()).all(|axis| turn.contains(&axis));
                    ensure!(is_permutation, "its transpose is not of its axes; save it again");
                    order = turn.into_iter().map(|axis| order[axis]).collect();
                }
                "sharding_indexed" => {
                    ensure!(
                        list.len() == 1,
                        "codecs around whole shards are not read; save it with them inside"
                    );
                    return Self::sharded(&chunk, element, settings);
                }
                _ => codecs.extend(byte_codec(codec, element)?),
            }
        }
        // A filter takes its input in an order that the specification leaves open.
        let has_delta = codecs.iter().any(|codec| matches!(codec, Codec::Delta(_)));
        ensure!(
            !has_delta || (order.is_sorted() && !element.big_endian),
            "delta is not read with a transpose or in big-endian order; save it without those"
        );
        Self::new(chunk, element, &order, codecs)
    }

    fn sharded(shard: &[u64], element: Element, settings: &Value) -> Result<Self> {
        let chunk: Vec<u64> = parse(&settings["chunk_shape"], "chunk_shape")?;
        let counts = shard.iter().zip(&chunk).map(|(whole, part)| {
            whole.checked_div(*part).filter(|count| *count > 0 && count * part == *whole)
        });
        let counts = counts.collect::<Option<Vec<u64>>>().filter(|_| chunk.len() == shard.len());
        let chunks = counts.context("its chunks do not divide its shards; save it again")?;

        let list = |name: &str| parse::<Vec<Value>>(&settings[name], name);
        let inner = Self::of_version_3(chunk, element, &list("codecs")?)?;
        let entries = chunks.iter().copied().chain([2]).collect();
        let index = Self::of_version_3(entries, Element::of_numpy("u8")?, &list("index_codecs")?)
            .context("the index of its shards")?;
        let is_plain = index.codecs.iter().all(|codec| *codec == Codec::Crc32c)
            && index.strides == strides_of(&index.chunk);
        ensure!(
            is_plain && inner.shard.is_none() && index.shard.is_none(),
            "shards inside shards, or with a compressed index, are not read; save plain shards"
        );
        let is_at_start = settings["index_location"] == "start";
        Ok(Self {
            shard: Some(ShardIndex { chunks, is_at_start, encoding: index }.into()),
            ..inner
        })
    }

    pub fn name(&self) -> String {
        let codecs: Vec<&str> = self.codecs.iter().map(|codec| codec.name()).collect();
        let codecs = if codecs.is_empty() { "raw".to_owned() } else { codecs.join(", ") };
        if self.shard.is_some() { codecs + " in shards" } else { codecs }
    }

    /// The elements of a chunk.
    pub fn decode(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        for (earlier, codec) in self.codecs.iter().enumerate().rev() {
            let most = if earlier > 0 { Codec::longest_encoding(self.bytes) } else { self.bytes };
            bytes = codec.decode(&bytes, most)?;
        }
        ensure!(bytes.len() == self.bytes, "it holds {} bytes, not {}", bytes.len(), self.bytes);
        Ok(bytes)
    }
}
