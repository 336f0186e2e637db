from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from scipy.integrate import quad

from darkmap.errors import InputError
from darkmap.fields.cubes import SYMMETRIES, gather, voxel_positions
from darkmap.fields.frames import angles, to_galactic
from darkmap.io.catalog import read_catalog
from darkmap.io.products import read_cubes
from darkmap.io.store import read_arrays, write_arrays
from darkmap.local.features.channels import Channels, Encoding
from darkmap.local.features.survey_model import model_survey
from darkmap.local.settings import Variations
from darkmap.local.survey.mock_catalog import write_mock_catalog
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.selection_function import read_survey


def test_the_papers_channels_equal_histograms_of_the_box(method, split_files, rng):
    mocks = Mocks(split_files, None, drop_flagged=False)
    galaxies, own = mocks.galaxies, mocks.subcubes["row"][0]
    symmetry = SYMMETRIES[13]
    offset = symmetry.of_vectors((galaxies["position"] - mocks.subcubes["corner"][0] * 1.25 + 30) % 60 - 30)
    motion = symmetry.of_vectors(galaxies["velocity"] - galaxies["velocity"][own])
    radial = np.sum(motion * offset, axis=1) / np.linalg.norm(offset, axis=1)
    kept = (galaxies["magnitude"] < -15) & (np.abs(angles(to_galactic(offset))[1]) > 10)
    kept[own] = False
    counts, total = (
        np.histogramdd(offset[kept], 32, [(-20, 20)] * 3, weights=w)[0] for w in (None, radial[kept])
    )

    channels = Channels(Encoding.default(method(recipe="paper"), None))(
        mocks.observe(0, symmetry, rng)
    ).arrays["galaxies"]

    np.testing.assert_array_equal(channels[..., 0], counts)
    np.testing.assert_allclose(channels[..., 1], total / np.maximum(counts, 1), atol=0.01)


def test_galaxies_and_dark_matter_stay_aligned_under_every_symmetry(method, split_files, rng):
    mocks, channels = (
        Mocks(split_files, None, drop_flagged=False),
        Channels(Encoding.default(method(recipe="paper"), None)),
    )
    for symmetry in SYMMETRIES:
        truth = mocks.truth(1, symmetry)
        counts = channels(mocks.observe(1, symmetry, rng)).arrays["galaxies"][..., 0]
        shifted = [np.sum(counts * np.roll(truth, step, axis)) for step in (-1, 1) for axis in range(3)]
        assert np.sum(counts * truth) > 1.3 * max(shifted)


def test_errors_move_the_modulus_and_keep_what_was_observed(split_files, survey, rng):
    before = Mocks(split_files, survey, drop_flagged=True).fixed(0)
    after = before.perturbed(rng)
    shift = 5 * np.log10(after.distance / before.distance)
    assert np.std(shift / before.error) == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(after.magnitude + shift, before.magnitude)
    np.testing.assert_array_equal(after.velocity, before.velocity)


def test_survey_mocks_are_as_sparse_and_noisy_as_cf3(method, split_files, survey):
    mocks = Mocks(split_files, survey, drop_flagged=True)
    seen = [mocks.fixed(index).selected(method().targets, 40) for index in range(len(mocks))]
    assert np.mean([len(one) for one in seen]) == pytest.approx(1681, rel=0.25)
    assert np.median(np.concatenate([one.error for one in seen])) == 0.3
    np.testing.assert_array_equal(mocks.fixed(3).distance, mocks.fixed(3).distance)


def test_the_survey_channels_mark_the_mask_and_the_errors(method, split_files, survey):
    channels, seen = (
        Channels(Encoding.default(method(), survey)),
        Mocks(split_files, survey, drop_flagged=True).fixed(0),
    )

    def named(observed):
        arrays = channels(observed).arrays.values()
        return dict(
            zip(
                chain(*channels.names.values()),
                (cube for array in arrays for cube in np.moveaxis(array, -1, 0)),
            )
        )

    cubes = named(seen)
    np.testing.assert_array_equal(cubes["mask"], np.abs(angles(to_galactic(voxel_positions(16, 40)))[1]) < 10)
    assert cubes["completeness"][8, 8, 8] > 0.75 > 0.25 > cubes["completeness"][8, 15, 8]
    assert named(replace(seen, error=seen.error / 10))["precision"].sum() > 1.5 * cubes["precision"].sum()
    empty = channels(seen[:0]).arrays["galaxies"]
    # All that remains is the Milky Way's own halo, in the eight voxels around the observer.
    assert np.count_nonzero(empty) == 8 and named(seen[:0])["halo_mass"][15:17, 15:17, 15:17].all()


