# python examples/sd21/export.py PIPELINE     writes the graphs and weights that are named here
# gfxkiln build examples/sd21 --accept inspected
name: sd21
profile: diffusion
chips: [gfx1100, gfx1201, gfx942]
modules:
  - name: clip
    source: clip.mlir
    weights: {model: clip.irpa}
  - name: unet
    source: unet.mlir
    weights: {model: unet.irpa}
  - name: vae_decode
    source: vae_decode.mlir
    weights: {model: vae_decode.irpa}
