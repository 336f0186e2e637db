"""Which networks a run must train, and which tests it must score. Read by the workflow's rules."""

from darkmap.local.settings import SPLITS, Local, Model, Split

LINEAR_REGRESSION, SMOOTHED_COUNTS, WIENER_FILTER = "linear regression", "smoothed counts", "Wiener filter"


def sharing(model: Model, split: Split) -> list[Split]:
    """Return the splits that use the same simulation as `split`."""
    return [other for other in SPLITS if getattr(model.splits, other) == getattr(model.splits, split)]


def network_of(local: Local, name: str) -> str:
    """Return the model whose network serves `name`: an earlier one, if only h or the test cubes differ."""
    model = local.models[name]
    if model.like is None:
        return name
    base = local.models[model.like]
    learning = ("train", "more_training", "validation", "validation_cubes", "holdout")
    same = (model.method(), model.observers) == (base.method(), base.observers)
    same &= model.splits.plain(*learning) == base.splits.plain(*learning)
    unseen = model.splits.test == base.splits.test or sharing(model, "test") == ["test"]
    return network_of(local, model.like) if same and unseen else name


def trained_models(local: Local) -> list[str]:
    """Return the models that have a network of their own, the fiducial one's first."""
    return list(dict.fromkeys(network_of(local, name) for name in ("fiducial", *local.models)))


def map_of(local: Local, name: str) -> str:
    """Return the model whose map serves `name`: the first with the same network and h."""

    def source(model: str) -> tuple[str, float]:
        return network_of(local, model), local.models[model].h

    return next(other for other in ("fiducial", *local.models) if source(other) == source(name))


def mapped_models(local: Local) -> list[str]:
    """Return the models whose map differs from an earlier one's, the fiducial one first."""
    return list(dict.fromkeys(map_of(local, name) for name in ("fiducial", *local.models)))


def tests(local: Local) -> list[tuple[str, str]]:
    """Return pairs of a model and the model whose test cubes and mocks score it.

    Each model takes its own test. One that trained on another kind of mock also takes the fiducial's.
    """
    fiducial = local.models["fiducial"]
    pairs, seen = [], set()
    for name in ("fiducial", *local.models):
        model = local.models[name]
        if (identity := (network_of(local, name), model.splits)) not in seen:
            seen.add(identity)
            pairs.append((name, "fiducial" if _test_set(model) == _test_set(fiducial) else name))
            if model.mocks != fiducial.mocks and (model.cube, model.splits) == (
                fiducial.cube,
                fiducial.splits,
            ):
                pairs.append((name, "fiducial"))
    return pairs


def cross_validated(local: Local) -> list[str]:
    """Return the models whose flows are tested on the catalogue: the fiducial, and the first of the paper's recipe."""
    published = [name for name in mapped_models(local) if local.models[name].recipe == "paper"]
    return list(dict.fromkeys(["fiducial", *published[:1]]))


def _test_set(model: Model) -> tuple[object, ...]:
    return (
        model.mocks,
        model.cube,
        model.splits,
        model.observers,
        model.symmetries,
        model.targets.drop_flagged,
    )


def shown(local: Local, *, truth: bool) -> dict[str, tuple[str, ...]]:
    """Return the settings of `Figures`, with the default choices made."""
    last = tuple(mapped_models(local)[1:][-1:])
    defaults = {
        "example": tuple(name for name, test in tests(local) if (name, test) == ("noVpec", "fiducial")),
        "performance": tuple(local.models),
        "sky": () if truth else last,
        "systematics": last,
    }
    return {key: defaults[key] if names is None else names for key, names in local.figures}
