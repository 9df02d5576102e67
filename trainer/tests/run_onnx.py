"""Checks an ONNX file, and prints onnxruntime's answer for each row of a JSON list."""

import json
import sys
from pathlib import Path

import numpy
import onnx
import onnxruntime

model, rows = sys.argv[1:]
onnx.checker.check_model(model, full_check=True)
inputs = numpy.array(json.loads(Path(rows).read_text()), dtype=numpy.float32)
(times,) = onnxruntime.InferenceSession(model).run(None, {"inputs": inputs})
print(*times.ravel().tolist(), sep="\n")
