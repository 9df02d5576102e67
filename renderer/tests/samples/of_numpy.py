"""Headers before plain arrays: NumPy's, mrcfile's, and BOV by hand."""

import mrcfile
import numpy

from .cases import SHAPE, TYPES, Cases, flip, numbers


def write_numpy(cases: Cases) -> None:
    """Each type, order and version, alone and in an archive."""
    for index, kind in enumerate((*TYPES, ">i2", ">f2", ">f8")):
        for order in ("C", "F"):
            path = cases.path(f"type-{index}-{order}.npy")
            numpy.save(path, numbers(kind) if order == "C" else numpy.asfortranarray(numbers(kind)))
            cases.reads(path, numpy.load(path))
    series = numbers(shape=(2, *SHAPE))
    for major, values in ((2, series), (3, numpy.asfortranarray(series))):
        path = cases.path(f"version-{major}.npy")
        with path.open("wb") as file:
            numpy.lib.format.write_array(file, values, (major, 0))
        cases.reads(path, numpy.load(path)[1], "--time-step 1")
    path = cases.path("colours-last.npy")
    numpy.save(path, numbers(shape=(*SHAPE, 3)))
    cases.reads(path, numpy.load(path)[2], "--channel 2", warning="only 3 voxels wide")
    for name, values, words in (
        ("flat", numbers()[0], "3-D volume"),
        ("records", numpy.zeros(SHAPE, "u1,f4"), "records"),
        ("objects", numpy.zeros(SHAPE, object), "|O"),
    ):
        path = cases.path(f"{name}.npy")
        numpy.save(path, values)
        cases.refused(path, [words])
    path = cases.path("huge.npy")
    numpy.save(path, numbers())
    path.write_bytes(path.read_bytes().replace(b"(7, 10, 13), }      ", b"(7000, 1000, 1300),}"))
    cases.refused(path, ["needs 18200000128"])

    for save in (numpy.savez, numpy.savez_compressed):
        path = cases.path(f"{save.__name__}.npz")
        save(path, rho=numpy.asfortranarray(numbers("f4")), heat=series, note="text")
        cases.refused(path, ['"rho"', '"heat"', "--array"])
        cases.reads(path, numpy.load(path)["rho"], "--array rho")
        cases.reads(path, numpy.load(path)["heat"][1], "--array heat --time-step 1")
    path = cases.path("flipped.npz")
    numpy.savez_compressed(path, rho=numbers())
    flip(path, 1000, 1)
    cases.refused(path, ['"rho"'])


def write_mrc(cases: Cases) -> None:
    """Each mode, an extended header, a stack of volumes, and axes in another order."""
    for index, kind in enumerate(("i1", "u1", "i2", "u2", "f2", "f4", ">i2", ">f4")):
        path = cases.path(f"mode-{index}.mrc")
        with mrcfile.new(path, numbers(kind)) as file:
            file.voxel_size = (0.5, 2, 3)
            file.set_extended_header(numpy.zeros(8 * index, "V1"))
        cases.reads(path, mrcfile.read(path), spacing=(0.5, 2, 3))
    for name, compression in (("a.map.gz", "gzip"), ("a.mrc.bz2", "bzip2"), ("a.rec", None)):
        path = cases.path(name)
        mrcfile.new(path, numbers("f4"), compression).close()
        cases.reads(path, mrcfile.read(path))
    path = cases.path("stack.mrc")
    mrcfile.new(path, numbers(shape=(2, *SHAPE))).close()
    cases.reads(path, mrcfile.read(path)[1], "--time-step 1")
    path = cases.path("turned.ccp4")
    with mrcfile.new(path, numbers("f4")) as file:
        file.header.mapc, file.header.mapr, file.header.maps = 3, 1, 2
    cases.reads(path, mrcfile.read(path).transpose(2, 0, 1))
    path = cases.path("huge.mrc")
    with mrcfile.new(path, numbers("f4")) as file:
        file.header.nx = file.header.ny = file.header.nz = 4000
    cases.refused(path, ["needs 256000001024"])


def write_bov(cases: Cases) -> None:
    """Values of cells after an offset, and of points with three components."""
    start = "# By hand\nTIME: 0\nDATA_FILE: a.bin\nDATA_SIZE: 13 10 7\nVARIABLE: rho\n"
    path = cases.path("cells.bov")
    path.with_name("a.bin").write_bytes(bytes(4) + numbers(">f4").tobytes())
    fields = "DATA_FORMAT: FLOAT\nDATA_ENDIAN: BIG\nBYTE_OFFSET: 4\nCENTERING: zonal\n"
    path.write_text(f"{start}{fields}BRICK_SIZE: 6.5 20 21\n")
    cases.reads(path, numbers("f4"), spacing=(0.5, 2, 3))

    path = cases.path("points.bov")
    vectors = numbers("i2", (*SHAPE, 3))
    vectors.tofile(path.with_name("a.bin"))
    fields = "DATA_FORMAT: SHORT\nDATA_COMPONENTS: 3\nCENTERING: nodal\n"
    path.write_text(f"{start}{fields}BRICK_SIZE: 6. 18. 18.\n")
    cases.reads(path, vectors[..., 2], "--channel 2", (0.5, 2, 3))


def write(cases: Cases) -> None:
    """All of them."""
    write_numpy(cases)
    write_mrc(cases)
    write_bov(cases)
