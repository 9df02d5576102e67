"""Zarr 2 and 3, as zarr-python and xarray write them."""

import json
from pathlib import Path
from typing import Any

import numcodecs
import numpy
import xarray
import zarr
from zarr import codecs

from .cases import CHUNK, SHAPE, TYPES, Array, Cases, flip, numbers

SHARD = (6, 8, 10)
VERSION_2: dict[str, dict[str, Any]] = {
    "plain": {"compressors": None},
    "fortran": {"order": "F"},
    "nested": {"chunk_key_encoding": {"name": "v2", "separator": "/"}},
    "delta": {"filters": [numcodecs.Delta("<u2")]},
    "shuffle": {"filters": [numcodecs.Shuffle(2)], "compressors": numcodecs.Zlib()},
    "gzip": {"compressors": numcodecs.GZip()},
    "bzip2": {"compressors": numcodecs.BZ2()},
    "lzma": {"compressors": numcodecs.LZMA()},
    "lz4": {"compressors": numcodecs.LZ4()},
    **{
        f"blosc-{name}": {"compressors": numcodecs.Blosc(name, shuffle=index % 3)}
        for index, name in enumerate(("blosclz", "lz4", "zstd", "lz4hc", "zlib"))
    },
}
VERSION_3: dict[str, dict[str, Any]] = {
    "plain": {"compressors": None},
    "one-chunk": {"chunks": "auto"},
    "large-chunk": {"chunks": (16, 16, 16)},
    "gzip": {"compressors": codecs.GzipCodec()},
    "blosc": {"compressors": codecs.BloscCodec(cname="zstd", shuffle="bitshuffle")},
    "checksums": {"compressors": [codecs.ZstdCodec(checksum=True), codecs.Crc32cCodec()]},
    "big-endian": {"serializer": codecs.BytesCodec(endian="big")},
    "transposed": {"filters": [codecs.TransposeCodec(order=(2, 0, 1))]},
    "dots": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "old-keys": {"chunk_key_encoding": {"name": "v2"}},
    "shards": {"shards": SHARD},
    "plain-shards": {"shards": SHARD, "compressors": None},
    "index-first": {"shards": {"shape": SHARD, "index_location": "start"}},
    "transposed-shards": {"shards": SHARD, "filters": [codecs.TransposeCodec(order=(1, 2, 0))]},
}


def create(path: Path, values: Array, **settings: object) -> Array:
    """Writes an array, and reads it back."""
    chunks = (1,) * (values.ndim - 3) + CHUNK
    zarr.create_array(path, data=values, **{"chunks": chunks, **settings})
    return numpy.asarray(zarr.open_array(path)[:])


def write_encodings(cases: Cases) -> None:
    """Each type and each codec."""
    for version, ways in ((2, VERSION_2), (3, VERSION_3)):
        for name, settings in ways.items():
            path = cases.path(f"{name}-{version}.zarr")
            # Blosc leaves a chunk as it is unless it is long and can be compressed.
            values = numbers() // 100 if "blosc" in name else numbers()
            chunks = {"chunks": (4, 8, 8)} if "blosc" in name else {}
            cases.reads(path, create(path, values, zarr_format=version, **chunks, **settings))
        for index, kind in enumerate((*TYPES, ">i2", ">f8")):
            path = cases.path(f"type-{index}-{version}.zarr")
            cases.reads(path, create(path, numbers(kind), zarr_format=version))


def write_missing(cases: Cases) -> None:
    """Chunks and shards that were never written."""
    for name, settings in (
        ("2", {"zarr_format": 2, "dtype": ">i2", "fill_value": -7}),
        ("null", {"zarr_format": 2, "dtype": "u1", "fill_value": None}),
        ("nan", {"zarr_format": 2, "dtype": "f4", "fill_value": numpy.nan}),
        ("3", {"dtype": "f2", "fill_value": 0.1}),
        ("shards", {"dtype": "u2", "fill_value": 300, "shards": SHARD}),
    ):
        path = cases.path(f"missing-{name}.zarr")
        array = zarr.create_array(path, shape=SHAPE, chunks=CHUNK, **settings)
        array[:2, 3:6, :7] = numbers("u1")[:2, 3:6, :7]
        cases.reads(path, array[:])


def write_groups(cases: Cases) -> None:
    """Several arrays, and more axes than three."""
    path = cases.path("group.zarr")
    group = zarr.open_group(path)
    group["fields/rho"], group["fields/heat"] = numbers("f4"), numbers("i2")
    zarr.consolidate_metadata(path)
    cases.refused(path, ["fields/rho", "fields/heat", "--array"])
    cases.reads(path, numbers("f4"), "--array rho")
    cases.reads(path, numbers("i2"), "--array /fields/heat")
    cases.reads(path / "fields/rho", numbers("f4"))
    cases.reads(path / "fields/rho/zarr.json", numbers("f4"))

    path = cases.path("only.zarr")
    zarr.save_group(path, zarr_format=2, scan=numbers(), angles=numpy.arange(5))
    cases.reads(path, numbers())

    path = cases.path("series.zarr")
    series = create(path, numbers(shape=(3, *SHAPE)), chunks=(2, *CHUNK))
    cases.refused(path, ["3 time steps", "--time-step"])
    cases.refused(path, ["from 0 to 2"], "--time-step 3")
    cases.reads(path, series[1], "--time-step 1")
    cases.reads(path, series[2], "--channel 2")

    path = cases.path("named.zarr")
    cases.reads(path, create(path, numbers(), dimension_names=("x", "y", "z")).T)
    path = cases.path("images.zarr")
    cases.reads(path, create(path, numbers(), dimension_names=("slice", "height", "width")))


