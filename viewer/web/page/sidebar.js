// The panels. An option that the table gains shows up under its group's heading.
import { channelList } from "./channels.js";
import { clip, crop, slab } from "./cuts.js";
import { button, make, press } from "./dom.js";
import { optionControl } from "./options.js";

// These have controls of their own, or follow the window and the gestures.
const ELSEWHERE = "time channels crop slab clip size pixel-size modelview projection".split(" ");

function section(title, controls, { open = true, applies = () => true } = {}) {
  const settings = make(".settings", {}, ...controls);
  const element = make("details", { open }, make("summary", {}, title), settings);
  element.update = (state) => {
    element.hidden = !applies(state);
    for (const control of controls) control.update(state);
  };
  return element;
}

function panels(client) {
  let rest = client.state.tables.options.filter(
    ({ name, perChannel, group }) =>
      name === "mode" || !(ELSEWHERE.includes(name) || (perChannel && group === "Appearance")),
  );
  function take(wanted) {
    const taken = rest.filter(wanted);
    rest = rest.filter((option) => !taken.includes(option));
    return taken.map((option) => optionControl(client, option));
  }
  const ofGroup = (title, how) => section(title, take(({ group }) => group === title), how);
  const modes = rest.find(({ name }) => name === "mode").choices;
  const ofMode = (option) => option.name === "mode" || option.modes.length < modes.length;
  const ofLabels = ({ name }) => name.startsWith("label-");
  const named = {
    Display: [
      section("Rendering", take(ofMode)),
      section("Channels", [channelList(client)]),
      section("Labels", take(ofLabels), { applies: ({ data }) => data.labels }),
      ofGroup("Annotations", { applies: ({ data }) => data.annotations }),
    ],
    Geometry: [
      section("Cuts", [crop(client), slab(client), clip(client)]),
      ofGroup("Camera"),
      ofGroup("Data", { open: false }),
    ],
    Figure: [ofGroup("Overlays"), ofGroup("Appearance"), ofGroup("Figure", { open: false })],
  };
  if (rest.length) named.Figure.push(section("More", take(Boolean)));
  return named;
}

export function sidebar(client) {
  const tabs = make("nav");
  const body = make(".panel");

  function update() {
    if (!client.state.data || !client.knowsEdits) return;
    for (const child of body.children) child.update(client.state);
  }

  function choose(title, sections) {
    for (const tab of tabs.children) press(tab, tab.textContent === title);
    body.replaceChildren(...sections);
    body.scrollTop = 0;
    client.layOut({ cuts: title === "Geometry" });
    update();
  }

  client.watch("report", () => {
    if (client.state.data && !tabs.firstChild) {
      for (const [title, sections] of Object.entries(panels(client)))
        tabs.append(button(title, "", () => choose(title, sections)));
      tabs.firstChild.click();
    }
    update();
  });
  return make("aside", {}, tabs, body);
}
