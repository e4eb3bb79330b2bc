"""Reading movies back, without the library."""

import json
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from support.files import read_png


def frame_paths(folder):
    return sorted(Path(folder).glob("*.png"))


def read_frames(folder):
    return np.array([read_png(path) for path in frame_paths(folder)])


def read_scenes(folder):
    return [json.loads(Image.open(path).text["spimray"]) for path in frame_paths(folder)]


def describe_video(path):
    words = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", f"file:{path}"]
    return json.loads(subprocess.check_output(words))["streams"][0]


def read_video(path, shape, *before):
    """Frames of RGBA. `before` are options for the input."""
    words = ["ffmpeg", "-v", "error", *before, "-i", f"file:{path}", "-vsync", "passthrough"]
    raw = subprocess.check_output([*words, "-f", "rawvideo", "-pix_fmt", "rgba", "-"])
    return np.frombuffer(raw, np.uint8).reshape(-1, *shape, 4)