def write_ome(cases: Cases) -> None:
    """A pyramid of two levels, with one time step and two channels."""
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    scales = [[1, 1, 2, 0.5, 0.25], [1, 1, 2, 1, 0.5]]
    datasets = [
        {"path": f"s{level}", "coordinateTransformations": [{"type": "scale", "scale": scale}]}
        for level, scale in enumerate(scales)
    ]
    multiscales = {"multiscales": [{"axes": axes, "datasets": datasets}]}
    image = numbers(shape=(1, 2, *SHAPE))
    for version, attributes in ((2, multiscales), (3, {"ome": multiscales})):
        path = cases.path(f"cells-{version}.ome.zarr")
        zarr.create_group(path, zarr_format=version, attributes=attributes)
        fine = create(path / "s0", image, zarr_format=version)
        coarse = create(path / "s1", image[..., ::2, ::2], zarr_format=version)
        create(path / "labels/cells", numbers("u1"), zarr_format=version)
        cases.refused(path, ["2 channels", "--channel"])
        cases.refused(path, ["2 levels"], "--channel 0 --level 2")
        cases.reads(path, fine[0, 1], "--channel 1", (0.25, 0.5, 2))
        cases.reads(path, coarse[0, 0], "--channel 0 --level 1", (0.5, 1, 2))
        cases.reads(path / "s1", coarse[0, 1], "--channel 1", (0.5, 1, 2))


def write_xarray(cases: Cases) -> None:
    """Packed numbers with coordinates."""
    values = numbers("f8")
    values[2, 3] = numpy.nan
    coordinates = {"x": numpy.arange(13) * 0.5, "z": numpy.arange(7) * 3}
    data = xarray.Dataset({"heat": (("z", "y", "x"), values)}, coordinates)
    packed = {"dtype": "i2", "scale_factor": 0.25, "add_offset": 10, "_FillValue": -32000}
    for version in (2, 3):
        path = cases.path(f"xarray-{version}.zarr")
        data.to_zarr(path, zarr_format=version, encoding={"heat": packed})
        cases.reads(path, xarray.open_zarr(path, chunks=None).heat.values, spacing=(0.5, 1, 3))
    path = cases.path("quoted-scale.zarr")
    create(path, numbers(), attributes={"scale_factor": "0.25"})
    cases.refused(path, ["scale_factor"])


def write_faults(cases: Cases) -> None:
    """Damaged chunks, and claims of too much."""
    for name, settings in (("cut", {}), ("cut-plain", VERSION_3["plain"])):
        path = cases.path(f"{name}.zarr")
        create(path, numbers(), **settings)
        chunk = path / "c/1/2/0"
        chunk.write_bytes(chunk.read_bytes()[:-3])
        cases.refused(path, ["c/1/2/0"])
    for name, start in (("gzip", 30), ("checksums", 30), ("shards", -20)):
        path = cases.path(f"flipped-{name}.zarr")
        create(path, numbers(), **VERSION_3[name])
        flip(path / "c/0/1/0", start)
        cases.refused(path, ["c/0/1/0"])
    for name in ("gzip", "lz4", "lzma", "bzip2", "blosc-zstd"):
        path = cases.path(f"bomb-{name}.zarr")
        create(path, numbers(), zarr_format=2, **VERSION_2[name])
        (path / "0.0.1").write_bytes(VERSION_2[name]["compressors"].encode(bytes(1 << 19)))
        cases.refused(path, ["0.0.1"])
    for key in ("shape", "chunks"):
        path = cases.path(f"huge-{key}.zarr")
        create(path, numbers(), zarr_format=2)
        metadata = path / ".zarray"
        metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {key: [100_000] * 3}))
        cases.refused(path, ["outside the limits"])
    path = cases.path("complex.zarr")
    create(path, numbers("c8"))
    cases.refused(path, ["complex64"])
    path = cases.path("narrowed.zarr")
    create(path, numbers("i4"), zarr_format=2, filters=[numcodecs.Delta("<i4", "<i2")])
    cases.refused(path, ['"delta"', 'astype "<i2"'])


def write(cases: Cases) -> None:
    """All of them."""
    write_encodings(cases)
    write_missing(cases)
    write_groups(cases)
    write_ome(cases)
    write_xarray(cases)
    write_faults(cases)
