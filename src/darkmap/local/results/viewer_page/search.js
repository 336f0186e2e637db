// The search field and its suggestions.

import { select } from "./panel.js";
import { element } from "./readout.js";

/**
 * @import { Body } from "./data.js"
 * @import { Directory } from "./names.js"
 */

/**
 * @param {Directory} directory
 * @param {(body: Body) => void} choose
 */
export function offerSearch(directory, choose) {
  const [area, input] = [select("search", HTMLElement), select("#search", HTMLInputElement)];
  const list = select("#suggestions", HTMLElement);
  const { groups, galaxies } = directory.map;
  area.hidden = !groups.length && !galaxies.some(({ name, pgc }) => name || pgc);

  /** @param {Body} body */
  function suggestion(body) {
    const button = element("button", directory.titles(body).join(" · ") + (body.kind === "group" ? " (group)" : ""));
    button.addEventListener("click", () => {
      list.replaceChildren();
      input.value = "";
      input.blur(); // so that a phone's keyboard leaves the map in sight
      choose(body);
    });
    return button;
  }

  function suggest() {
    const found = directory.suggest(input.value).map(suggestion);
    const missing = input.value.trim() && !found.length;
    list.replaceChildren(
      ...(missing ? [element("p", `This map has no galaxy or group named ${input.value}.`)] : found),
    );
  }

  input.addEventListener("input", suggest);
  input.addEventListener("focus", suggest);
  area.addEventListener("keydown", (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.findIndex((stop) => stop.matches(":focus")) + step]?.focus();
    }
    if (event.key === "Enter" && event.target === input) stops[1]?.click();
    if (event.key === "Escape") list.replaceChildren();
  });
  document.addEventListener("pointerdown", (event) => {
    if (!event.composedPath().includes(area)) list.replaceChildren();
  });
}
