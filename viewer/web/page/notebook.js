// The viewer as an anywidget, over the kernel's connection.
//
// A widget is one module with no address to import others from. So the page's files come as a
// trait, and each gets an address of its own.

function addressOf(name, files, known = new Map()) {
  if (!known.has(name)) {
    const linked = files[name].replace(
      /^(import .* from )"\.\/(.*)";$/gm,
      (_, start, other) => `${start}"${addressOf(other, files, known)}";`,
    );
    known.set(name, URL.createObjectURL(new Blob([linked], { type: "text/javascript" })));
  }
  return known.get(name);
}

async function render({ model, el }) {
  const files = model.get("_files");
  const { Client } = await import(addressOf("client.js", files));
  const { viewer } = await import(addressOf("viewer.js", files));
  const client = new Client();
  const page = Math.random();

  // A widget may be on show several times, but has one session. That serves the last to greet it.
  const connect = () => client.connect((order) => model.send({ page, order }));
  function receive(message, [report]) {
    if (message.page !== page) client.disconnect("Closed, or on show elsewhere; click to resume");
    else client.receive(new Uint8Array(report.buffer, report.byteOffset, report.byteLength));
  }

  const host = document.createElement("div");
  const style = document.createElement("style");
  style.textContent = files["style.css"];
  host.dataset.lmSuppressShortcuts = host.dataset.jpSuppressContextMenu = "true";
  host.attachShadow({ mode: "open" }).append(style, viewer(client));
  host.addEventListener("click", () => client.isConnected || connect());
  el.append(host);
  model.on("msg:custom", receive);
  connect();
  return () => {
    model.off("msg:custom", receive);
    client.order("bye");
  };
}

export default { render };
