import signal

import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.learn.backend import keras
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.learner import Learner
from darkmap.learn.schedules import learning_rate
from darkmap.learn.settings import Training
from darkmap.learn.training import fit, range_test

SLOPES = np.float32([[2], [-1], [0.5]])


def batch_at(step):
    inputs = np.random.default_rng(step).standard_normal((16, 3), np.float32)
    return inputs, inputs @ SLOPES


def linear():
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])


def train(checkpoints, settings, batches=batch_at, validation=lambda: [batch_at(10**6)]):
    learner = Learner(linear, keras.losses.mean_squared_error, settings, 0)
    return learner.network, fit(learner, batches, lambda: learner.evaluate(validation()), checkpoints)


def test_the_triangle_is_the_papers_equation_13():
    settings = Training(schedule="triangular", lowest_rate=3e-8, learning_rate=4e-5, cycle_steps=8)
    for t in range(20):
        assert learning_rate(settings, t) == pytest.approx(3e-8 + (4e-5 - 3e-8) / 4 * min(t % 8, 8 - t % 8))
    assert learning_rate(Training(schedule="constant", learning_rate=1e-3), 77) == 1e-3


def test_it_fits_and_keeps_the_three_checkpoints(tmp_path, provenance):
    checkpoints = Checkpoints(tmp_path, provenance)
    inputs, targets = batch_at(10**6)
    # The validation targets lie halfway, so that its loss is least before the end.
    settings = Training(epochs=12, steps_per_epoch=10, learning_rate=0.08)
    network, history = train(checkpoints, settings, validation=lambda: [(inputs, targets / 2)])
    np.testing.assert_allclose(network.get_weights()[0], SLOPES, atol=0.02)
    least = min(row["validation_loss"] for row in history)
    assert least < history[-1]["validation_loss"] / 2
    for name, expected in {"min_validation": least, "last": history[-1]["validation_loss"]}.items():
        checkpoints.restore(name, network.weights)
        assert np.mean((network.predict_on_batch(inputs) - targets / 2) ** 2) == pytest.approx(
            expected, rel=1e-4
        )
    assert checkpoints.has("min_training")


def test_an_interrupted_run_ends_like_an_unbroken_one(tmp_path, provenance):
    settings = Training(epochs=3, steps_per_epoch=7, learning_rate=0.05)
    unbroken, expected = train(Checkpoints(tmp_path / "a", provenance), settings)
    asked = []

    def failing(step):
        asked.append(step)
        if step == 17 and asked.count(17) == 1:
            raise KeyboardInterrupt
        return batch_at(step)

    with pytest.raises(KeyboardInterrupt):
        train(Checkpoints(tmp_path / "b", provenance), settings, failing)
    resumed, history = train(Checkpoints(tmp_path / "b", provenance), settings, failing)
    assert asked.count(0) == 1
    np.testing.assert_equal(resumed.get_weights(), unbroken.get_weights())
    assert [row["training_loss"] for row in history] == [row["training_loss"] for row in expected]


def test_sigterm_saves_the_very_step_and_exits(tmp_path, provenance):
    settings, checkpoints = Training(epochs=1, steps_per_epoch=40), Checkpoints(tmp_path / "a", provenance)

    def terminating(step):
        if step == 20:
            signal.raise_signal(signal.SIGTERM)
        return batch_at(step)

    with pytest.raises(SystemExit, match="143"):
        train(checkpoints, settings, terminating)
    assert 15 < checkpoints.restore("state", [])["step"] < 25
    unbroken = train(Checkpoints(tmp_path / "b", provenance), settings)[0]
    np.testing.assert_equal(train(checkpoints, settings)[0].get_weights(), unbroken.get_weights())


def test_the_range_test_is_flat_then_falls_then_rises():
    learner = Learner(linear, keras.losses.mean_squared_error, Training(), 0)
    losses = range_test(learner, lambda step: batch_at(0), np.geomspace(1e-9, 1e3, 300))
    assert losses[60] == pytest.approx(losses[0], rel=1e-3)
    assert min(losses) < losses[0] / 20
    assert max(losses[-10:]) > 100 * min(losses)


def test_an_undefined_validation_loss_is_never_the_best(tmp_path, provenance):
    checkpoints, (inputs, targets) = Checkpoints(tmp_path, provenance), batch_at(0)
    factors = iter([np.nan, 0, np.nan])
    settings = Training(epochs=3, steps_per_epoch=5, schedule="constant", learning_rate=0.1)
    network, history = train(checkpoints, settings, validation=lambda: [(inputs, targets * next(factors))])
    checkpoints.restore("min_validation", network.weights)
    assert np.mean(network.predict_on_batch(inputs) ** 2) == pytest.approx(
        history[1]["validation_loss"], rel=1e-5
    )


def test_the_state_is_alike_in_every_precision():
    learners = (Learner(linear, "mse", Training(precision=name), 0) for name in ("float32", "mixed_float16"))
    first, second = ([(variable.shape, variable.dtype) for variable in learner.state] for learner in learners)
    assert first == second


def test_other_settings_or_data_find_no_checkpoint(tmp_path, provenance):
    Checkpoints(tmp_path, provenance).save("state", [])
    assert Checkpoints(tmp_path, provenance).has("state")
    assert not Checkpoints(tmp_path, provenance | {"settings": {"seed": 2}}).has("state")
    assert not Checkpoints(tmp_path, provenance | {"inputs": {"grid.h5": "sha256:0"}}).has("state")


def test_a_flipped_byte_in_a_checkpoint_is_noticed(tmp_path, provenance):
    checkpoints, variable = Checkpoints(tmp_path, provenance), keras.Variable(np.ones(10**5, np.float32))
    checkpoints.save("state", [variable])
    with (checkpoints.folder / "state.h5").open("r+b") as file:
        file.seek(200_000)
        file.write(b"\x55")
    with pytest.raises(InputError, match=r"state\.h5 is damaged"):
        checkpoints.restore("state", [variable])


def test_divergence_names_the_remedy(tmp_path, provenance):
    with pytest.raises(InputError, match="learning_rate"):
        train(
            Checkpoints(tmp_path, provenance),
            Training(),
            lambda step: (batch_at(step)[0], np.full((16, 1), np.inf)),
        )
