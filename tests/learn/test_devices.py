"""Devices and backends are fixed when Keras loads, so each case runs in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).with_name("train_briefly.py")


def train_briefly(folder, devices=1, **environment):
    output = folder / f"{devices}{''.join(environment.values())}.npz"
    command = [sys.executable, SCRIPT, output, str(devices)]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    return np.load(output) if output.exists() else result.stderr


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    found = train_briefly(tmp_path_factory.mktemp("reference"))
    assert not isinstance(found, str), found
    return found


@pytest.mark.parametrize("backend", ["tensorflow", "jax"])
@pytest.mark.slow
def test_two_devices_take_the_steps_of_one(reference, tmp_path, backend):
    found = train_briefly(tmp_path, 2, KERAS_BACKEND=backend)
    assert not isinstance(found, str), found
    assert found["replicas"] == 2
    # TensorFlow normalises each replica's part of the batch on its own, as in the paper.
    for name in ("compact",) if backend == "tensorflow" else ("compact", "paper"):
        np.testing.assert_allclose(found[f"{name}_losses"], reference[f"{name}_losses"], rtol=1e-3)
        np.testing.assert_allclose(found[f"{name}_output"], reference[f"{name}_output"], atol=5e-3)
    assert found["paper_losses"][-1] < found["paper_losses"][0]


@pytest.mark.parametrize("precision", ["mixed_float16", "mixed_bfloat16"])
@pytest.mark.slow
def test_mixed_precision_follows_float32(reference, tmp_path, precision):
    found = train_briefly(tmp_path, PRECISION=precision)
    assert not isinstance(found, str), found
    assert found["policy"] == precision
    for name in ("compact", "paper"):
        np.testing.assert_allclose(found[f"{name}_losses"], reference[f"{name}_losses"], rtol=0.05)
        assert found[f"{name}_output"].dtype == np.float32


@pytest.mark.skipif(Path("/dev/nvidia0").exists(), reason="this machine has a GPU")
def test_a_gpu_that_cannot_be_used_is_an_error(tmp_path):
    message = train_briefly(tmp_path, CUDA_VISIBLE_DEVICES="0", DARKMAP_ALLOW_CPU="")
    assert "was given a GPU" in message and "DARKMAP_ALLOW_CPU=1" in message
