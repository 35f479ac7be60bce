"""fine_tune.py MODEL SEED: adds noise to every weight of an ONNX model in place, and leaves its graph alone."""

import sys

import numpy
import onnx

model = onnx.load(sys.argv[1])
random = numpy.random.default_rng(int(sys.argv[2]))
for tensor in model.graph.initializer:
    if tensor.data_type == onnx.TensorProto.FLOAT and tensor.dims:
        values = onnx.numpy_helper.to_array(tensor)
        noise = random.standard_normal(values.shape, dtype=numpy.float32)
        tensor.raw_data = (values + noise / 1000).tobytes()
        tensor.ClearField("float_data")
onnx.save(model, sys.argv[1])
