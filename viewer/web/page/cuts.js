// The crop, the slab and a clipping plane. Each has a method `update`, which takes the state.
import { button, make, press } from "./dom.js";
import { numberField, rounded, row, slider, switchField, track } from "./fields.js";

const AXES = ["x", "y", "z"];
const LINE_OF_SIGHT = 3;

function cropAlong(client, name, commit) {
  const numbers = ["start", "end"].map((end, i) =>
    numberField(`crop ${name} ${end}`, (value) => commit(i, value)),
  );
  const tracks = numbers.map((number, i) =>
    track(client, `${number.name} track`, (value) => {
      number.show(value);
      commit(i, value);
    }),
  );
  function show(ends, side) {
    numbers.forEach((number, i) => number.show(ends[i]));
    tracks.forEach((bar, i) => bar.show(ends[i], { min: 0, max: side, whole: true }));
  }
  const parts = [make(`span.axis.${name}`, {}, name), numbers[0], make(".range", {}, ...tracks)];
  return make(".row", { title: "The crop, in voxels", show }, ...parts, numbers[1]);
}

export function crop(client) {
  let ends;
  const rows = AXES.map((name, axis) =>
    cropAlong(client, name, (end, value) => {
      ends[axis][end] = value;
      client.edit("crop", { ends });
    }),
  );
  const frame = button("Frame the crop", "Centre the cropped box, and fit it", () =>
    client.edit("frame-crop"),
  );
  const undo = button("Uncrop", "", () => client.edit("set", { name: "crop" }));
  function update({ cuts, data, options }) {
    ends = structuredClone(cuts.crop);
    rows.forEach((each, axis) => each.show(ends[axis], data.shape[axis]));
    undo.disabled = !options.crop;
  }
  return make(".settings", { update }, ...rows, make(".row", {}, frame, undo));
}

export function slab(client) {
  const set = (value) => client.edit("set", { name: "slab", text: value?.toString() });
  const box = switchField("slab", "Slab", (on) => {
    const { diagonal } = client.state.data;
    set(on ? rounded(diagonal / 12, diagonal / 100) : undefined);
  });
  const thickness = slider(client, "slab thickness", set);
  const settings = row("Thickness", "Across the line of sight, about the centre", thickness);
  function update({ options, data }) {
    const span = { min: Math.min(data.voxel, data.diagonal / 2), max: data.diagonal };
    box.show(Boolean(options.slab));
    settings.hidden = !options.slab;
    thickness.show(Number(options.slab), { ...span, logarithmic: true });
  }
  return make(".settings", { update }, box, settings);
}

export function clip(client) {
  const aim = (across) => client.edit("clip", { across });
  const box = switchField("clip", "Clipping plane", (on) =>
    on ? aim(LINE_OF_SIGHT) : client.edit("set", { name: "clip" }),
  );
  const axes = AXES.map((name, axis) => button(name, "", () => aim(axis)));
  const view = button("View", "Cut away what is in front, as seen now", () => aim(LINE_OF_SIGHT));
  const flip = button("Flip", "Keep the other side", () => client.edit("clip", { flip: true }));
  const place = slider(client, "clip position", (position) => client.edit("clip", { position }));
  const across = row("Across", "The axis that the plane lies across", ...axes, view, flip);
  const settings = make(".settings", {}, across, row("Position", "", place));
  function update({ cuts: { clip: plane } }) {
    box.show(Boolean(plane));
    settings.hidden = !plane;
    if (!plane) return;
    axes.forEach((each, axis) => press(each, plane.normal.every((n, i) => i === axis || !n)));
    place.show(plane.position, { min: plane.range[0], max: plane.range[1] });
  }
  return make(".settings", { update }, box, settings);
}
