// A control for a row of the option table. Each has a method `update`, which takes the state.
import { make } from "./dom.js";
import { choiceField, row, slider, switchField, textField } from "./fields.js";

const TURN = { min: -180, max: 180 };

// The table's limits are far wider than a hand needs. Other numbers are typed.
const SPANS = {
  azimuth: TURN,
  elevation: TURN,
  roll: TURN,
  zoom: { min: 0.25, max: 64, logarithmic: true },
  perspective: { min: 0, max: 90 },
  gamma: { min: 0.2, max: 5, logarithmic: true },
  attenuation: { min: 0.2, max: 200, logarithmic: true },
  opacity: { min: 2, max: 5000, logarithmic: true },
  smooth: { min: 0, max: 8 },
};

function titleOf({ name }) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("-", " ");
}

export function channelsOf(state) {
  return Array.from({ length: state.data?.channels ?? 0 }, (_, i) => state[`channel${i}`]);
}

// A switch, which may take a value as well.
function switchControl(option, set) {
  const { name, syntax, summary } = option;
  const box = switchField(name, titleOf(option), (on) => set(on ? "true" : undefined));
  const value = textField(`${name} value`, (text) => set(text || "true"), "auto");
  function show(text) {
    const on = Boolean(text) && text !== "false";
    box.show(on);
    value.hidden = !on || !syntax;
    value.show(text === "true" ? "" : text);
  }
  return make(".row", { title: summary, show }, box, value);
}

function valueField(client, option, set) {
  const { name, type, choices, perChannel, syntax } = option;
  if (type === "choice") {
    const field = choiceField(name, option.default ? choices : ["auto", ...choices], set);
    return [field, (text) => field.show(String(text).includes(",") ? "mixed" : text || "auto")];
  }
  if (name in SPANS || (perChannel && type === "number")) {
    const field = slider(client, name, (number) => set(String(number)));
    return [field, (text, span) => field.show(Number(text), SPANS[name] ?? span)];
  }
  const hint = syntax.length > 2 ? syntax : "auto";
  const field = textField(name, (text) => set(text || (perChannel ? "auto" : undefined)), hint);
  return [field, field.show];
}

function control(client, option, set) {
  if (!option.syntax || option.syntax.startsWith("[")) return switchControl(option, set);
  const [field, show] = valueField(client, option, set);
  return Object.assign(row(titleOf(option), option.summary, field), { show });
}

// It is hidden where no channel's mode has a use for it.
export function optionControl(client, option) {
  const { name } = option;
  const element = control(client, option, (text) => client.edit("set", { name, text }));
  element.update = (state) => {
    const modes = channelsOf(state).map((channel) => channel.items?.mode).filter(Boolean);
    element.hidden = modes.length > 0 && !modes.some((mode) => option.modes.includes(mode));
    element.show(state.options[name] ?? option.default ?? "");
  };
  return element;
}

// For one channel's item. A number without a span of its own is one of the channel's values.
export function itemControl(client, option, channel) {
  const { name } = option;
  const element = control(client, option, (text) => client.edit("set", { name, text, channel }));
  element.update = (state) => {
    const { items, axis } = state[`channel${channel}`];
    element.hidden = !option.modes.includes(items.mode);
    element.show(items[name], { min: axis[0], max: axis[1] });
  };
  return element;
}
