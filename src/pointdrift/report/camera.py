"""The one camera of every 3D picture. Shapes have +Y up and face -Z."""

import numpy as np

#: Azimuth about the vertical, from +Z towards +X, and elevation, in degrees.
View = tuple[float, float]
#: Before the shape, a little aside and above.
VIEW: View = (-135, 20)


def camera_axes(view: View = VIEW) -> np.ndarray:
    """The viewer's right, up and backward directions, as rows."""
    azimuth, elevation = np.radians(view)
    right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
    backward = np.cos(elevation) * np.array([np.sin(azimuth), 0, np.cos(azimuth)]) + [0, np.sin(elevation), 0]
    return np.stack([right, np.cross(backward, right), backward])
