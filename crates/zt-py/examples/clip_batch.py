"""Sixteen evenly spaced frames of each movie, with one random crop and flip a clip.

python clip_batch.py MOVIE...
"""

import sys

import zt

if __name__ == "__main__":
    for batch in zt.batches(
        sys.argv[1:],
        8,
        name="video",
        frames=16,
        resize=(224, 224),
        random_crop=(0.3, 1.0),
        random_flip=True,
        normalize=(0.45, 0.225),
        channels_first=True,
    ):
        print(batch.array.shape, batch.array.dtype)
