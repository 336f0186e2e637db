"""The catalogues and redshift surveys that a user names for a map, by keyword or by path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from astropy.table import Table

from darkmap.errors import InputError
from darkmap.io.catalog import columns_of, read_catalog, read_k_survey
from darkmap.io.settings import CATALOG_FILES, CATALOG_TITLES
from darkmap.io.surveys import surveys_by_role
from darkmap.local import shipped
from darkmap.local.survey.exclusion import exclude_distances
from darkmap.local.survey.merging import with_distances

CATALOGS, SURVEYS = ("cf3", "cf4", "mock"), ("kt2017", "2mrs")


@dataclass(frozen=True)
class Sources:
    """The first catalogue covers the sky, and the others add distances to it."""

    catalogs: Sequence[str]
    surveys: Sequence[str]
    join: str | None
    exclude: Path | None
    downloads: Path

    def __post_init__(self) -> None:
        for names, keywords in (
            (self.catalogs, CATALOGS),
            (self.surveys, SURVEYS),
            (self._joined, SURVEYS[:1]),
        ):
            for name in names:
                if name not in keywords and (name in (*CATALOGS, *SURVEYS) or not Path(name).is_file()):
                    raise InputError(
                        f"There is no table {name} for this option. Give a file, or {' or '.join(keywords)}."
                    )
        if "mock" in self.catalogs[1:] or (
            self._mock and (self.join or not set(self.surveys) <= set(SURVEYS))
        ):
            raise InputError(
                "The mock has its own magnitudes and redshift surveys. Give it first, and none of those."
            )

    @property
    def paths(self) -> list[Path]:
        """Of every table."""
        return [
            *map(self._path, self._names),
            *[shipped.OUTER_MOCK] * self._mock,
            *filter(None, [self.exclude]),
        ]

    def download(self) -> None:
        """Fetch the public tables that are not yet there."""
        for name in self._names:
            if name in CATALOG_FILES and not self._path(name).exists():
                from darkmap.io.download.catalogs import (
                    download_catalog,
                )  # which local files need not wait for

                download_catalog(name, self._path(name))

    def read(self, columns: Mapping[str, str], h: float) -> tuple[Table, Table | None]:
        """Return the catalogue, with its parent, and any survey in K."""
        parent, in_k = (None, str(shipped.OUTER_MOCK)) if self._mock else surveys_by_role(self.surveys)
        table, survey = self._merged(parent, columns, h), read_k_survey(self._path(in_k)) if in_k else None
        if survey is not None and in_k in CATALOG_TITLES:
            survey.meta["name"] = CATALOG_TITLES[in_k]
        for one in (table, survey):
            if self.exclude and one is not None and (one is table or one.meta.get("joined")):
                exclude_distances(one, self.exclude)
        return table, survey

    def _merged(self, parent: str | None, columns: Mapping[str, str], h: float) -> Table:
        first, *others = self.catalogs
        own = {name: columns if not others else {} for name in self.catalogs}
        if others and columns:
            own |= {name: columns_of(Path(name), columns) for name in self.catalogs if name not in CATALOGS}
            if absent := set(columns).difference(*own.values()):
                raise InputError(
                    f"None of your catalogues has the column {columns[min(absent)]}. Check its spelling."
                )
        join, redshifts = (
            self._path(name) if name else None for name in (next(iter(self._joined), None), parent)
        )
        table = read_catalog(
            self._path(first), join=join, redshifts=redshifts, mapped=own[first], named=True, h=h
        )
        if set(parts := [first, *self._joined, *filter(None, [parent])]) & set(CATALOG_TITLES):
            table.meta["name"] = " with ".join(
                dict.fromkeys(CATALOG_TITLES.get(one, Path(one).name) for one in parts)
            )
        for name in others:
            more = read_catalog(
                self._path(name), mapped=own[name], named=True, h=h, required=("glat", "dm", "e_dm")
            )
            more.meta["name"] = CATALOG_TITLES.get(name, more.meta["name"])
            table = with_distances(table, more)
        return table

    @property
    def _mock(self) -> bool:
        return self.catalogs[0] == "mock"

    @property
    def _joined(self) -> list[str]:
        """Cosmicflows-4 has no magnitudes of its own."""
        return [self.join] if self.join else ["kt2017"] * (self.catalogs[0] == "cf4")

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys([*self.catalogs, *self._joined, *(() if self._mock else self.surveys)]))

    def _path(self, name: str) -> Path:
        if name == "mock":
            return shipped.MOCK
        return self.downloads / CATALOG_FILES[name] if name in CATALOG_FILES else Path(name)
