// The whole viewer, and the commands that are the page's to do.
import { messages, statusLine, timeline, toolbar } from "./bars.js";
import { button, make, press } from "./dom.js";
import { commandFor, helpTable } from "./help.js";
import { panes } from "./panes.js";
import { sidebar } from "./sidebar.js";

const DOWNLOAD_MS = 60000;

function download({ name, blob }) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, DOWNLOAD_MS, href);
}

function toggleFullScreen(element) {
  if (document.fullscreenElement) document.exitFullscreen();
  else element.requestFullscreen();
}

// Whether the focused element has a use of its own for the key.
function isTaken({ target, key }) {
  if (target.matches("input[type=range]")) return key.startsWith("Arrow");
  if (target.matches("button, summary, input[type=checkbox]")) return key === " ";
  return target.matches("input, select, textarea, dialog");
}

export function viewer(client) {
  const tools = toolbar(client, run);
  const aside = sidebar(client);
  const notes = messages(client, run);
  const dialog = make("dialog");
  const { picture, slices } = panes(client);
  const stage = make("main", {}, make(".stage", {}, picture, notes), slices);
  const middle = make(".middle", {}, aside, make(".work", {}, stage, timeline(client, run)));
  const root = make(".spimray", { tabIndex: -1 }, tools, middle, statusLine(client), dialog);

  function present(title, content) {
    const close = button("Close", "", () => dialog.close());
    dialog.replaceChildren(make("h2", {}, title), content, close);
    if (!dialog.open) dialog.showModal();
  }

  function toggle(name, element) {
    element.hidden = !element.hidden;
    press(tools.buttons[name], !element.hidden);
  }

  function run(name, repeat = false) {
    const own = {
      panels: () => toggle(name, aside),
      slices: () => toggle(name, slices),
      help: () => present("Mouse, touch and keys", helpTable(client.state.tables?.commands ?? [])),
      "full-screen": () => toggleFullScreen(root),
      "save-picture": () => client.order(name, { scale: tools.scale }),
      "copy-command": () => client.order(name),
    }[name];
    if (!own) client.edit("command", { name, repeat });
    else if (!repeat) own();
  }

  // A page that is neither on loopback nor behind HTTPS has no clipboard.
  async function copy(text) {
    try {
      await navigator.clipboard.writeText(text);
      notes.note("Copied the command for this picture");
    } catch {
      present("The command for this picture", make("textarea", { value: text, readOnly: true }));
      dialog.querySelector("textarea").select();
    }
  }

  root.onkeydown = (event) => {
    const name = commandFor(client.state.tables?.commands ?? [], event);
    const copiesText = name === "copy-command" && getSelection().toString();
    if (!name || dialog.open || copiesText || isTaken(event)) return;
    event.preventDefault();
    event.stopPropagation();
    run(name, event.repeat);
  };
  // A button that the mouse has pressed must not keep Space for itself.
  root.onclick = ({ target, detail }) => {
    if (detail && !dialog.open && target.matches("button")) root.focus({ preventScroll: true });
  };
  client.watch("file", download);
  client.watch("command", copy);
  client.watch("broken", (cause) => root.classList.toggle("offline", Boolean(cause)));
  for (const name of ["order", "report"])
    client.watch(name, () => (root.ariaBusy = String(!client.rests)));
  root.ariaBusy = "true";
  press(tools.buttons.panels, true);
  press(tools.buttons.slices, true);
  return root;
}
