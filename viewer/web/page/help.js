// The keys: which command a stroke asks for, and the list of them.
import { make } from "./dom.js";

const GESTURES = [
  ["Drag", "Turn; in a slice, move the other slices"],
  ["Right or Shift drag", "Pan"],
  ["Ctrl drag", "Move the light of a lit volume"],
  ["Drag a dot", "In Geometry, move a face of the crop or the plane; Shift tilts that"],
  ["Wheel", "Zoom; in a slice, step through the planes"],
  ["Two fingers", "Pan and zoom; in a slice, step through the planes"],
  ["Double click or tap", "Centre on that voxel"],
];

// The page's own commands. Tab stays the browser's, for the keyboard to reach the controls.
const OWN = {
  "save-picture": "Save a PNG",
  "copy-command": null,
  slices: null,
  "full-screen": null,
  help: null,
};

function usable(commands) {
  return commands.filter(({ name, allowed }) => allowed || name in OWN);
}

// As session/commands.c spells it. Digits go by their place: some layouts need Shift for them.
function strokeOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  const place = /^(?:Digit|Numpad)(\d)$/.exec(code);
  const plain = { " ": "Space", "?": "F1" }[key] ?? key.replace("Arrow", "");
  const held = shiftKey ? "Ctrl+Shift+" : "Ctrl+";
  const name = place?.[1] ?? (plain.length === 1 ? plain.toUpperCase() : plain);
  return ctrlKey || metaKey ? held + name : name;
}

export function commandFor(commands, event) {
  if (event.altKey) return null;
  return usable(commands).find(({ keys }) => keys.includes(strokeOf(event)))?.name;
}

export function helpTable(commands) {
  const keys = usable(commands)
    .filter(({ summary }) => summary)
    .map(({ name, label, keys: [first], summary }) => [label ?? first, OWN[name] ?? summary]);
  const rows = [...GESTURES, ...keys].map(([how, what]) =>
    make("tr", {}, make("th", {}, how), make("td", {}, what)),
  );
  return make("table", {}, ...rows);
}
