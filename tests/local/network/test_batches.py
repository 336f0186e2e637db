import numpy as np
import pytest

from darkmap.fields.cubes import SYMMETRIES, reflected, voxel_positions
from darkmap.local.features.channels import Encoding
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
    mirrored = type(seen)(**vars(seen) | {"direction": -seen.direction})  # which keeps the mask exactly
    found, expected = split.channels(seen).reflected((-1, -1, -1)), split.channels(mirrored)
    for name, array in expected.arrays.items():
        np.testing.assert_allclose(found.arrays[name], array, atol=5e-3)
    np.testing.assert_allclose(found.grouped.galaxies.position, expected.grouped.galaxies.position, atol=5e-3)
    np.testing.assert_allclose(found.grouped.flow, expected.grouped.flow, atol=0.5)


def test_inputs_noise_and_truths_stay_aligned_in_every_view(batches):
    split = batches()
    for step in range(8):
        inputs, truths = split.drawn(step)
        truth = np.log(truths["mean"][0] + 0.1)
        for tracer in (inputs["galaxies"][0, ..., 0], np.log1p(inputs["haloes"][0, 1, 0])):
            matches = [
                np.corrcoef(view.of_cube(tracer).ravel(), truth.ravel())[0, 1] for view in SYMMETRIES[:8]
            ]
            assert np.argmax(matches) == 0
        assert (np.sum(inputs["smooth"][..., :3] * truths["flow"], axis=(0, 1, 2, 3)) > 0).all()
        assert abs(np.corrcoef(inputs["grain"].reshape(2, -1))[0, 1]) < 0.03
        assert inputs["grain"].std() == pytest.approx(1, abs=0.02)


def test_a_batch_depends_on_its_step_alone_and_each_mock_comes_once_in_each_view(batches):
    unbroken = batches(network={"depth": 2, "posterior": False})
    truths = [unbroken.drawn(step)[1]["mean"] for step in range(200)]
    np.testing.assert_equal(batches(network={"depth": 2, "posterior": False}).drawn(77), unbroken.drawn(77))
    returns = [truth for truth in truths if np.array_equal(np.sort(truth, None), np.sort(truths[0], None))]
    assert all(
        any(np.array_equal(view.of_cube(truths[0][0]), one[0]) for one in returns) for view in SYMMETRIES[:8]
    )
