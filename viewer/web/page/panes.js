// The 3D view and the three slices beside it.
import { make, setText } from "./dom.js";
import { followGestures } from "./gestures.js";

const SVG = "http://www.w3.org/2000/svg";
const MOST_SIDE = 4096; // pixels, as in web/view.h
const SLICES = { xy: "z", xz: "y", zy: "x" }; // with the axis that each looks along

function lineOf([x1, y1, x2, y2, color]) {
  const line = document.createElementNS(SVG, "line");
  for (const [name, share] of Object.entries({ x1, y1, x2, y2 }))
    line.setAttribute(name, `${100 * share}%`);
  line.setAttribute("stroke", color);
  return line;
}

function pane(client, index) {
  const canvas = make("canvas", { width: 0, height: 0 });
  const guides = document.createElementNS(SVG, "svg");
  const element = make(".pane", {}, canvas, guides);
  followGestures(client, element, index);
  client.watch(`pane${index}`, (about) => {
    guides.replaceChildren(...(about?.lines ?? []).map(lineOf));
  });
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

function slice(client, index, [name, along]) {
  const place = make("span");
  const reduction = make("span.warning");
  const element = pane(client, index);
  element.append(make(".caption", {}, make(`span.axis.${along}`, {}, name), place, reduction));
  client.watch(`pane${index}`, (about) => {
    setText(place, about?.place ?? "");
    setText(reduction, about?.reduction ?? "");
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
  const planes = Object.entries(SLICES).map((each, i) => slice(client, i + 1, each));
  const slices = make(".slices", {}, ...planes);
  const observer = new ResizeObserver(() => {
    if (!picture.clientWidth) return;
    client.layOut({ picture: sizeOf(picture), slices: sizeOf(slices.firstChild) });
  });
  observer.observe(picture);
  observer.observe(slices);
  picture.classList.add("picture");
  return { picture, slices };
}
