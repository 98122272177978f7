"""Runs a transformer in the fastest number format that the processor has: bfloat16, int8 or float32."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Linear

_NARROWEST = 256  # hidden units; in a narrower model, converting numbers costs what it saves
_ATTENTION = "chaintag"  # the name of `_attention` in `transformers`
_HEADS_AT_ONCE = 2  # so that their scores stay in the processor's cache
_SMOOTHING = 0.5  # the share of an input's range that moves into the weights (Xiao et al., SmoothQuant)


def fastest_precision(model: Any) -> str:
    import torch

    if model.device.type != "cpu" or getattr(model.config, "hidden_size", 0) < _NARROWEST:
        return "float32"
    has = torch.cpu.get_capabilities()
    if has.get("avx512_bf16") or has.get("amx_bf16"):
        return "bfloat16"
    return "int8" if has.get("avx2") else "float32"


def convert(model: Any, precision: str, calibrate: Callable[[], object]) -> None:
    """Change the model in place, for inference only. `calibrate` runs it once on some fixed input."""
    import torch

    linears = [each for each in model.modules() if type(each) is torch.nn.Linear]
    if precision == "int8":
        for linear, largest in _input_ranges(linears, calibrate).items():
            _quantize(linear, largest)
    elif precision == "bfloat16":
        model.to(torch.bfloat16)
        if model.device.type == "cpu" and torch.ops.mkldnn._is_mkldnn_bf16_supported():
            _use_own_attention(model)
            for linear in linears:
                _pack(linear)


def _pack(linear: Linear) -> None:
    """Lay the weights out for oneDNN once. `Linear` would do it at every call."""
    import torch

    packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 1024)
    product = partial(torch.ops.mkldnn._linear_pointwise, attr="none", scalars=[], algorithm="")
    linear.forward = partial(product, W=packed, B=linear.bias)  # type: ignore[method-assign]


def _use_own_attention(model: Any) -> None:
    from transformers import AttentionInterface, AttentionMaskInterface

    if model.config._attn_implementation == "sdpa" and model._supports_attention_backend:
        AttentionInterface.register(_ATTENTION, _attention)
        AttentionMaskInterface.register(_ATTENTION, AttentionMaskInterface()["sdpa"])
        model.set_attn_implementation(_ATTENTION)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Plain products, which go through oneDNN. PyTorch's fused kernel takes twice as long in bfloat16."""
    import torch
    from transformers import AttentionInterface

    is_causal = options.get("is_causal") or getattr(module, "is_causal", True)
    is_plain = all(options.get(name) is None for name in ("position_bias", "softcap"))
    if (
        is_causal
        or not is_plain
        or key.shape != query.shape
        or (mask is not None and mask.dtype != torch.bool)
    ):
        return AttentionInterface()["sdpa"](module, query, key, value, mask, **options)
    query = query * (options.get("scaling") or query.shape[-1] ** -0.5)
    output = torch.empty_like(query)  # [batch, heads, time, size]
    for row in range(len(query)):
        hidden = None if mask is None or mask[row].all() else ~mask[row]
        for start in range(0, query.shape[1], _HEADS_AT_ONCE):
            heads = row, slice(start, start + _HEADS_AT_ONCE)
            scores = query[heads].contiguous() @ key[heads].contiguous().mT
            if hidden is not None:
                scores.masked_fill_(hidden, torch.finfo(scores.dtype).min)
            output[heads] = scores.softmax(-1) @ value[heads].contiguous()
    return output.transpose(1, 2).contiguous(), None


def _input_ranges(linears: list[Linear], calibrate: Callable[[], object]) -> dict[Linear, Tensor]:
    """For each layer that is used, the largest value that each of its inputs takes."""
    ranges = {}

    def note(linear: Linear, inputs: tuple[Tensor, ...]) -> None:
        ranges[linear] = inputs[0].abs().flatten(0, -2).amax(0)

    hooks = [linear.register_forward_pre_hook(note) for linear in linears]
    calibrate()
    for hook in hooks:
        hook.remove()
    return ranges


def _quantize(linear: Linear, largest_inputs: Tensor) -> None:
    """With a scale for each token and for each output. A few inputs are far larger than the rest, and would
    leave those no digits, so they are shrunk and their weights grown."""
    import torch

    weight = linear.weight.detach()
    shrink = weight.abs().amax(0).clamp(1e-5) ** (1 - _SMOOTHING) / largest_inputs.clamp(1e-5) ** _SMOOTHING
    # Without VNNI, the processor adds pairs of products in 16 bits, which full-range weights overflow.
    has = torch.cpu.get_capabilities()
    weights, weight_scales = _int8(
        weight / shrink, 127 if has.get("avx512_vnni") or has.get("avx_vnni") else 63
    )
    weights, weight_scales = weights.T.contiguous(), weight_scales.T

    def forward(inputs: Tensor) -> Tensor:
        numbers, scales = _int8(inputs.flatten(0, -2) * shrink, 127)
        outputs = torch._int_mm(numbers, weights).float().mul_(scales).mul_(weight_scales)
        return (outputs if linear.bias is None else outputs.add_(linear.bias)).unflatten(0, inputs.shape[:-1])

    linear.forward = forward  # type: ignore[method-assign, assignment]


def _int8(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """The rows as whole numbers, and the scale of each. `rows` is overwritten."""
    import torch

    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp(1e-8) / largest
    return rows.mul_(1 / scales).round_().to(torch.int8), scales
