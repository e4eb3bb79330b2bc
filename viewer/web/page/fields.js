// The kinds of control. Each is an element with a method `show`, which takes its present value.
import { make, whileHeld } from "./dom.js";

const TRACK_STEPS = 1000;

export function brief(number) {
  return String(Number.isInteger(number) ? number : Number(number.toPrecision(6)));
}

// The nearest multiple of the power of ten just below `step`.
export function rounded(value, step) {
  const power = 10 ** Math.floor(Math.log10(step));
  return power > 0 ? Number((Math.round(value / power) * power).toPrecision(12)) : value;
}

export function row(label, title, ...fields) {
  return make(".row", { title }, make("span.label", {}, label), ...fields);
}

export function textField(name, commit, placeholder = "") {
  const input = make("input", { name, ariaLabel: name, placeholder, spellcheck: false });
  let isTyping = false;
  input.oninput = () => (isTyping = true);
  input.onblur = () => (isTyping = false);
  input.onchange = () => {
    isTyping = false;
    commit(input.value.trim());
  };
  input.show = (text) => {
    if (!isTyping && input.value !== text) input.value = text;
  };
  return input;
}

export function numberField(name, commit) {
  let last = "";
  const input = textField(name, (text) =>
    text && Number.isFinite(Number(text)) ? commit(Number(text)) : show(last),
  );
  const show = input.show;
  input.classList.add("number");
  input.show = (number) => show((last = Number.isFinite(number) ? brief(number) : ""));
  return input;
}

export function switchField(name, label, commit) {
  const input = make("input", { name, type: "checkbox", onchange: () => commit(input.checked) });
  const show = (on) => (input.checked = on);
  return make("label.switch", { show }, input, make("span", {}, label));
}

// A value that is none of the choices is shown as it is.
export function choiceField(name, choices, commit) {
  const other = make("option", { hidden: true });
  const options = choices.map((choice) => make("option", {}, choice));
  const select = make("select", { name, ariaLabel: name }, ...options, other);
  select.onchange = () => commit(select.value);
  select.show = (value) => {
    if (select.value === value) return;
    other.textContent = choices.includes(value) ? "" : value;
    select.value = value;
  };
  return select;
}

// A span is { min, max, logarithmic, whole }.
export function track(client, name, commit) {
  const input = make("input", { name, ariaLabel: name, type: "range", max: TRACK_STEPS });
  let span = { min: 0, max: 1 };
  let isHeld = false;
  const scaled = (value) => (span.logarithmic ? Math.log(value) : value);
  const width = () => scaled(span.max) - scaled(span.min);
  whileHeld(input, (on) => client.order("hold", { on: (isHeld = on) }));
  input.oninput = () => {
    const place = scaled(span.min) + (width() * input.value) / input.max;
    if (span.whole) commit(Math.round(place));
    else if (span.logarithmic) commit(rounded(Math.exp(place), Math.exp(place) / 100));
    else commit(rounded(place, width() / 400));
  };
  input.show = (value, newSpan) => {
    if (isHeld) return;
    span = newSpan;
    input.max = span.whole ? width() : TRACK_STEPS;
    input.value = (input.max * (scaled(value) - scaled(span.min))) / width() || 0;
  };
  return input;
}

// A typed number may lie beyond the track.
export function slider(client, name, commit) {
  const number = numberField(name, commit);
  const bar = track(client, `${name} track`, (value) => {
    number.show(value);
    commit(value);
  });
  function show(value, span) {
    bar.show(value, span);
    number.show(value);
  }
  return make(".slider", { show }, bar, number);
}
