"""TIFF stacks and folders of slices, as tifffile writes them."""

from typing import Any

import tifffile

from .cases import SHAPE, TYPES, Cases, flip, numbers

# Large enough for several tiles, which have 16 pixels a side or more.
WIDE = (5, 20, 35)
WAYS: dict[str, tuple[str, dict[str, Any]]] = {
    "big": ("u2", {"bigtiff": True}),
    "big-endian": ("f4", {"byteorder": ">"}),
    "bare": ("u2", {"metadata": None}),
    "strips": ("u2", {"rowsperstrip": 3}),
    "tiles": ("u2", {"tile": (16, 16)}),
    "white": ("u1", {"photometric": "miniswhite"}),
    "untagged": ("u2", {"truncate": True}),
    "imagej": ("f4", {"imagej": True, "metadata": {"axes": "ZYX"}}),
    "imagej-untagged": ("u2", {"imagej": True, "metadata": {"axes": "ZYX"}, "truncate": True}),
    "predictor": ("i2", {"compression": "zlib", "predictor": True, "byteorder": ">"}),
    "float-predictor": ("f4", {"compression": "lzw", "predictor": True, "tile": (16, 32)}),
    "zstd-tiles": ("u1", {"compression": "zstd", "tile": (16, 16), "bigtiff": True}),
    **{
        name: ("u2", {"compression": name, "rowsperstrip": 7})
        for name in ("zlib", "deflate", "lzw", "packbits", "lzma", "zstd")
    },
}


def write_encodings(cases: Cases) -> None:
    """Each type and each compression."""
    for name, (kind, settings) in WAYS.items():
        path = cases.path(f"{name}.tif")
        tifffile.imwrite(path, numbers(kind, WIDE), **settings)
        cases.reads(path, tifffile.imread(path))
    for index, kind in enumerate(TYPES):
        path = cases.path(f"type-{index}.tiff")
        tifffile.imwrite(path, numbers(kind))
        cases.reads(path, tifffile.imread(path))
    # tifffile stores these as colours.
    for index, shape in enumerate(((3, 10, 13), (4, 10, 13), (7, 10, 3), (1, *SHAPE), (*SHAPE, 1))):
        path = cases.path(f"shape-{index}.tif")
        tifffile.imwrite(path, numbers("u1", shape))
        cases.reads(path, tifffile.imread(path).squeeze())


def write_series(cases: Cases) -> None:
    """Pages that were added one by one, colours, and several stacks in a file."""
    for name, settings in (("appended", {}), ("contiguous", {"contiguous": True})):
        path = cases.path(f"{name}.tif")
        with tifffile.TiffWriter(path) as file:
            for image in numbers():
                file.write(image, **settings)
        cases.reads(path, numbers())

    colours = numbers("u1", (*SHAPE, 3))
    path = cases.path("colours.tif")
    tifffile.imwrite(path, colours, photometric="rgb", compression="lzw", predictor=True)
    cases.refused(path, ["3 channels"])
    cases.reads(path, colours[..., 1], "--channel 1")
    path = cases.path("planes.tif")
    tifffile.imwrite(path, colours.transpose(0, 3, 1, 2), photometric="rgb", planarconfig=2)
    cases.reads(path, colours[..., 2], "--channel 2")

    path = cases.path("two.tif")
    with tifffile.TiffWriter(path) as file:
        file.write(numbers())
        file.write(numbers("f4", WIDE))
    cases.refused(path, ["--array"])
    cases.reads(path, numbers("f4", WIDE), "--array 1")

    path = cases.path("series.tif")
    tifffile.imwrite(path, numbers(shape=(2, *SHAPE)))
    cases.reads(path, tifffile.imread(path)[1], "--time-step 1")
    path = cases.path("named.tif")
    tifffile.imwrite(path, numbers(), metadata={"axes": "ZYX"})
    cases.reads(path, numbers())


def write_microscopy(cases: Cases) -> None:
    """ImageJ's and OME's metadata."""
    movie = numbers(shape=(2, 5, 3, 10, 13))
    path = cases.path("hyperstack.tif")
    metadata: dict[str, object] = {"axes": "TZCYX", "spacing": 3, "unit": "um"}
    tifffile.imwrite(path, movie, imagej=True, resolution=(4, 2), metadata=metadata)
    cases.refused(path, ["2 time steps", "3 channels"])
    cases.reads(path, movie[1, :, 2], "--time-step 1 --channel 2", (0.25, 0.5, 3))

    path = cases.path("movie.ome.tif")
    sides = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3000}
    metadata = {"axes": "CZTYX", "PhysicalSizeZUnit": "nm", **sides}
    tifffile.imwrite(path, movie, metadata=metadata)
    cases.reads(path, movie[1, :, 2], "--channel 1 --time-step 2", (0.25, 0.5, 3))

    for name, settings in (("unnamed.tif", {"imagej": True}), ("unnamed.ome.tif", {})):
        path = cases.path(name)
        tifffile.imwrite(path, numbers(), **settings)
        cases.reads(path, tifffile.imread(path), warning="stacked as z")

    path = cases.path("pyramid.ome.tif")
    fine = numbers(shape=(5, 20, 36))
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        file.write(fine, subifds=1, tile=(16, 16), metadata={"axes": "ZYX"})
        file.write(fine[:, ::2, ::2], subfiletype=1, tile=(16, 16))
    cases.reads(path, tifffile.imread(path))
    cases.reads(path, tifffile.imread(path, level=1), "--level 1", (2, 2, 1))


