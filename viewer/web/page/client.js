// The page's end of the protocol in web/tab.h, on any transport.

const EXACT = { premultiplyAlpha: "none", colorSpaceConversion: "none" };

async function unpack(bytes) {
  let at = bytes.indexOf(10) + 1;
  const report = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  const decoding = report.parts.map(async (part) => {
    const blob = new Blob([bytes.subarray(at, (at += part.bytes))], { type: part.type });
    return { ...part, blob, bitmap: "pane" in part && (await createImageBitmap(blob, EXACT)) };
  });
  return { ...report, parts: await Promise.all(decoding) };
}

export class Client {
  state = {};
  #layout = { picture: [512, 512], slices: [0, 0], cuts: false };
  #send = null;
  #orders = 0;
  #lastEdit = 0;
  #watchers = new Map();
  #shown = Promise.resolve();

  get isConnected() {
    return Boolean(this.#send);
  }

  // Until then, the state would put a control back to where the user has just moved it from.
  get knowsEdits() {
    return this.state.heard >= this.#lastEdit;
  }

  // It has the exact pictures of all that it has asked for.
  get rests() {
    return this.state.heard === this.#orders && this.state.status.rests;
  }

  // Without a view, the session keeps its own.
  connect(send, view) {
    this.#send = send;
    this.order("hello", { ...this.#layout, view });
  }

  disconnect(cause) {
    this.#send = null;
    this.#tell("broken", cause);
  }

  order(name, fields) {
    this.#send?.({ do: name, n: ++this.#orders, ...fields });
    this.#tell("order");
  }

  edit(name, fields) {
    this.order(name, fields);
    this.#lastEdit = this.#orders;
  }

  layOut(changes) {
    Object.assign(this.#layout, changes);
    this.order("layout", this.#layout);
  }

  // `name` is an entry of the state; or "picture", "file", "broken", "order" or "report".
  watch(name, watcher) {
    this.#watchers.set(name, [...(this.#watchers.get(name) ?? []), watcher]);
  }

  // Reports are decoded side by side, and shown in order.
  receive(bytes) {
    const unpacking = unpack(bytes);
    const send = this.#send;
    this.#shown = this.#shown
      .then(() => unpacking)
      .then((report) => send === this.#send && send && this.#show(report))
      .catch(reportError);
  }

  #show({ n, state, parts }) {
    this.#send({ do: "got", n });
    if (state.tables) this.state = {};
    if (state.tables) this.#tell("broken", "");
    Object.assign(this.state, state);
    for (const part of parts) this.#tell(part.bitmap ? "picture" : "file", part);
    for (const [name, value] of Object.entries(state)) this.#tell(name, value);
    this.#tell("report", state);
  }

  #tell(name, value) {
    for (const watcher of this.#watchers.get(name) ?? []) watcher(value);
  }
}
