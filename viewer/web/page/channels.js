// Each channel's switch, colour, histogram and window, and the other options that go by channel.
import { button, gradient, make, press, setText } from "./dom.js";
import { numberField, row, switchField } from "./fields.js";
import { histogram } from "./histogram.js";
import { channelsOf, itemControl } from "./options.js";

const OWN_CONTROLS = ["color", "window"];
const MOST_UNFOLDED = 3; // of more channels, only the first begins so
const NEEDLESS_COLORS = ["grey", "white", "black"];

function palette(colors, commit) {
  const swatches = Object.entries(colors)
    .filter(([name]) => !NEEDLESS_COLORS.includes(name))
    .map(([name, ramp]) => {
      const swatch = button(name, "", () => commit(name));
      swatch.prepend(make("i"));
      swatch.firstChild.style.background = gradient(ramp);
      return swatch;
    });
  const picker = make("input", { type: "color", oninput: () => commit(picker.value) });
  return make(".palette", { hidden: true }, ...swatches, make("label", {}, picker, "other…"));
}

function windowRow(set) {
  let ends;
  const fields = ["window start", "window end"].map((name, i) =>
    numberField(name, (number) => {
      ends[i] = number;
      set(ends.join(":"));
    }),
  );
  const auto = button("Auto", "Choose the window from the data on show", () => set("auto"));
  function show(next) {
    ends = [...next];
    fields.forEach((field, i) => field.show(ends[i]));
  }
  const element = row("Window", "The values shown as black and as full", ...fields, auto);
  return Object.assign(element, { show });
}

function card(client, channel) {
  const { tables, data } = client.state;
  const set = (name, text) => client.edit("set", { name, text, channel });
  const shown = switchField("shown", "", (on) => client.edit("show", { channel, on }));
  const colors = palette(tables.colors, (color) => set("color", color));
  const swatch = button("", "The colour or colour map", () => {
    colors.hidden = !colors.hidden && isUnfolded;
    unfold(true);
  });
  const solo = button("Solo", "Show it alone, or the others again", () =>
    client.edit("solo", { channel }),
  );
  const fold = button("", "Show or hide its settings", () => unfold(!isUnfolded));
  let isUnfolded;
  const ends = windowRow((text) => set("window", text));
  const plot = histogram(client, (moved) => {
    ends.show(moved);
    set("window", moved.join(":"));
  });
  const items = tables.options
    .filter(({ perChannel, group }) => perChannel && group === "Appearance")
    .filter(({ name }) => !OWN_CONTROLS.includes(name) && (name !== "mode" || data.channels > 1))
    .map((option) => itemControl(client, option, channel));
  const settings = make(".settings", {}, colors, plot, ends, ...items);
  swatch.classList.add("swatch");
  solo.classList.add("solo");
  fold.classList.add("fold");
  solo.hidden = fold.hidden = data.channels < 2;
  unfold(data.channels <= MOST_UNFOLDED || !channel);

  function unfold(on) {
    fold.ariaExpanded = String((isUnfolded = on));
    settings.classList.toggle("needless", !on);
  }

  function update(state) {
    const about = state[`channel${channel}`];
    shown.show(about.shown);
    setText(shown.lastChild, about.name);
    press(solo, about.solo);
    settings.hidden = swatch.disabled = fold.disabled = !about.items;
    if (!about.items) return;
    swatch.style.background = gradient(about.ramp);
    plot.show(about);
    ends.show(about.window);
    for (const item of items) item.update(state);
  }
  return make(".channel", { update }, make(".row", {}, shown, solo, swatch, fold), settings);
}

export function channelList(client) {
  const list = make(".channels");
  list.update = (state) => {
    const channels = channelsOf(state);
    if (channels.length !== list.children.length)
      list.replaceChildren(...channels.map((_, i) => card(client, i)));
    for (const child of list.children) child.update(state);
  };
  return list;
}
