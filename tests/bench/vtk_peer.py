"""Times VTK's fixed-point ray caster on the view that `spimray bench` takes. Needs a display.

usage: vtk_peer.py VOLUME.tif SIDE FRAMES ELEVATION LOW HIGH DX DY DZ [FOV [K [LAST_FRAME.png]]]

With an opacity K it composites and shades as the mode lit does, and otherwise takes the maximum.
"""

import json
import sys
import time

import numpy as np
import tifffile
import vtk
from vtk.util.numpy_support import numpy_to_vtk


def volume_actor(voxels, spacing, low, high):
    image = vtk.vtkImageData()
    image.SetDimensions(*voxels.shape[::-1])
    image.SetSpacing(*spacing)
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel(), deep=True))

    mapper = vtk.vtkFixedPointVolumeRayCastMapper()
    mapper.SetInputData(image)
    mapper.SetBlendModeToMaximumIntensity()
    mapper.AutoAdjustSampleDistancesOff()
    mapper.SetSampleDistance(min(spacing))
    mapper.SetInteractiveSampleDistance(min(spacing))
    mapper.SetImageSampleDistance(1)

    white, ramp = vtk.vtkPiecewiseFunction(), vtk.vtkPiecewiseFunction()
    white.AddSegment(low, 1, high, 1)
    ramp.AddSegment(low, 0, high, 1)
    actor = vtk.vtkVolume()
    actor.SetMapper(mapper)
    actor.GetProperty().SetColor(white)
    actor.GetProperty().SetScalarOpacity(ramp)
    actor.GetProperty().SetInterpolationTypeToLinear()
    return actor


def light(actor, low, high, per_unit):
    """The extinction is `per_unit` times the square of the windowed value."""
    curve = vtk.vtkPiecewiseFunction()
    for n in np.linspace(0, 1, 33):
        curve.AddPoint(low + n * (high - low), -np.expm1(-per_unit * n * n))
    actor.GetMapper().SetBlendModeToComposite()
    actor.GetProperty().SetScalarOpacity(curve)
    actor.GetProperty().ShadeOn()


def aim(renderer, centre, distance, azimuth, elevation):
    a, e = np.radians([azimuth, elevation])
    level = np.array([np.sin(a), 0, np.cos(a)])
    forward = level * np.cos(e) + np.array([0, np.sin(e), 0])
    down = np.array([0, np.cos(e), 0]) - level * np.sin(e)
    camera = renderer.GetActiveCamera()
    camera.SetFocalPoint(*centre)
    camera.SetPosition(*(centre - distance * forward))
    camera.SetViewUp(*-down)
    renderer.ResetCameraClippingRange()


def save_picture(window, path):
    grab, writer = vtk.vtkWindowToImageFilter(), vtk.vtkPNGWriter()
    grab.SetInput(window)
    writer.SetInputConnection(grab.GetOutputPort())
    writer.SetFileName(path)
    writer.Write()


def main(path, side, frames, elevation, low, high, dx, dy, dz, fov=0, opacity=0, picture=None):
    side, frames, spacing = int(side), int(frames), [float(d) for d in (dx, dy, dz)]
    actor = volume_actor(tifffile.imread(path), spacing, float(low), float(high))
    if float(opacity):
        longest = np.ptp(np.reshape(actor.GetBounds(), (3, 2)), axis=1).max()
        light(actor, float(low), float(high), float(opacity) / longest)
    renderer, window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
    renderer.AddVolume(actor)
    camera, centre, fov = renderer.GetActiveCamera(), np.array(actor.GetCenter()), float(fov)
    camera.SetParallelProjection(not fov)
    camera.SetParallelScale(side / 2 * spacing[0])
    distance = 4 * np.linalg.norm(centre)
    if fov:
        camera.SetViewAngle(fov)
        distance = camera.GetParallelScale() / np.tan(np.radians(fov / 2))
    window.SetMultiSamples(0)
    window.SetSize(side, side)
    window.AddRenderer(renderer)

    seconds = []
    for frame in range(-2, frames):
        start = time.perf_counter()
        aim(renderer, centre, distance, 360 * frame / frames, float(elevation))
        window.Render()
        seconds.append(time.perf_counter() - start)
    if picture:
        save_picture(window, picture)
    print(json.dumps({"ms_per_frame": 1e3 * np.mean(seconds[2:])}))


if __name__ == "__main__":
    main(*sys.argv[1:])
