// The page of `spimray serve`: the viewer on a WebSocket, with its view in the address.
import { Client } from "./client.js";
import { viewer } from "./viewer.js";

const REFUSED = 4000; // the close code that comes with a reason for the user
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const SILENCE_MS = 20000; // every order is answered, so a link that stays silent is dead
const ADDRESS_MS = 300; // browsers limit how often the address may change

// By this name the server knows the page again after a break.
const name = crypto.getRandomValues(new Uint32Array(4)).join("");
const client = new Client();

// The cookie now stands in for the token, which then stays out of the history and of screenshots.
const asked = location.search.slice(1).split("&");
let view = [...asked.filter((part) => !part.startsWith("token=")), location.hash.slice(1)]
  .filter(Boolean)
  .join("&");

function showView() {
  history.replaceState(null, "", location.pathname + (view ? `#${view}` : ""));
}

function connect(retry) {
  const address = new URL(`socket?tab=${name}`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address);
  let silence = setTimeout(lose, SILENCE_MS);

  function lose({ code, reason } = {}) {
    clearTimeout(silence);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    client.disconnect(code === REFUSED ? reason : "The server does not answer; trying again…");
    setTimeout(connect, retry, Math.min(2 * retry, LONGEST_RETRY_MS));
  }

  function send(order) {
    socket.send(JSON.stringify(order));
    if (order.do !== "got") silence ??= setTimeout(lose, SILENCE_MS);
  }

  socket.binaryType = "arraybuffer";
  socket.onopen = () => client.connect(send, view);
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = null;
    retry = FIRST_RETRY_MS;
    client.receive(new Uint8Array(data));
  };
}

let addressTimer;
client.watch("view", (text) => {
  view = text;
  if (addressTimer) return;
  addressTimer = setTimeout(() => {
    addressTimer = null;
    showView();
  }, ADDRESS_MS);
});
client.watch("title", (title) => (document.title = `${title} — spimray`));
addEventListener("hashchange", () => {
  view = location.hash.slice(1);
  client.edit("view", { view });
});

showView();
document.body.append(viewer(client));
document.body.lastChild.focus();
connect(FIRST_RETRY_MS);
