"use strict";
// Plotly reads markup in its labels, so a catalogue's names go only to the readout's textContent.

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const AXES = ["SGX", "SGY", "SGZ"];
const NEAR = { galaxies: 1, groups: 2.5 }; // Mpc/h from a slice
const CONFIG = { displaylogo: false, responsive: true, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
const sliders = [...document.querySelectorAll("input[type=range]")];
const half = data.side / 2;

function unpack(text) {
  const integers = new Int16Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const cells = Math.round(Math.cbrt(integers.length));
  return {
    cells,
    centres: Array.from({ length: cells }, (_, index) => ((index + 0.5) / cells - 0.5) * data.side),
    at: ([x, y, z]) => integers[(x * cells + y) * cells + z] / data.stepsPerDex,
  };
}

const fields = data.fields.map((field) => ({ ...field, ...unpack(field.values) }));
const { cells, centres } = fields[0];
const chosen = () => fields[element("field").selectedIndex];
const place = (position) => AXES.map((axis, index) => `${axis} ${position[index].toFixed(2)}`).join(", ");
const shown = (kind) => (element(kind).checked ? data[kind] : []);

function describe(position, name) {
  const field = chosen();
  const value = field.at(position.map((x) => Math.min(Math.max(Math.floor((x / data.side + 0.5) * cells), 0), cells - 1)));
  const reading = `${field.name}: ${(field.logarithmic ? 10 ** value : value).toPrecision(3)} (${field.unit})`;
  element("readout").textContent = [name, place(position), reading].filter(Boolean).join("  |  ");
}

function points(rows, axes, style) {
  const coordinates = Object.fromEntries(axes.map((axis, index) => ["xyz"[index], rows.map((row) => row.at[axis])]));
  const type = axes.length === 3 ? "scatter3d" : "scatter";
  return { type, mode: "markers", hoverinfo: "none", customdata: rows, ...coordinates, ...style };
}

function marks(axes, near, colour) {
  const [galaxies, groups] = ["galaxies", "groups"].map((kind) => shown(kind).filter((row) => near(row, kind)));
  const flat = axes.length === 2;
  return [
    points(galaxies, axes, { marker: { size: flat ? 4 : 1.5, color: flat ? "#7fdbff" : "#0072B2", line: { width: +flat / 2, color: "black" } } }),
    points(groups, axes, {
      mode: "markers+text",
      text: groups.map((group) => group.name),
      textposition: "top center",
      textfont: { color: colour, shadow: flat ? "0 0 3px black, 0 0 3px black" : "none" },
      marker: { size: flat ? 12 : 4, symbol: "circle-open", color: colour },
    }),
    points([{ name: "Observer", at: [0, 0, 0] }], axes, { marker: { size: flat ? 8 : 4, symbol: "x", color: colour } }),
  ];
}

function drawSlice(panel) {
  const [across, up] = data.planes[panel];
  const normal = 3 - across - up;
  const depth = +sliders[panel].value;
  const field = chosen();
  const voxel = (i, j) => Object.assign([], { [across]: i, [up]: j, [normal]: depth });
  const axis = (index) => ({ title: { text: AXES[index] }, range: [-half, half], constrain: "domain", zeroline: false });
  const ticks = field.logarithmic ? { tickvals: [-1, 0, 1, 2], ticktext: ["0.1", "1", "10", "100"] } : {};
  const image = {
    type: "heatmap",
    x: centres,
    y: centres,
    z: centres.map((_, j) => centres.map((_, i) => field.at(voxel(i, j)))),
    zmin: field.range[0],
    zmax: field.range[1],
    colorscale: field.colours,
    colorbar: { title: { text: field.unit, side: "right" }, thickness: 12, ...ticks },
    hoverinfo: "none",
    meta: { across, up, normal, depth },
  };
  const layout = {
    xaxis: axis(across),
    yaxis: { ...axis(up), scaleanchor: "x" },
    margin: { t: 26, b: 45, l: 50, r: 10 },
    hoverdistance: 4,
    showlegend: false,
    uirevision: "kept",
  };
  sliders[panel].previousElementSibling.textContent = `${AXES[normal]} = ${centres[depth].toFixed(2)} Mpc/h`;
  const near = (row, kind) => Math.abs(row.at[normal] - centres[depth]) < NEAR[kind];
  return Plotly.react(`slice${panel}`, [image, ...marks([across, up], near, "white")], layout, CONFIG);
}

function drawSolid() {
  const cube = unpack(data.solid);
  const range = [...cube.centres.keys()];
  const voxels = range.flatMap((x) => range.flatMap((y) => range.map((z) => [x, y, z])));
  const [x, y, z] = [0, 1, 2].map((axis) => voxels.map((voxel) => cube.centres[voxel[axis]]));
  const surfaces = {
    type: "isosurface",
    x,
    y,
    z,
    value: voxels.map(cube.at),
    isomin: Math.log10(3),
    isomax: Math.log10(15),
    colorscale: [[0, "#E69F00"], [1, "#5a0a3c"]],
    caps: { x: { show: false }, y: { show: false }, z: { show: false } },
    opacity: 0.35,
    showscale: false,
    hoverinfo: "none",
  };
  const axes = AXES.map((text, index) => [`${"xyz"[index]}axis`, { title: { text }, range: [-half, half], showspikes: false }]);
  const scene = { ...Object.fromEntries(axes), aspectmode: "cube", camera: { eye: { x: 1.35, y: -1.6, z: 0.9 }, center: { x: 0, y: 0, z: -0.15 } } };
  const layout = { scene, margin: { t: 0, b: 0, l: 0, r: 0 }, showlegend: false, uirevision: "kept" };
  const config = { ...CONFIG, modeBarButtons: [["resetCameraDefault3d"]] };
  return Plotly.react("solid", [surfaces, ...marks([0, 1, 2], () => true, "black")], layout, config);
}

function hovered({ points: [point] }) {
  if (point.customdata) return describe(point.customdata.at, point.customdata.name);
  if (!point.data.meta) return describe([point.x, point.y, point.z]);
  const { across, up, normal, depth } = point.data.meta;
  describe(Object.assign([], { [across]: point.x, [up]: point.y, [normal]: centres[depth] }));
}

const drawSlices = () => sliders.map((_, panel) => drawSlice(panel));
element("credit").textContent = data.credit;
element("field").append(...fields.map((field) => new Option(field.name)));
element("field").onchange = drawSlices;
for (const kind of ["galaxies", "groups"]) {
  element(kind).onchange = () => [drawSlices(), drawSolid()];
  element(kind).parentElement.hidden = !data[kind].length;
}
sliders.forEach((slider, panel) => {
  Object.assign(slider, { min: 0, max: cells - 1, value: cells / 2, oninput: () => drawSlice(panel) });
});
Promise.all([...drawSlices(), drawSolid()]).then((plots) => {
  plots.forEach((plot) => plot.on("plotly_hover", hovered));
  document.body.dataset.ready = "yes";
});
