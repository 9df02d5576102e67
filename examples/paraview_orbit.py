"""Volume-renders framecast's orbit in ParaView, and writes every rank's timer log.

mpirun -np 8 pvbatch paraview_orbit.py head.vti --image 1920x1080 -o pv-8.log
framecast import paraview pv-*.log -o runs.csv
"""

import argparse
import math
from contextlib import redirect_stdout

from paraview import servermanager, simple
from paraview.benchmark import logbase

# `framecast import paraview` leaves these out.
WARM_UP = 2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("volume", help="a file of image data, or a size like 512x512x512 for a wavelet")
parser.add_argument("--image", default="1920x1080", metavar="WxH")
parser.add_argument("--frames", type=int, default=72)
parser.add_argument("--zoom", type=float, default=1.0)
parser.add_argument("--picture", metavar="PNG", help="save the last frame, to see what was drawn")
parser.add_argument("-o", "--output", required=True, metavar="LOG")
arguments = parser.parse_args()

logbase.maximize_logs()
if all(side.isdigit() for side in arguments.volume.split("x")):
    sides = [int(side) for side in arguments.volume.split("x")]
    source = simple.Wavelet(WholeExtent=[end for n in sides for end in (-(n // 2), (n - 1) // 2)])
else:
    source = simple.OpenDataFile(arguments.volume)
source.UpdatePipeline()
arrays = [("POINTS", name) for name in source.PointData.keys()]
arrays += [("CELLS", name) for name in source.CellData.keys()]

width, height = (int(side) for side in arguments.image.split("x"))
view = simple.CreateRenderView(ViewSize=[width, height], OrientationAxesVisibility=0)
display = simple.Show(source, view)
simple.ColorBy(display, next(array for array in arrays if not array[1].startswith("vtk")))
display.SetRepresentationType("Volume")
display.RescaleTransferFunctionToDataRange()

# The bounding sphere just fits 60 degrees across the image's shorter side.
bounds, extent = source.GetDataInformation().GetBounds(), source.GetDataInformation().GetExtent()
x, y, z = ((bounds[2 * axis] + bounds[2 * axis + 1]) / 2 for axis in range(3))
distance = math.dist(bounds[0::2], bounds[1::2]) / arguments.zoom
half_height = math.tan(math.radians(30)) * height / min(width, height)
view.CameraViewAngle = 2 * math.degrees(math.atan(half_height))
view.CameraFocalPoint, view.CameraViewUp = [x, y, z], [0, 1, 0]
for frame in range(-WARM_UP, arguments.frames):
    angle = 4 * math.pi * frame / arguments.frames
    view.CameraPosition = [x + distance * math.sin(angle), y, z + distance * math.cos(angle)]
    view.StillRender()

size = "x".join(str(extent[2 * axis + 1] - extent[2 * axis] + 1) for axis in range(3))
manager = servermanager.vtkSMProxyManager
version = f"{manager.GetVersionMajor()}.{manager.GetVersionMinor()}.{manager.GetVersionPatch()}"
with open(arguments.output, "w") as log, redirect_stdout(log):
    print(f"#framecast image={width}x{height} volume={size} paraview={version}")
    logbase.print_logs()
if arguments.picture:
    simple.SaveScreenshot(arguments.picture, view)
