"""MP4 and AVI, which are all that many ultrasound scanners export. They hold no scale."""

from pathlib import Path

import av
import numpy as np

from radseg.errors import RadSegError
from radseg.imaging.image import Header, Image
from radseg.imaging.limits import check_size


def read_video(path: Path) -> Image:
    with path.open("rb") as file, av.open(file, "r") as container:
        if not container.streams.video:
            raise RadSegError("it holds no video")
        stream = container.streams.video[0]
        frames: list[np.ndarray] = []
        check_size(stream.width, stream.height, stream.frames or 1)
        for frame in container.decode(stream):
            check_size(frame.width, frame.height, len(frames) + 1)  # The header's count is only a claim.
            turns = round(frame.rotation / 90)
            frames.append(np.rot90(frame.to_ndarray(format="gray"), turns))
        if len(frames) < max(1, 0.9 * stream.frames):
            raise RadSegError("it is cut short")
        aspect = (float(stream.sample_aspect_ratio or 1), 1.0)[:: -1 if turns % 2 else 1]
        header = Header(frame_seconds=float(1 / stream.average_rate) if stream.average_rate else None)
    return Image(np.stack(frames)[:, None], np.diag((*aspect, 1.0, 1.0)), header=header)
