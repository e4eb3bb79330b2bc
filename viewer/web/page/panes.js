// The 3D view and the three slices beside it.
import { button, make, setText } from "./dom.js";
import { followGestures } from "./gestures.js";

const SVG = "http://www.w3.org/2000/svg";
const MOST_SIDE = 4096; // pixels, as in web/view.h
const SLICES = { 1: ["xy", "z"], 2: ["xz", "y"], 3: ["zy", "x"] }; // and the axis it looks along

function shape(kind, places, attributes) {
  const element = document.createElementNS(SVG, kind);
  for (const [name, share] of Object.entries(places)) element.setAttribute(name, `${100 * share}%`);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function shapesOf({ lines, dots }) {
  return [
    ...lines.map(([x1, y1, x2, y2, stroke]) => shape("line", { x1, y1, x2, y2 }, { stroke })),
    ...dots.map(([cx, cy, r, fill]) => shape("circle", { cx, cy }, { r, fill, stroke: "#000a" })),
  ];
}

function caption(client, index) {
  const [name, place, reduction] = [make("span"), make("span"), make("span.warning")];
  const [label, title] = index ? ["⤢", "Fill the view (E)"] : ["Back to 3D", "(E)"];
  const fill = button(label, title, () => client.edit("fill", { pane: index }));
  fill.onpointerdown = (event) => event.stopPropagation();
  const element = make(".caption", { hidden: true }, name, place, reduction, fill);
  client.watch(`pane${index}`, (about) => {
    element.hidden = !about?.plane;
    if (element.hidden) return;
    name.className = `axis ${SLICES[about.plane][1]}`;
    setText(name, SLICES[about.plane][0]);
    setText(place, about.place);
    setText(reduction, about.reduction);
  });
  return element;
}

function pane(client, index) {
  const canvas = make("canvas", { width: 0, height: 0 });
  const guides = document.createElementNS(SVG, "svg");
  const element = make(".pane", {}, canvas, guides, caption(client, index));
  followGestures(client, element, index);
  client.watch(`pane${index}`, (all) => guides.replaceChildren(...(all ? shapesOf(all) : [])));
  client.watch("picture", ({ pane: target, width, height, top, bitmap }) => {
    if (target !== index) return;
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.clearRect(0, top, width, bitmap.height);
    pen.drawImage(bitmap, 0, top);
    bitmap.close();
  });
  return element;
}

// In the display's own pixels.
function sizeOf({ clientWidth, clientHeight }) {
  const scale = Math.min(devicePixelRatio, MOST_SIDE / Math.max(clientWidth, clientHeight));
  return [Math.round(clientWidth * scale), Math.round(clientHeight * scale)];
}

export function panes(client) {
  const picture = pane(client, 0);
  const slices = make(".slices", {}, ...[1, 2, 3].map((index) => pane(client, index)));
  client.watch("report", () => {
    const { data, pane0 } = client.state;
    slices.classList.toggle("needless", data?.shape[2] === 1 || Boolean(pane0?.plane));
  });
  const observer = new ResizeObserver(() => {
    if (!picture.clientWidth) return;
    client.layOut({ picture: sizeOf(picture), slices: sizeOf(slices.firstChild) });
  });
  observer.observe(picture);
  observer.observe(slices);
  picture.classList.add("picture");
  return { picture, slices };
}
