"""Exports Stable Diffusion 2.1 base as the three modules of gfxkiln.yaml: f16, one 512x512 image, 64 tokens.

pip install torch==2.6.0 diffusers==0.33.1 transformers==4.48.3 iree-turbine==3.9.0 iree-base-compiler==3.9.0
"""
# torch has no types where it is not installed, and its Module is subclassed here.
# mypy: disable-error-code="misc"

import argparse
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL, UNet2DConditionModel
from iree.turbine import aot
from transformers import CLIPTextModel

TOKENS = 64
LATENT_SIDE = 64
# Classifier-free guidance runs the unet with and without the prompt.
GUIDANCE_BATCH = 2


class Clip(torch.nn.Module):
    def __init__(self, pipeline: str) -> None:
        super().__init__()
        self.model = CLIPTextModel.from_pretrained(
            pipeline, subfolder="text_encoder", attn_implementation="eager"
        )

    def examples(self) -> tuple[Any, ...]:
        return (torch.zeros(1, TOKENS, dtype=torch.int64),)

    def forward(self, token_ids: Any) -> Any:
        return self.model(token_ids).last_hidden_state


class Unet(torch.nn.Module):
    def __init__(self, pipeline: str) -> None:
        super().__init__()
        self.model = UNet2DConditionModel.from_pretrained(pipeline, subfolder="unet")

    def examples(self) -> tuple[Any, ...]:
        config = self.model.config
        latents = (GUIDANCE_BATCH, config.in_channels, LATENT_SIDE, LATENT_SIDE)
        prompt = (GUIDANCE_BATCH, TOKENS, config.cross_attention_dim)
        return tuple(
            torch.zeros(shape, dtype=torch.float16) for shape in (latents, (1,), prompt)
        )

    def forward(self, latents: Any, timestep: Any, prompt: Any) -> Any:
        return self.model(latents, timestep, encoder_hidden_states=prompt).sample


class VaeDecode(torch.nn.Module):
    def __init__(self, pipeline: str) -> None:
        super().__init__()
        whole = AutoencoderKL.from_pretrained(pipeline, subfolder="vae")
        self.channels = whole.config.latent_channels
        self.scaling = whole.config.scaling_factor
        self.model = torch.nn.Sequential(whole.post_quant_conv, whole.decoder)

    def examples(self) -> tuple[Any, ...]:
        return (
            torch.zeros(
                1, self.channels, LATENT_SIDE, LATENT_SIDE, dtype=torch.float16
            ),
        )

    def forward(self, latents: Any) -> Any:
        return self.model(latents / self.scaling)


MODULES: dict[str, Any] = {"clip": Clip, "unet": Unet, "vae_decode": VaeDecode}


def export(name: str, pipeline: str, folder: Path) -> None:
    module = MODULES[name](pipeline).half().eval().requires_grad_(False)
    aot.externalize_module_parameters(module, external_scope="model")
    exported = aot.export(
        module,
        args=module.examples(),
        module_name=name,
        function_name="main",
        strict_export=False,
    )
    exported.save_mlir(folder / f"{name}.mlir")
    aot.save_module_parameters(folder / f"{name}.irpa", module)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pipeline", help="a diffusers pipeline: its folder, or its name on a model hub"
    )
    parser.add_argument(
        "--module",
        action="append",
        choices=list(MODULES),
        help="export only this; may repeat",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(__file__).parent,
        help="by default, beside gfxkiln.yaml",
    )
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in arguments.module or MODULES:
        export(name, arguments.pipeline, arguments.output)
        print(f"Wrote {name}.mlir and {name}.irpa in {arguments.output}")


if __name__ == "__main__":
    main()
