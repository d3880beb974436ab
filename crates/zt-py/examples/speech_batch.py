"""Recordings of any format, rate and length as one padded batch at 16 kHz, with its mask.

python speech_batch.py FILE...
"""

import sys

import numpy as np
import zt

if __name__ == "__main__":
    batch = zt.load_batch(sys.argv[1:], name="audio", rate=16000, mono=True)
    assert batch.lengths is not None
    waveforms = batch.array[..., 0]
    is_real = np.arange(waveforms.shape[1]) < batch.lengths[:, None]
    print(waveforms.shape, waveforms.dtype, is_real.sum(axis=1).tolist())
