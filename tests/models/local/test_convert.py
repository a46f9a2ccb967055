import resource

import gguf
import numpy as np
import pytest

from roost.models.local.convert import convert
from roost.protocol.errors import RoostError
from tests.models.local.tiny import HEADS, WIDTH, write_checkpoint


def test_weights_survive_with_rotary_rows_interleaved(tmp_path):
    weights = write_checkpoint(tmp_path)
    convert(tmp_path, tmp_path / "out.gguf")
    tensors = gguf.GGUFReader(tmp_path / "out.gguf").tensors
    stored = {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in tensors}
    assert len(stored) == len(weights)
    assert np.allclose(stored["token_embd.weight"], weights["model.embed_tokens.weight"], atol=0.05)
    assert np.allclose(
        stored["blk.0.attn_v.weight"], weights["model.layers.0.self_attn.v_proj.weight"], atol=0.5
    )
    half = WIDTH // HEADS // 2
    for part in "qk":
        original = weights[f"model.layers.0.self_attn.{part}_proj.weight"]
        assert np.allclose(
            stored[f"blk.0.attn_{part}.weight"][:4], original[[0, half, 1, half + 1]], atol=0.5
        )


@pytest.mark.parametrize("keep", [0, 20, -100])
def test_a_truncated_checkpoint_leaves_nothing(tmp_path, keep):
    write_checkpoint(tmp_path / "in")
    weights = tmp_path / "in" / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:keep])
    with pytest.raises(RoostError, match="damaged"):
        convert(tmp_path / "in", tmp_path / "out.gguf")
    assert not list(tmp_path.glob("out*"))


def test_running_out_of_space_leaves_nothing(tiny_checkpoint, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError):
            convert(tiny_checkpoint, tmp_path / "out.gguf")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.glob("out*"))
