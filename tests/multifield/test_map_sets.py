import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.multifield.map_sets import MapSet, Suites, transformed
from darkmap.multifield.scaling import Scaling
from darkmap.multifield.settings import Method

TEMPERATURE = "Maps_T_toy_LH_z=0.00.npy"


def test_the_splits_are_the_papers_and_share_no_simulation(write_suite):
    maps = MapSet(write_suite(1000, pixels=2).model_copy(update={"validation": 50, "test": 50}), ["T"])
    order = np.arange(1000)
    np.random.RandomState(1).shuffle(order)
    for split, expected in {"train": order[:900], "validation": order[900:950], "test": order[950:]}.items():
        assert sorted(maps.rows(split) // 15) == sorted(expected.repeat(15))


def test_the_scaling_sees_only_training_maps_and_empty_stellar_pixels_are_normal(write_suite):
    maps = Suites([source := write_suite(8)], ["T", "Mstar"])
    before = Scaling.fit(maps, method := Method(fields=maps.fields, training={"batch_size": 2}), {})
    (inputs,) = before.inputs(maps, maps.rows("train"), np.empty((60, 0)))
    np.testing.assert_allclose(
        [inputs.mean(axis=(0, 1, 2), dtype=float), inputs.std(axis=(0, 1, 2), dtype=float)],
        [[0, 0], [1, 1]],
        atol=1e-4,
    )
    relative = maps.logs(maps.rows("test"), relative=True)
    np.load(source.folder / TEMPERATURE, "r+")[maps.rows("test")] *= 100
    assert Scaling.fit(maps, method, {}) == before
    np.testing.assert_allclose(maps.logs(maps.rows("test"), relative=True), relative, atol=1e-5)


@pytest.mark.parametrize(
    ("value", "fault"), [(np.nan, "not finite"), (np.inf, "not finite"), (-1, "negative"), (0, "zero")]
)
def test_a_pixel_without_a_logarithm_is_named(write_suite, value, fault):
    source = write_suite(4)
    np.load(source.folder / TEMPERATURE, "r+")[17, 3, 4] = value
    with pytest.raises(InputError, match=f"Maps_T.*map 17: a pixel of T is {fault}"):
        MapSet(source, ["T"]).logs(np.arange(10, 20), relative=True)


def test_a_missing_field_wrong_labels_and_a_short_file_are_named(write_suite):
    source = write_suite(4)
    with pytest.raises(InputError, match=r"toy has no field B.*Choose among T, Mstar"):
        MapSet(source, ["T", "B"])
    with pytest.raises(InputError, match=r"lists 5 simulations.*holds 60 maps"):
        MapSet(source.model_copy(update={"labels": write_suite(5).labels}), ["T"])
    (path := source.folder / TEMPERATURE).write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match="cut short"):
        MapSet(source, ["T"])


def test_the_eight_symmetries_differ():
    assert len({transformed(np.arange(4).reshape(2, 2, 1), index).tobytes() for index in range(8)}) == 8


def test_twin_suites_must_hold_out_the_same_simulations(write_suite):
    first, twin, other = write_suite(12), write_suite(12), write_suite(8, seed=1)
    maps = Suites([first, twin, other], ["T"])
    rows, last = maps.rows("test"), MapSet(other, ["T"])
    np.testing.assert_array_equal(maps.values(rows)[-30:], last.values(last.rows("test")))
    np.testing.assert_array_equal(
        maps.truth(rows, ["sigma_8"])[-1], last.labels.iloc[last.rows("test")[-1] // 15, 1:]
    )
    with pytest.raises(InputError, match="twin simulations"):
        Suites([first, twin.model_copy(update={"test": 1})], ["T"])
