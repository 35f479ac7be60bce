# gfxkiln build examples/attention --chip gfx1100,gfx942,gfx1201,cpu --accept inspected
name: attention
chips: [cpu]
modules:
  - name: attention
    source: attention.mlir
    weights: {model: weights.safetensors}
    checks:
      # make_data.py computed expected.npy in double precision, without IREE.
      - function: main
        inputs: [input.npy]
        expect: [expected.npy]
