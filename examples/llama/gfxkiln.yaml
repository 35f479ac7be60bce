# gfxkiln build examples/llama --chip gfx1100,gfx942,cpu --accept inspected
name: llama
profile: llm
chips: [cpu, "cpu:host"]
files: [tokenizer.json]
modules:
  - name: decoder
    source: decoder.mlir
    weights:
      model: [model-00001-of-00002.safetensors, model-00002-of-00002.safetensors]
    checks:
      # make_model.py computed logits.npy in double precision, without IREE. The model rounds to f16 before each matmul.
      - function: prefill
        inputs: [ids.npy]
        expect: [logits.npy]
        atol: 2.0e-2
        rtol: 1.0e-2
