"""Timing a scene: its bricks in one process, or its real frames on all ranks."""

from __future__ import annotations

import io
import math
import re
import statistics
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from framecast_channel import Refusal, send, take_errors
from framecast_pieces import fits_memory
from framecast_scene import Scene
from paraview import servermanager
from paraview.benchmark import logbase
from paraview.modules.vtkRemotingCore import vtkPVSystemConfigInformation
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingOpenGL2 import vtkOpenGLFXAAFilter, vtkOpenGLRenderWindow

# How much of the window is filled is taken from about this many frames, and pixels of each.
SAMPLED_FRAMES = 9
SAMPLED_PIXELS = 1 << 16


class DoesNotFit(Exception):
    """The device cannot hold a brick."""


def _window(scene: Scene) -> vtkOpenGLRenderWindow:
    return scene.view.SMProxy.GetRenderWindow()


def _time_ms(scene: Scene, work: Callable[[], object]) -> float:
    window = _window(scene)
    start = time.perf_counter()
    work()
    window.WaitForCompletion()
    return (time.perf_counter() - start) * 1e3


def _frame_ms(scene: Scene, camera: dict[str, list[float]], is_interactive: bool) -> float:
    scene.aim(camera)
    view = scene.view.SMProxy
    frame_ms = _time_ms(scene, view.InteractiveRender if is_interactive else view.StillRender)
    if errors := take_errors():
        if re.search("texture|allocat|out of memory", errors, re.IGNORECASE):
            raise DoesNotFit(errors)
        raise Refusal(f"ParaView failed to draw it: {errors}")
    if list(_window(scene).GetSize()) != scene.image:
        width, height = _window(scene).GetSize()
        raise Refusal(f"ParaView's window is only {width}x{height}; give a smaller --image")
    return frame_ms


def _read_window(scene: Scene, pixels: vtkUnsignedCharArray) -> None:
    _window(scene).GetRGBACharPixelData(0, 0, scene.image[0] - 1, scene.image[1] - 1, 0, pixels, 0)


