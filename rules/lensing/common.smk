# Paths and look-ups of the lensing analysis.

from darkmap.io.settings import CONE_FILES, CUBE_FILES, CUBE_FOLDERS
from darkmap.lensing import patterns
from darkmap.lensing.settings import PEAK_COUNTS, BuiltInMaps, MapFiles, PublishedCubes
from darkmap.simulate.settings import Cones

LENSING = SETTINGS.lensing
KAPPA, CLASSIFIERS, LEVELS = LENSING.maps, LENSING.classifiers, LENSING.levels
FROM_CUBES = isinstance(KAPPA, PublishedCubes)
SURVEY_FILES = [
    path for path in (getattr(KAPPA, "mask", None), LENSING.survey and LENSING.survey.n_of_z) if path
]

LENS = f"{RUN}/lensing"
CONE_SHARE = f"{LENS}/cones/{{model}}/{{job}}"
REDUCED = f"{LENS}/reduced/noise{{noise}}/{{job}}.h5"
REPEATS = f"{LENS}/repeats/{{classifier}}_noise{{noise}}/{{job}}"
LENSING_MODEL = f"{LENS}/models/{{classifier}}_noise{{noise}}"
LENSING_SCORES = f"{LENS}/scores/{{classifier}}_noise{{noise}}.json"
LENSING_EXAMPLE = f"{LENS}/example.h5"
CUBE_RECEIPT = f"{SETTINGS.downloads}/mgcnn/{{folder}}/receipt.json"


wildcard_constraints:
    classifier="|".join(map(re.escape, CLASSIFIERS)),
    noise="|".join(map(re.escape, LEVELS)),


def map_files():
    """Return the settings by which the maps are listed. The built-in ones are files like any others."""
    if isinstance(KAPPA, MapFiles):
        return KAPPA.plain()
    files = f"{LENS}/cones/{{model}}/*/{CONE_FILES}"
    return {"files": files, "models": list(KAPPA.models), "label": KAPPA.title} | KAPPA.plain("mask")


def reduced_maps(noise):
    """Return what the classifiers of one noise level read."""
    if FROM_CUBES:
        return [CUBE_RECEIPT.format(folder=CUBE_FOLDERS[LEVELS[noise]])]
    return expand(REDUCED, noise=noise, job=range(LENSING.reduce_jobs))


def kappa_content(wildcards):
    given = [content(patterns.files(KAPPA.files))] if isinstance(KAPPA, MapFiles) else []
    return [*given, content(SURVEY_FILES)]


def cube_content(noise):
    if not FROM_CUBES:
        return []
    receipt = Path(*reduced_maps(noise))
    return altered(receipt, map(receipt.with_name, CUBE_FILES.values()))


def repeat_jobs():
    return min(LENSING.repeat_jobs, LENSING.repeats)


def repeat_range(wildcards):
    return [LENSING.repeats * (int(wildcards.job) + end) // repeat_jobs() for end in (0, 1)]


def lensing_scores(*names):
    return expand(LENSING_SCORES, classifier=names, noise=LEVELS)


def classifiers(*, networks):
    """Return a pattern of the classifiers that are networks, or of the others."""
    names = (
        re.escape(name) for name, one in CLASSIFIERS.items() if (one.architecture == "paper") == networks
    )
    return f"{THIS_RUN.unless_kept(f'{LENS}/repeats', 2)}(?:{'|'.join(names) or '(?!)'})"
