// Unpacks what viewer.py wrote into the page.

/**
 * @typedef {{shape: number[], step: number, bytes: string}} Packed
 * @typedef {number[]} Point SGX, SGY and SGZ in Mpc/h
 * @typedef {{cells: number, side: number, values: Float32Array}} Cube indexed [x, y, z]
 *
 * @typedef {object} Level
 * @property {number} side
 * @property {number} voxel
 * @property {boolean} main
 * @property {boolean} averaged whether the map's own voxels are finer
 * @property {Record<string, Cube>} fields log10 of densities, and the uncertainty in dex
 * @property {Cube[]} flow its three components, or none
 * @property {string} coverage
 *
 * @typedef {object} Place
 * @property {Point} at
 * @property {number} error along the sight line
 * @property {number} index
 * @property {Body[]} galaxies
 *
 * @typedef {{kind: "observer" | "group" | "galaxy", name: string, pgc: number, place: Place}} Body
 *
 * @typedef {object} Written
 * @property {number} h
 * @property {string} credit
 * @property {Record<"density" | "uncertainty", number[][]>} colours
 * @property {(Omit<Level, "fields" | "flow"> & {fields: Record<string, Packed>, flow: Packed[]})[]} levels
 * @property {object} places
 * @property {Packed[]} places.position
 * @property {Packed} places.error
 * @property {Record<string, Packed>} places.limits
 * @property {number[]} places.samples how many gave the limits, and how many the map has
 * @property {Record<string, number>} places.groups
 * @property {{place: Packed, pgc: Packed, names: string[]}} places.galaxies
 * @property {Record<string, string>} places.aliases
 *
 * @typedef {Awaited<ReturnType<typeof unpackMap>>} SkyMap
 */

/**
 * Undoes `pack` of viewer_levels.py, up to the step.
 * @param {Packed} packed
 */
async function integers({ shape, bytes }) {
  const stream = new Blob([Uint8Array.fromBase64(bytes)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = await new Response(stream).bytes();
  const size = shape.reduce((product, length) => product * length);
  const steps = new Int32Array(size);
  for (let plane = 0; plane * size < planes.length; plane++) {
    for (let i = 0; i < size; i++) steps[i] |= planes[plane * size + i] << (8 * plane);
  }
  for (let i = 0; i < size; i++) steps[i] = (steps[i] >>> 1) ^ -(steps[i] & 1);
  let stride = 1;
  for (const length of shape.toReversed()) {
    const block = stride * length;
    for (let start = 0; start < size; start += block) {
      for (let i = start + stride; i < start + block; i++) steps[i] += steps[i - stride];
    }
    stride = block;
  }
  return steps;
}

/** @param {Packed} packed */
async function unpack(packed) {
  const values = new Float32Array(await integers(packed));
  for (let i = 0; i < values.length; i++) values[i] *= packed.step;
  return values;
}

/**
 * @template T
 * @param {Record<string, Packed>} record
 * @param {(packed: Packed) => Promise<T>} read
 * @returns {Promise<Record<string, T>>}
 */
async function unpackEach(record, read) {
  const entries = Object.entries(record).map(async ([key, packed]) => [key, await read(packed)]);
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * @param {Written["levels"][number]} level
 * @returns {Promise<Level>}
 */
async function unpackLevel(level) {
  /** @param {Packed} packed */
  const cube = async (packed) => ({ cells: packed.shape[0], side: level.side, values: await unpack(packed) });
  const fields = await unpackEach(level.fields, cube);
  if (fields.median) {
    const values = fields.upper_68.values.map((upper, i) => (upper - fields.lower_68.values[i]) / 2);
    fields.uncertainty = { ...fields.median, values };
  }
  return { ...level, voxel: level.side / fields.mean.cells, fields, flow: await Promise.all(level.flow.map(cube)) };
}

/** @param {Written} written */
export async function unpackMap(written) {
  const { position, error, limits, galaxies, groups, aliases, samples } = written.places;
  const [x, y, z, errors] = await Promise.all([...position, error].map(unpack));
  /** @type {Place[]} */
  const places = Array.from(errors, (error, index) => ({
    at: [x[index], y[index], z[index]],
    error,
    index,
    galaxies: [],
  }));
  const [placeOf, pgc] = await Promise.all([galaxies.place, galaxies.pgc].map(integers));
  /** @type {Body[]} */
  const members = galaxies.names.map((name, row) => ({
    kind: "galaxy",
    name,
    pgc: pgc[row],
    place: places[placeOf[row]],
  }));
  for (const galaxy of members) galaxy.place.galaxies.push(galaxy);
  return {
    h: written.h,
    credit: written.credit,
    colours: written.colours,
    /** From the largest. */
    levels: await Promise.all(written.levels.map(unpackLevel)),
    places,
    /** Log10 of each limit of the density, by place. */
    limits: await unpackEach(limits, unpack),
    samples,
    aliases,
    galaxies: members,
    /** @type {Body[]} */
    groups: Object.entries(groups).map(([name, index]) => ({ kind: "group", name, pgc: 0, place: places[index] })),
    /** @type {Body} */
    observer: { kind: "observer", name: "Observer", pgc: 0, place: places[0] },
  };
}