class Coverage:
    """How much of the window is filled, in a sample of its pixels and of the orbit's frames."""

    def __init__(self, scene: Scene, frames: int) -> None:
        self.scene = scene
        self.pixels = vtkUnsignedCharArray()
        # For each sampled frame, a bit for each sampled pixel that is not empty.
        self.masks = dict.fromkeys(range(0, frames, max(1, frames // SAMPLED_FRAMES)), 0)
        width, height = scene.image
        self.stride = max(1, width * height // SAMPLED_PIXELS)
        # A stride that shares a factor with the width would miss whole columns.
        while math.gcd(self.stride, width) > 1:
            self.stride += 1
        self.samples = math.ceil(width * height / self.stride)

    def add(self, frame: int) -> None:
        """Counts what the window now shows as a part of this frame."""
        if frame in self.masks:
            _read_window(self.scene, self.pixels)
            alphas = bytes(memoryview(self.pixels).cast("B")[3 :: 4 * self.stride])
            self.masks[frame] |= int(alphas.translate(b"0" + b"1" * 255), 2)

    def share(self) -> float:
        """The mean over the frames."""
        return statistics.mean(bin(mask).count("1") for mask in self.masks.values()) / self.samples


def _clear_background(scene: Scene) -> None:
    """A gradient or a texture would make every pixel look filled."""
    if scene.view.GetProperty("BackgroundColorMode") is not None:
        scene.view.UseColorPaletteForBackground = 0
        scene.view.BackgroundColorMode = "Single Color"


class WindowWork:
    """What a parallel frame does with the whole window, once its bricks are drawn.

    Every rank reads it back. Rank 0 writes the finished image to it, and anti-aliases that.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.renderer = scene.view.SMProxy.GetRenderer()
        self.pixels = vtkUnsignedCharArray()
        self.has_fxaa = bool(scene.view.UseFXAA)
        self.fxaa = vtkOpenGLFXAAFilter()
        self.fxaa.UpdateConfiguration(self.renderer.GetFXAAOptions())

    def _write(self) -> None:
        right, top = (side - 1 for side in self.scene.image)
        self.renderer.Clear()
        _window(self.scene).SetRGBACharPixelData(0, 0, right, top, self.pixels, 0, 1, 0)

    def time_steps(self) -> dict[str, float]:
        """Does each step once, since a repeat would find its pixels in the caches.

        It must be called during a frame, when the window's own framebuffer is bound.
        """
        scene, window = self.scene, _window(self.scene)
        # The renderer has put back OpenGL's first viewport, which is a corner of the window.
        window.GetState().vtkglViewport(0, 0, *scene.image)
        window.GetState().vtkglScissor(0, 0, *scene.image)
        return {
            "readback_ms": _time_ms(scene, lambda: _read_window(scene, self.pixels)),
            "write_ms": _time_ms(scene, self._write),
            "fxaa_ms": _time_ms(scene, lambda: self.has_fxaa and self.fxaa.Execute(self.renderer)),
        }


class Bricks:
    """Times bricks as ranks would draw them: on a clear background, and not anti-aliased."""

    def __init__(self, scene: Scene, request: dict[str, Any]) -> None:
        self.scene = scene
        self.cameras = request["cameras"]
        self.warm_up = request["warm_up"]
        self.renderer = scene.view.SMProxy.GetRenderer()
        self.window_work = WindowWork(scene)
        scene.view.UseFXAA = 0
        _clear_background(scene)

    def _parts(
        self, frame: int, *, is_interactive: bool = False, with_window_work: bool = False
    ) -> dict[str, float]:
        """A frame's times: until IceT would take over, for the window's work, and to be shown."""
        drawn_at = math.nan
        steps: dict[str, float] = {}

        def after_drawing(*_event: object) -> None:
            nonlocal drawn_at
            _window(self.scene).WaitForCompletion()
            drawn_at = time.perf_counter()
            if with_window_work:
                steps.update(self.window_work.time_steps())

        observer = self.renderer.AddObserver("EndEvent", after_drawing)
        try:
            frame_ms = _frame_ms(self.scene, self.cameras[frame], is_interactive)
            rest_ms = (time.perf_counter() - drawn_at) * 1e3
        finally:
            self.renderer.RemoveObserver(observer)
        return {"draw_ms": frame_ms - rest_ms, **steps, "show_ms": rest_ms - sum(steps.values())}

    def _warm_up(self, is_interactive: bool) -> None:
        for camera in self.cameras[: self.warm_up]:
            _frame_ms(self.scene, camera, is_interactive)

    def _interactive_ms(self) -> list[float]:
        """Such frames have coarser samples, and IceT gives them a corner of the window."""
        side = 1 / self.scene.view.ImageReductionFactor
        self.renderer.SetViewport(0, 0, side, side)
        try:
            self._warm_up(is_interactive=True)
            times = []
            for frame in range(len(self.cameras)):
                send("busy", "drawing interactive frames")
                times.append(self._parts(frame, is_interactive=True)["draw_ms"])
            return times
        finally:
            self.renderer.SetViewport(0, 0, 1, 1)

    def split(self, count: int) -> dict[str, Any]:
        """Times each of `count` bricks in every frame.

        The bricks take turns at the window's work. So it is timed once for each frame, as in a job,
        and over as long a time as they are, on a machine whose speed may drift.
        """
        if not fits_memory(self.scene.whole.GetMemorySize() / count):
            return {"outcome": "beyond_memory"}
        coverage = Coverage(self.scene, len(self.cameras))
        still_ms: list[list[float]] = [[] for _ in range(count)]
        interactive_ms, whole_frames = [], []
        try:
            for piece in range(count):
                send("busy", f"reading and drawing brick {piece + 1} of {count}")
                self.scene.hold(piece, count)
                self._warm_up(is_interactive=False)
                if piece == 0:
                    # Its first time compiles shaders.
                    self._parts(0, with_window_work=True)
                for frame in range(len(self.cameras)):
                    is_its_turn = frame % count == piece
                    parts = self._parts(frame, with_window_work=is_its_turn)
                    still_ms[piece].append(parts.pop("draw_ms"))
                    if is_its_turn:
                        whole_frames.append(parts)
                    coverage.add(frame)
                    send("advanced", 1 / (count * len(self.cameras)))
                interactive_ms.append(self._interactive_ms())
        except DoesNotFit:
            return {"outcome": "beyond_device"}
        finally:
            self.window_work.fxaa.ReleaseGraphicsResources()
        return {
            "outcome": "timed",
            "still_ms": still_ms,
            "interactive_ms": interactive_ms,
            "active_fraction": coverage.share(),
            **{
                step: statistics.mean(parts[step] for parts in whole_frames)
                for step in whole_frames[0]
            },
        }


def _hosts() -> list[str]:
    """The name of each rank's machine."""
    session = servermanager.ActiveConnection.Session
    systems = vtkPVSystemConfigInformation()
    session.GatherInformation(session.SERVERS, systems, 0)
    return [systems.GetHostName(rank) for rank in range(systems.GetSize())]


def real_frames(scene: Scene, request: dict[str, Any]) -> dict[str, Any]:
    """Each frame's wall clock on rank 0, and all ranks' timer logs, with the warm-up."""
    logbase.maximize_logs()
    servermanager.ProxyManager().NewProxy("misc", "TimerLog").InvokeCommand("ResetLog")
    cameras = request["cameras"]
    warm_up = [cameras[0]] * request["warm_up"]
    _clear_background(scene)
    coverage = Coverage(scene, len(cameras))
    frame_ms = []
    for frame, camera in enumerate(warm_up + cameras, start=-len(warm_up)):
        send("busy", "drawing a frame on all ranks")
        try:
            frame_ms.append(_frame_ms(scene, camera, request["is_interactive"]))
        except DoesNotFit as error:
            raise Refusal(f"a brick does not fit the device ({error}); use more ranks") from None
        coverage.add(frame)
        send("advanced", 1 / len(warm_up + cameras))
    log = io.StringIO()
    with redirect_stdout(log):
        logbase.print_logs()
    return {
        "frame_ms": frame_ms[len(warm_up) :],
        "active_fraction": coverage.share(),
        "log": log.getvalue(),
        "hosts": _hosts(),
    }
