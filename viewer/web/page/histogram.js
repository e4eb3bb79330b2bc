// A channel's counts on a logarithmic scale, under its gamma's curve, with the window's handles.
import { gradient, make, whileHeld } from "./dom.js";
import { rounded } from "./fields.js";

const CURVE_STEPS = 24;
const SHARPNESS = 2; // of the canvas, in its pixels for one of the page

function drawPlot(canvas, { columns, ramp, items }, [left, right]) {
  const pen = canvas.getContext("2d");
  const { width, height } = canvas;
  const step = width / columns.length;
  pen.clearRect(0, 0, width, height);
  pen.fillStyle = `color-mix(in srgb, ${ramp.at(-1)} 70%, white)`; // pure blue would hardly show
  columns.forEach((count, i) => {
    const place = (i + 0.5) / columns.length;
    pen.globalAlpha = place > left && place < right ? 0.5 : 0.22;
    pen.fillRect(i * step, height, step, (-0.94 * height * count) / 100);
  });
  pen.globalAlpha = 0.7;
  pen.strokeStyle = "#dde1e8";
  pen.lineWidth = SHARPNESS;
  pen.beginPath();
  for (let i = 0; i <= CURVE_STEPS; i++) {
    const share = (i / CURVE_STEPS) ** 2;
    pen.lineTo(width * (left + share * (right - left)), height * (1 - share ** items.gamma));
  }
  pen.stroke();
}

export function histogram(client, commit) {
  const canvas = make("canvas", { width: 288 * SHARPNESS, height: 56 * SHARPNESS });
  const strip = make(".strip");
  const handles = [make(".handle"), make(".handle")];
  const element = make(".histogram", {}, canvas, strip, ...handles);
  let channel;
  let ends;
  let held = -1; // the axis stays put meanwhile

  function draw() {
    const [low, high] = channel.axis;
    const places = ends.map((end) => Math.min(Math.max((end - low) / (high - low), 0), 1));
    const stops = channel.ramp.map((color, i, { length }) => {
      return `${color} ${100 * (places[0] + ((places[1] - places[0]) * i) / (length - 1))}%`;
    });
    drawPlot(canvas, channel, places);
    strip.style.background = gradient(stops);
    handles.forEach((handle, i) => (handle.style.left = `${100 * places[i]}%`));
  }

  function valueAt({ clientX }) {
    const { left, width } = element.getBoundingClientRect();
    const [low, high] = channel.axis;
    return low + (high - low) * Math.min(Math.max((clientX - left) / width, 0), 1);
  }

  whileHeld(element, (on) => {
    client.order("hold", { on });
    if (!on) held = -1;
  });
  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    held = Number(valueAt(event) > (ends[0] + ends[1]) / 2);
  };
  element.onpointermove = (event) => {
    if (held < 0) return;
    const gap = (channel.axis[1] - channel.axis[0]) / 200;
    const value = valueAt(event);
    const apart = held ? Math.max(value, ends[0] + gap) : Math.min(value, ends[1] - gap);
    ends[held] = rounded(apart, gap / 2);
    draw();
    commit(ends);
  };
  element.show = (next) => {
    if (held >= 0 || next === channel) return;
    channel = next;
    ends = [...next.window];
    draw();
  };
  return element;
}
