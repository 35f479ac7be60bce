# gfxkiln build examples/minilm --accept inspected
name: minilm
chips: [gfx1100, gfx942, vulkan, cpu, "cpu:host"]
files:
  - hf://Xenova/all-MiniLM-L6-v2/tokenizer.json
modules:
  - name: encoder
    source: hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx
    onnx:
      opset: 17
      dimensions: {batch_size: 1, sequence_length: 32}
    checks:
      # `python compare.py --write-check` made these files with onnxruntime, without IREE.
      - function: torch_jit
        inputs: [input_ids.npy, attention_mask.npy, "1x32xi64=0"]
        expect: [last_hidden_state.npy]
        atol: 1.0e-4
        rtol: 0
        repeats: 5
