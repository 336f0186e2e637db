import re
import shutil
from pathlib import Path

import pytest

from darkmap.runs import code_digest

SCRIPTS = Path(__file__).parents[2] / "workflow/scripts"
TRAINING = {"train", "range_test"}


def digests():
    for cached in (code_digest.code_digest, code_digest._read, code_digest._locate):
        cached.cache_clear()
    return {
        re.sub(r"^local/\w+/", "", str(path.relative_to(SCRIPTS).with_suffix(""))): code_digest.code_digest(
            path
        )
        for path in SCRIPTS.rglob("*.py")
    }


@pytest.fixture(scope="module")
def rerun_by(tmp_path_factory):
    """Return the scripts whose digest changes when every `old` in the package becomes `new`."""
    package = shutil.copytree(
        code_digest.PACKAGE,
        tmp_path_factory.mktemp("code") / "darkmap",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    originals = {path: path.read_text() for path in package.rglob("*.py") if path.parent.name != "runs"}

    def edit(*pairs):
        for old, _ in pairs:
            assert any(old in text for text in originals.values()), old
        for path, text in originals.items():
            for old, new in pairs:
                text = text.replace(old, new)
            path.write_text(text)
        return {name for name, digest in digests().items() if digest != before[name]}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(code_digest, "PACKAGE", package)
        before = digests()
        yield edit
    digests()


def test_messages_documentation_checks_and_plumbing_rerun_nothing(rerun_by):
    assert not rerun_by(
        ("There is no room on the disk", "The disk is full"),
        ("Fetch it again.", "Download it once more."),
        ("Check the units and h", "Look at the units"),
        ("Use fewer cells.", "Lower the cells."),
        ("Correct the value, leave it blank", "Mend the value"),
        ("Resuming at step", "Going on at step"),
        ('"training steps"', '"steps"'),
        ("Return the distance modulus of", "Give the distance modulus of"),
        ("def modulus(distance: np.ndarray,", "def modulus(distance: np.typing.NDArray,"),
        ("FEWEST_GALAXIES = 50", "FEWEST_GALAXIES = 60"),
        ("MAPPED_BYTES = 2**23", "MAPPED_BYTES = 2**24"),
        ("\ndef modulus(", "\ndef unused():\n    return 1\n\n\ndef modulus("),
    )


@pytest.mark.parametrize(
    ("old", "new", "rerun", "spared"),
    [
        ("SPHERE_RADIUS = 2.0", "SPHERE_RADIUS = 3.0", {"score", "calibrate"}, {*TRAINING, "predict"}),
        (
            "SOLVED_TIMES = (-3.2",
            "SOLVED_TIMES = (-3.0",
            {"sample", "score", "calibrate"},
            TRAINING,
        ),
        ("MOST_SAMPLES = 39, ", "MOST_SAMPLES = 59, ", {"calibrate", "score"}, TRAINING),
        ("edge <= side / 2", "edge < side / 2", {"products", "realize"}, TRAINING),
        (
            "self.epochs * self.steps_per_epoch",
            "self.epochs",
            {"train", "multifield/train", "lensing/train"},
            {"grid"},
        ),
        (
            "UPDATE_RMS = 0.2",
            "UPDATE_RMS = 0.3",
            {*TRAINING, "multifield/train"},
            {"predict", "score", "calibrate"},
        ),
        ("KNEE, ROOT = 200.0", "KNEE, ROOT = 100.0", {"train", "sample"}, {"survey_model", "figures/slices"}),
        ("import expit", "import logit as expit", {"train", "mock_catalog"}, {"grid"}),
    ],
)
def test_an_edit_reruns_what_it_can_change(rerun_by, old, new, rerun, spared):
    found = rerun_by((old, new))
    assert found >= rerun and not found & spared