@pytest.mark.parametrize("recipe", ["survey", "paper"])
def test_without_velocities_no_channel_depends_on_a_redshift(method, split_files, survey, recipe):
    seen = Mocks(split_files, survey, drop_flagged=True).fixed(0)
    channels = Channels(Encoding.default(method(recipe=recipe, inputs={"velocities": False}), survey))
    np.testing.assert_equal(channels(seen).arrays, channels(replace(seen, velocity=0 * seen.velocity)).arrays)


def test_the_true_flow_is_that_of_the_galaxies_under_every_symmetry(split_files, rng):
    mocks = Mocks(split_files, None, drop_flagged=True)
    for symmetry in SYMMETRIES[::5]:
        seen = mocks.observe(2, symmetry, rng)
        seen = seen[seen.distance < 18]
        flow = np.sum(gather(mocks.true_flow(2, symmetry), 40.0, seen.position) * seen.direction, axis=1)
        assert np.corrcoef(flow, seen.peculiar_velocity)[0, 1] > 0.6
        assert np.mean(flow - seen.peculiar_velocity) == pytest.approx(0, abs=25)


@pytest.mark.parametrize("redshifts", [False, True])
def test_the_mock_catalogue_reads_back_as_the_mock(split_files, redshifts, tmp_path, provenance):
    catalog, truth, survey_file = (tmp_path / name for name in ("mock.ecsv", "truth.fits", "survey.json"))
    model_survey(galaxies=split_files[0], output=survey_file, redshifts=redshifts, provenance=provenance)
    write_mock_catalog(
        test=split_files, survey=survey_file, catalog=catalog, truth=truth, provenance=provenance
    )
    mocks = Mocks(split_files, read_survey(survey_file)[0], drop_flagged=True)
    seen, density = mocks.fixed(0), mocks.truth(0)
    assert seen.measured.all() != redshifts
    read = ObservedGalaxies.from_catalog(read_catalog(catalog), 0.75)
    np.testing.assert_allclose(read.position, seen.position, atol=5e-3)
    np.testing.assert_array_equal(read.error, seen.error)
    np.testing.assert_allclose(read.magnitude, seen.magnitude, atol=1e-3)
    np.testing.assert_array_equal(read_cubes(truth)["DENSITY"], density)


def test_galaxies_that_do_not_trace_the_snapshot_are_refused(split_files, tmp_path, provenance):
    grid = read_arrays(split_files[1])
    write_arrays(tmp_path / "other.h5", grid.values | {"density": grid["density"][::-1]}, provenance)
    with pytest.raises(InputError, match="belong to another box"):
        Mocks([split_files[0], tmp_path / "other.h5", split_files[2]], None, drop_flagged=True)


def test_each_mock_has_its_own_zero_points_and_galaxy_halo_relation(split_files, survey, rng):
    deep = survey.model_copy(
        update={"midpoint": 16, "errors": [[1e-3] * 10] * 5, "zero_point": 0.3, "variations": Variations()}
    )
    mocks, offsets = Mocks(split_files, deep, drop_flagged=True), []
    for _ in range(60):
        exact = mocks.listed(0, SYMMETRIES[0], rng)
        true = mocks.galaxies["magnitude"][exact.row]
        pivot = (abs(true + 19) < 0.5) & (exact.distance < 15)
        change, central = exact.magnitude - true, mocks.galaxies["central"][exact.row]
        modulus = np.mean(5 * np.log10(deep.measure(exact, rng).distance / exact.distance))
        offsets.append((modulus, change[pivot & central].mean(), change[pivot & ~central].mean()))
    np.testing.assert_allclose(np.mean(offsets, axis=0), (0, 0.3, 0.3), atol=0.1)
    np.testing.assert_allclose(np.std(offsets, axis=0), (0.07, 0.1, 0.28), rtol=0.35)


def test_k_magnitudes_have_the_published_counts_and_the_real_colours(split_files, survey, cf3):
    galaxies = read_arrays(split_files[0])
    brighter_than_knee = 0.0116 * quad(lambda x: x**-1.09 * np.exp(-x), 1, np.inf)[0]
    assert np.sum(galaxies["k_magnitude"] < -24.2) / 60**3 == pytest.approx(brighter_than_knee, rel=0.02)
    real, mock = (
        ObservedGalaxies.from_catalog(read_catalog(cf3), 0.75),
        Mocks(split_files, survey, drop_flagged=True).fixed(0),
    )
    ours, theirs = (
        np.nanpercentile(seen.colour[seen.magnitude < -19], (16, 50, 84)) for seen in (mock, real)
    )
    np.testing.assert_allclose(ours, theirs, atol=0.4)
