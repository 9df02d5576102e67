"""Our raycaster against VTK's GPU ray cast mapper on one Mesa device, `--no-skip` and OSPRay."""

import gzip
import json
import math
import os
import shutil
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import numpy
import vtk
from numpy.typing import NDArray
from PIL import Image
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from .harness import RENDER, ROOT, TARGET, Command, Targets, in_turns, knot, run, scratch

FRAMES = 5
ROUNDS = 5
ZOOM = 1.3
# The renderer's `default`: a place in the range of values, red, green, blue and opacity.
TRANSFER = [
    (0.00, 0.10, 0.20, 0.60, 0.0),
    (0.04, 0.10, 0.25, 0.70, 0.0),
    (0.15, 0.15, 0.55, 0.90, 0.025),
    (0.35, 0.90, 0.35, 0.20, 0.10),
    (0.65, 1.00, 0.75, 0.30, 0.35),
    (1.00, 1.00, 1.00, 0.90, 0.70),
]


# Every scan that the outside folder has as plain voxels: its file, type and size along x, y and z.
SCANS = {
    "aneurism": ("aneurism.raw.gz", "uint8", (256, 256, 256)),
    "fuel": ("fuel_64x64x64_uint8.raw", "uint8", (64, 64, 64)),
    "hydrogen": ("hydrogen_atom_128x128x128_uint8.raw", "uint8", (128, 128, 128)),
    "neghip": ("neghip.raw", "uint8", (64, 64, 64)),
    "nucleon": ("nucleon_41x41x41_uint8.raw", "uint8", (41, 41, 41)),
    "silicium": ("silicium.raw.gz", "uint8", (98, 34, 34)),
    "walnut": ("walnut.raw", "uint16", (128, 96, 114)),
}
# A scan counts as having empty space if the look shows no more of its voxels than this.
MOSTLY_EMPTY = 0.2
Voxels = NDArray[numpy.uint8] | NDArray[numpy.uint16]


class Case(NamedTuple):
    """A volume, indexed by z, y and x, under the default look from 0 to its greatest value."""

    name: str
    voxels: Voxels
    pixels: int

    def shown_share(self) -> float:
        """The share of its voxels that are not clear."""
        return float((self.voxels > TRANSFER[1][0] * self.voxels.max()).mean())


def vtk_window(voxels: Voxels, pixels: int) -> vtk.vtkRenderWindow:
    """A window that draws the voxels as we do: unlit, interpolated, one sample a voxel."""
    side = max(voxels.shape)
    # As cells, the voxels fill the same box as ours. Points would lack half a voxel all around.
    data = vtk.vtkImageData(dimensions=[count + 1 for count in voxels.shape[::-1]])
    data.GetCellData().SetScalars(numpy_to_vtk(voxels.ravel(), deep=True))
    colour, opacity = vtk.vtkColorTransferFunction(), vtk.vtkPiecewiseFunction()
    for place, *rgb, alpha in TRANSFER:
        colour.AddRGBPoint(place * int(voxels.max()), *rgb)
        opacity.AddPoint(place * int(voxels.max()), alpha)
    volume, mapper = vtk.vtkVolume(), vtk.vtkGPUVolumeRayCastMapper()
    look = volume.GetProperty()
    look.SetColor(colour)
    look.SetScalarOpacity(opacity)
    look.SetScalarOpacityUnitDistance(side / 100)
    look.SetInterpolationTypeToLinear()
    mapper.SetInputData(data)
    mapper.AutoAdjustSampleDistancesOff()
    mapper.SetSampleDistance(1)
    volume.SetMapper(mapper)
    renderer, window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
    renderer.AddVolume(volume)
    window.AddRenderer(renderer)
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(pixels, pixels)
    return window


def vtk_frame(
    window: vtk.vtkRenderWindow, size: tuple[int, ...], frame: int
) -> tuple[float, NDArray[numpy.uint8]]:
    """The milliseconds of one frame of our orbit, with the readback, and its picture."""
    renderer = window.GetRenderers().GetFirstRenderer()
    camera = renderer.GetActiveCamera()
    x, y, z = (side / 2 for side in size)
    angle, distance = 4 * math.pi * frame / FRAMES, math.hypot(*size) / ZOOM
    camera.SetViewAngle(60)
    camera.SetFocalPoint(x, y, z)
    camera.SetPosition(x + distance * math.sin(angle), y, z + distance * math.cos(angle))
    renderer.ResetCameraClippingRange()
    (width, height), pixels = window.GetSize(), vtk.vtkUnsignedCharArray()
    start = time.perf_counter()
    window.Render()
    window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 1, pixels)
    ms = 1e3 * (time.perf_counter() - start)
    return ms, vtk_to_numpy(pixels).reshape(height, width, 4)[::-1, :, :3].copy()


def cases(folder: Path) -> list[Case]:
    """The knot, the knot in a haze that leaves nothing to skip, and any scans."""
    found = [Case("knot, 256³", knot((256, 256, 256), folder)[1], 512)]
    for side, pixels in ((128, 768), (256, 384)):
        hazy = numpy.maximum(knot((side, side, side), folder)[1], numpy.uint8(16))
        found.append(Case(f"knot in a haze, {side}³", hazy, pixels))
    if "FRAMECAST_SHARED" not in os.environ:
        print("note: no --scans folder was given, so the real scans are left out")
        return found
    for name, (file, kind, size) in SCANS.items():
        stored = (Path(os.environ["FRAMECAST_SHARED"]) / "volumes/scans" / file).read_bytes()
        stored = gzip.decompress(stored) if file.endswith(".gz") else stored
        found.append(Case(name, numpy.frombuffer(stored, kind).reshape(size[::-1]), 512))
    return found