def write_ome_files(cases: Cases) -> None:
    """An OME image with a file for each channel."""
    path = cases.path("channels.ome.tif")
    names = (path.name, "second.ome.tif")
    values = numbers(shape=(2, *SHAPE))
    data = "".join(
        f'<TiffData FirstC="{channel}" IFD="0" PlaneCount="7">'
        f'<UUID FileName="{name}">urn:uuid:{channel}</UUID></TiffData>'
        for channel, name in enumerate(names)
    )
    sizes = 'SizeX="13" SizeY="10" SizeZ="7" SizeC="2" SizeT="1"'
    pixels = f'<Pixels DimensionOrder="XYZCT" Type="uint16" {sizes}>{data}</Pixels>'
    for channel, name in enumerate(names):
        xml = f'<?xml version="1.0"?><OME UUID="urn:uuid:{channel}"><Image>{pixels}</Image></OME>'
        tifffile.imwrite(path.with_name(name), values[channel], description=xml, metadata=None)
    cases.reads(path, tifffile.imread(path)[1], "--channel 1")
    cases.reads(path.parent, tifffile.imread(path)[1], "--channel 1")
    cases.reads(path.with_name(names[1]), tifffile.imread(path)[0], "--channel 0")


def write_slices(cases: Cases) -> None:
    """Folders whose numbers have no leading zeros."""
    values = numbers(shape=(12, 10, 13))
    for name, settings in (
        ("slices", {}),
        ("imagej-slices", {"imagej": True}),
        ("ome-slices", {"ome": True, "compression": "zlib"}),
        ("gap", {}),
        ("stray", {}),
    ):
        path = cases.path(name)
        path.mkdir()
        (path / "notes.txt").write_text("Scanned twice.")
        (path / "._scan2_1.TIF").write_text("macOS leaves these.")
        for index, image in enumerate(values):
            tifffile.imwrite(path / f"scan2_{index}.TIF", image, **settings)
        if name == "gap":
            (path / "scan2_1.TIF").unlink()
            cases.reads(path, values[[0, *range(2, 12)]], warning="no slice is missing")
        elif name == "stray":
            tifffile.imwrite(path / "scan2_5.TIF", values[0, :4])
            cases.refused(path, ["scan2_5.TIF", "13 x 4"])
        else:
            cases.reads(path, values)
            cases.refused(path / "scan2_3.TIF", ["single image"])
    path = cases.path("two-channels")
    path.mkdir()
    for index, image in enumerate(values):
        tifffile.imwrite(path / f"z{index // 2}_ch{index % 2}.tif", image)
    cases.refused(path, ["z0_ch1.tif", "z1_ch0.tif", "several channels"])


def write_positions(cases: Cases) -> None:
    """Folders whose names have signs and dots. Each list is in its right order."""
    for name, stems, warning in (
        ("signs", "z-10 z-5 z0 z5 z10", None),
        ("plus-signs", "z-2 z-1 z+0 z+1 z+2", None),
        ("negative", "z_-3 z_-2 z_-1", None),
        ("hyphens", "1-8 1-9 1-10 1-11", None),
        ("decimals", "z-1.5 z-1 z-0.5 z0 z0.5 z1", None),
        ("quarters", "0.5um 0.75um 1.0um 1.25um 1.5um 1.75um", None),
        ("fractions", "z0.1 z0.15 z0.2 z0.25", None),
        ("thirds", "z0.33 z0.67 z1.0 z1.33", None),
        ("exponents", "z-5.0e-01 z0.0e+00 z5.0e-01 z1.0e+00", None),
        ("decimal-gap", "z0.75 z1.0 z1.25 z1.5 z2.0", "no slice is missing"),
        ("dotted", "scan2.8 scan2.9 scan2.10 scan2.11", None),
        ("timestamps", "t20240105120000000008 t20240105120000000009 t20240105120000000010", None),
        ("open-order", "s2.1 s2.5 s2.12", None),
    ):
        path = cases.path(name)
        path.mkdir()
        values = numbers(shape=(len(stems.split()), 10, 13))
        for stem, image in zip(stems.split(), values, strict=True):
            tifffile.imwrite(path / f"{stem}.tif", image)
        if name == "open-order":
            cases.refused(path, ["s2.12.tif", "s2.5.tif", "decimals"])
        else:
            cases.reads(path, values, warning=warning)


def write_faults(cases: Cases) -> None:
    """Damaged strips, and claims of too much."""
    path = cases.path("flipped.tif")
    tifffile.imwrite(path, numbers(), compression="zlib", rowsperstrip=4)
    with tifffile.TiffFile(path) as file:
        start = file.pages[3].dataoffsets[1]
    flip(path, start + 20)
    cases.refused(path, ["page 3", "strip 1"])

    for compression in (None, "zlib"):
        path = cases.path(f"huge-{compression}.tif")
        tifffile.imwrite(path, numbers(), compression=compression, metadata=None)
        with tifffile.TiffFile(path, mode="r+") as file:
            for page in file.pages:
                for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                    page.tags[tag].overwrite(20_000)
        cases.refused(path, ["page 0"])

    path = cases.path("jpeg.tif")
    tifffile.imwrite(path, numbers("u1", WIDE), compression="jpeg")
    cases.refused(path, ["JPEG"])

    for index, tile in enumerate((None, (2, 16, 16), (16, 16, 16))):
        path = cases.path(f"volumetric-{index}.tif")
        tifffile.imwrite(path, numbers("u1", WIDE), volumetric=True, tile=tile)
        cases.refused(path, ["volumetric=True", "a page for each slice"])


def write(cases: Cases) -> None:
    """All of them."""
    write_encodings(cases)
    write_series(cases)
    write_microscopy(cases)
    write_ome_files(cases)
    write_slices(cases)
    write_positions(cases)
    write_faults(cases)
