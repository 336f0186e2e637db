from dataclasses import replace

import numpy as np
import pytest

from darkmap.fields.cubes import SYMMETRIES, reflected, voxel_positions
from darkmap.local.features.channels import Encoding, mirrored
from darkmap.local.network.batches import Batches


@pytest.fixture(scope="module")
def batches(split_files, method, survey):
    return lambda **model: Batches(split_files, Encoding.default(method(**model), survey), 1)


@pytest.mark.parametrize("symmetry", SYMMETRIES[:8])
def test_a_reflection_leaves_a_radial_field_alone_and_moves_a_scalar(rng, symmetry):
    cube = np.concatenate([voxel_positions(6, 3), rng.random((6, 6, 6, 1))], axis=-1, dtype=np.float32)
    found = reflected(cube, symmetry.signs, vectors=True)
    np.testing.assert_array_equal(found[..., :3], cube[..., :3])
    np.testing.assert_array_equal(found[..., 3], symmetry.of_cube(cube[..., 3]))


def test_a_reflected_mock_is_the_encoding_of_the_reflected_catalogue(batches):
    split = batches()
    seen = split.mocks.fixed(0)
    opposite = replace(seen, direction=-seen.direction)  # which keeps the mask exactly
    found = mirrored(split.channels(seen).arrays, (-1, -1, -1))
    for name, array in split.channels(opposite).arrays.items():
        np.testing.assert_allclose(found[name], array, atol=5e-3)


def test_inputs_and_truths_stay_aligned_in_every_view(batches):
    split = batches()
    for step in range(8):
        inputs, truths = split.drawn(step)
        truth, tracer = np.log(truths["mean"][0] + 0.1), inputs["galaxies"][0, ..., 0]
        assert (
            np.argmax(
                [np.corrcoef(view.of_cube(tracer).ravel(), truth.ravel())[0, 1] for view in SYMMETRIES[:8]]
            )
            == 0
        )
        assert (np.sum(inputs["smooth"][..., :3] * truths["flow"], axis=(0, 1, 2, 3)) > 0).all()


def test_an_inner_levels_parent_is_its_own_truth_in_larger_voxels(split_files, inner_grid, method, survey):
    encoding = Encoding.default(method(cube={"side": 20}), survey, [method().cube])
    split = Batches([*split_files, inner_grid], encoding, 1, more=[*split_files, inner_grid])
    assert len(split.observers) == 2 * len(split.mocks)
    for step in range(8):
        inputs, truths = split.drawn(step)
        coarse = truths["mean"][0].reshape((16, 2) * 3).mean(axis=(1, 3, 5))
        assert np.corrcoef(np.log10(coarse + 0.03).ravel(), inputs["parent"][0, ..., 3].ravel())[0, 1] > 0.96
        assert np.std(inputs["parent"][..., :3] - truths["flow"]) < 0.25 * truths["flow"].std()


def test_a_batch_depends_on_its_step_alone_and_each_mock_comes_once_in_each_view(batches):
    unbroken = batches(network={"depth": 2, "posterior": False})
    truths = [unbroken.drawn(step)[1]["mean"] for step in range(200)]
    np.testing.assert_equal(batches(network={"depth": 2, "posterior": False}).drawn(77), unbroken.drawn(77))
    returns = [truth for truth in truths if np.array_equal(np.sort(truth, None), np.sort(truths[0], None))]
    assert all(
        any(np.array_equal(view.of_cube(truths[0][0]), one[0]) for one in returns) for view in SYMMETRIES[:8]
    )
