// The toolbar, the timeline, the status line and the messages.
import { button, make, press, setText } from "./dom.js";
import { choiceField, numberField, track } from "./fields.js";

// Each group's commands, with their labels.
const TOOLS = [
  { panels: "☰" },
  { "save-picture": "Save picture", "copy-command": "Copy command" },
  { undo: "Undo", redo: "Redo" },
  { "view-xy": "xy", "view-xz": "xz", "view-zy": "zy", reset: "Reset" },
  { perspective: "Perspective", rotate: "Rotate", slices: "Slices", ruler: "Ruler" },
  { "full-screen": "Full screen", help: "Keys" },
];
const SCALES = ["1×", "2×", "4×"];

// It has its `buttons` by their commands, and the `scale` of a saved picture.
export function toolbar(client, run) {
  const buttons = {};
  const groups = TOOLS.map((tools) => {
    for (const [name, label] of Object.entries(tools))
      buttons[name] = Object.assign(button(label, "", () => run(name)), { name });
    return make(".group", {}, ...Object.keys(tools).map((name) => buttons[name]));
  });
  const element = make("header", { buttons, scale: 1 }, ...groups);
  const scale = choiceField("scale", SCALES, (text) => (element.scale = parseInt(text)));
  scale.title = "The size of a saved picture, in sizes of the view";
  buttons.panels.ariaLabel = buttons.panels.title = "Show or hide the panels";
  buttons["save-picture"].after(scale);
  client.watch("options", ({ perspective }) => press(buttons.perspective, perspective > 0));
  client.watch("status", ({ spinning, ruler, undo, redo }) => {
    press(buttons.ruler, ruler !== null);
    press(buttons.rotate, spinning);
    buttons.undo.disabled = !undo;
    buttons.redo.disabled = !redo;
  });
  return element;
}

export function timeline(client, run) {
  function go(time) {
    const within = Math.min(Math.max(Math.round(time), 0), client.state.data.times - 1);
    number.show(within);
    client.edit("set", { name: "time", text: String(within) });
  }
  const play = button("", "Play or pause (Space)", () => run("play"));
  play.name = "play";
  const bar = track(client, "time track", go);
  const number = numberField("time", go);
  const last = make("span.dim");
  const clock = make("span.clock");
  const pace = numberField("fps", (fps) => client.edit("pace", { fps }));
  const parts = [play, bar, number, last, clock, pace, make("span.dim", {}, "fps")];
  const element = make(".timeline", { hidden: true }, ...parts);
  client.watch("report", () => {
    const { data, options, status } = client.state;
    if (!data || !client.knowsEdits) return;
    const time = Number(options.time ?? 0);
    element.hidden = data.times < 2;
    press(play, status.playing);
    bar.show(time, { min: 0, max: data.times - 1, whole: true });
    number.show(time);
    pace.show(status.fps);
    setText(last, `/ ${data.times - 1}`);
    setText(clock, status.clock);
  });
  return element;
}

export function statusLine(client) {
  const pointer = make("span.pointer");
  const shortfall = make("span.warning");
  const device = make("span.dim");
  client.watch("data", (data) => setText(device, data.device));
  client.watch("status", (status) => {
    setText(pointer, status.pointer);
    setText(shortfall, [status.task, status.picture].filter(Boolean).join("  ·  "));
  });
  return make("footer", {}, pointer, shortfall, device);
}

// Its method `note` shows a text of the page's own for a while.
export function messages(client, run) {
  const NOTE_MS = 4000;
  const own = make(".message.note");
  const broken = make(".message.error.broken");
  const list = make(".list", { onclick: () => run("cancel"), title: "Click to dismiss" });
  const ruler = make(".message.note.ruler");
  let timer;
  client.watch("status", (status) =>
    setText(ruler, status.ruler === "" ? "Click both ends of the distance" : (status.ruler ?? "")),
  );
  client.watch("broken", (cause) => setText(broken, cause));
  client.watch("messages", (all) =>
    list.replaceChildren(...all.map(([kind, text]) => make(`.message.${kind}`, {}, text))),
  );
  function note(text) {
    setText(own, text);
    clearTimeout(timer);
    timer = setTimeout(setText, NOTE_MS, own, "");
  }
  return make(".messages", { role: "status", note }, ruler, list, own, broken);
}
