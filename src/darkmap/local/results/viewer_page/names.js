// Finds galaxies and groups by name, as darkmap.local.maps.directory does.

/** @import { Body, Place, SkyMap } from "./data.js" */

const SUGGESTIONS = 7;

/** @type {(name: string) => string} */
const squeezed = (name) =>
  name
    .toLowerCase()
    .replace(/[\s_]/g, "")
    .replace(/(?<!\d)0+(?=\d)/g, "");

/** @type {(name: string) => string} */
const aliasKey = (name) =>
  squeezed(name)
    .replace(/galaxy$/, "")
    .replace(/^messier/, "m");

export class Directory {
  /** @param {SkyMap} map */
  constructor(map) {
    this.map = map;
    this.aliases = new Map(Object.entries(map.aliases).map(([name, key]) => [aliasKey(name), key]));
    this.otherNames = Map.groupBy(Object.keys(map.aliases), (name) => map.aliases[name]);
    /** @type {Map<string, Body[]>} Named groups come first, and then numbers before names. */
    this.bodies = new Map();
    for (const group of [...map.groups, map.observer]) this.add(group.name, group);
    for (const galaxy of map.galaxies) if (galaxy.pgc) this.add(`pgc${galaxy.pgc}`, galaxy);
    for (const galaxy of map.galaxies) if (galaxy.name) this.add(galaxy.name, galaxy);
    if (map.groups.length) this.add("Milky Way", map.observer);
  }

  /** @type {(name: string, body: Body) => void} */
  add(name, body) {
    const key = this.plain(name);
    this.bodies.set(key, [...(this.bodies.get(key) ?? []), body]);
  }

  /** @param {string} name */
  plain(name) {
    return this.aliases.get(aliasKey(name)) ?? squeezed(name);
  }

  /** @type {(name: string) => Body | undefined} */
  find(name) {
    return this.bodies.get(this.plain(name))?.[0];
  }

  /**
   * Returns the bodies of this name, and then those whose names begin with it.
   * @param {string} typed
   */
  suggest(typed) {
    const start = squeezed(typed);
    if (!start) return [];
    const aliased = this.aliases.entries().filter(([alias]) => alias.startsWith(start));
    const begun = this.bodies.keys().filter((key) => key.startsWith(start));
    const keys = [this.plain(typed), ...aliased.map(([, key]) => key), ...begun.take(SUGGESTIONS)];
    const bodies = [...new Set(keys.flatMap((key) => this.bodies.get(key) ?? []))];
    const first = (/** @type {Body} */ body) => Number(body.kind !== "galaxy" || body === this.find(typed));
    return bodies.sort((a, b) => first(b) - first(a)).slice(0, SUGGESTIONS);
  }

  /**
   * Returns a name that finds this body and no other, if it has one.
   * @param {Body} body
   */
  address(body) {
    return [body.name, `PGC${body.pgc}`].find((name) => this.find(name) === body);
  }

  /**
   * Returns all that a body is called, the catalogue's name first.
   * @param {Body} body
   */
  titles(body) {
    const key = this.plain(body.name);
    const others = (this.otherNames.get(key) ?? []).filter((name) => squeezed(name) !== squeezed(body.name));
    const titles = [body.name, ...others, body.pgc ? `PGC ${body.pgc}` : ""].filter(Boolean);
    return titles.length ? titles : ["A galaxy"];
  }

  /**
   * Returns the galaxy that stands for all at a place: the best known.
   * @param {Place} place
   */
  representative({ galaxies }) {
    const known = galaxies.find((galaxy) => this.otherNames.has(this.plain(galaxy.name)));
    return known ?? galaxies.find((galaxy) => galaxy.name) ?? galaxies[0];
  }
}