def our_ms(scene: Command, folder: Path, capabilities: str) -> float:
    """The mean frame of our orbit, with the readback."""
    run([RENDER, "profile", *scene, "--nodes", 1, "-o", "profile.json"], folder)
    profile = json.loads((folder / "profile.json").read_text())
    if profile["device"] not in capabilities:
        raise SystemExit(f"VTK does not run on {profile['device']}")
    return float(statistics.mean(ms for (ms,) in profile["splits"][0]["render_ms"]))


def our_pictures(scene: Command, folder: Path) -> NDArray[numpy.int64]:
    """The frames of our orbit."""
    run([RENDER, "render", *scene, "-o", "ours.png"], folder)
    files = [folder / f"ours-{frame:03}.png" for frame in range(FRAMES)]
    return numpy.array([numpy.array(Image.open(file)) for file in files], numpy.int64)


def build_ospray(folder: Path) -> Path | None:
    """Our program around conda-forge's OSPRay, if micromamba is there to install that."""
    prefix = TARGET / "bench/ospray"
    if not (prefix / "include/ospray").exists():
        if not shutil.which("micromamba"):
            print("note: micromamba is missing, so OSPRay is left out")
            return None
        run(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "ospray=3"], folder)
    library = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lospray"]
    run(["cc", "-O2", ROOT / "tests/bench/ospray.c", *library, "-lm", "-o", "ospray"], folder)
    places, *channels = zip(*TRANSFER, strict=True)
    entries = [numpy.interp(numpy.linspace(0, 1, 101), places, own) for own in channels]
    numpy.savetxt(folder / "transfer.txt", numpy.transpose(entries))
    return folder / "ospray"


def compare(case: Case, folder: Path, ospray: Path | None, targets: Targets) -> None:
    """Times the sides in turns, and compares their pictures."""
    size = case.voxels.shape[::-1]
    path = folder / f"case_{'x'.join(map(str, size))}_{case.voxels.dtype}.raw"
    case.voxels.tofile(path)
    scene = [path, "--image", f"{case.pixels}x{case.pixels}", "--zoom", ZOOM, "--frames", FRAMES]
    scene += ["--range", f"0:{case.voxels.max()}"]
    no_skip = [*scene, "--no-skip"]
    window = vtk_window(case.voxels, case.pixels)
    # These frames also warm VTK up.
    theirs = numpy.array([vtk_frame(window, size, frame)[1] for frame in range(FRAMES)])
    capabilities = window.ReportCapabilities()
    peer = [ospray, path, case.voxels.itemsize, *size, case.voxels.max(), case.pixels, ZOOM, FRAMES]
    ms, no_skip_ms, vtk_ms, ospray_ms = in_turns(
        ROUNDS,
        lambda: our_ms(scene, folder, capabilities),
        lambda: our_ms(no_skip, folder, capabilities),
        lambda: statistics.mean(vtk_frame(window, size, frame)[0] for frame in range(FRAMES)),
        lambda: float(run(peer, folder)) if ospray else math.nan,
    )

    shown = case.shown_share()
    name = f"{case.name}, {shown:.0%} shown"
    over_vtk, over_no_skip = (0.25, 0.4) if shown <= MOSTLY_EMPTY else (0.5, 1.05)
    targets.at_most(f"{name} / VTK", ms / vtk_ms, over_vtk, f"{ms:.0f} ms, VTK {vtk_ms:.0f} ms")
    targets.at_most(f"{name} / --no-skip", ms / no_skip_ms, over_no_skip, f"{no_skip_ms:.0f} ms")

    ours = our_pictures(scene, folder)
    worst = abs(ours - our_pictures(no_skip, folder)).max()
    targets.at_most(f"{name}, most off --no-skip", worst, 2, "in 1/255")
    both = numpy.hstack([ours[1].astype(numpy.uint8), theirs[1]])
    Image.fromarray(both).save(folder / f"ours-and-vtk {case.name}.png")
    if ospray:
        drawn = numpy.fromfile(folder / "ospray.rgba", numpy.uint8).reshape(case.pixels, -1, 4)
        apart = abs(ours[1] - drawn[::-1, :, :3])[ours[1].any(axis=2)].mean()
        detail = f"{ospray_ms:.0f} ms, and {apart:.1f}/255 off in the mean"
        print(f"     {name + ' / OSPRay':<52} {ms / ospray_ms:6.3f} (no target)  {detail}")
    differences = abs(ours - theirs)[(ours | theirs).any(axis=3)]
    detail = f"in 1/255 over lit pixels; 99% within {numpy.percentile(differences, 99):.0f}"
    targets.at_most(f"{name}, mean off VTK", differences.mean(), 2, detail)


def main() -> None:
    """Runs every case."""
    folder, targets = scratch("raycaster"), Targets()
    ospray = build_ospray(folder)
    for case in cases(folder):
        compare(case, folder, ospray, targets)
    targets.finish()


main()
