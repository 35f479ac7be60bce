"""fine_tune.py MODEL SEED [NAME]: adds noise to every weight of an ONNX model in place.

The graph stays as it is, unless it is given a new NAME. That renames its function, so no cache has its compiles.
"""

import sys

import numpy
import onnx

model = onnx.load(sys.argv[1])
if len(sys.argv) > 3:
    model.graph.name = sys.argv[3]
random = numpy.random.default_rng(int(sys.argv[2]))
for tensor in model.graph.initializer:
    if tensor.data_type == onnx.TensorProto.FLOAT and tensor.dims:
        values = onnx.numpy_helper.to_array(tensor)
        noise = random.standard_normal(values.shape, dtype=numpy.float32)
        tensor.raw_data = (values + noise / 1000).tobytes()
        tensor.ClearField("float_data")
onnx.save(model, sys.argv[1])
