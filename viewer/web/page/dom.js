// Elements are made here, and never from markup, so that a name from a file stays text.

// As in make("button.wide", { onclick }, "Reset").
export function make(kind, properties, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

export function button(label, title, onclick) {
  return make("button", { type: "button", title, onclick }, label);
}

export function press(element, on) {
  element.ariaPressed = String(Boolean(on));
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function gradient(ramp) {
  return `linear-gradient(to right, ${ramp.join()})`;
}

// Calls back when a button or finger has gone down on the element, and when that has come up.
export function whileHeld(element, callback) {
  element.addEventListener("pointerdown", () => {
    const held = new AbortController();
    callback(true);
    for (const end of ["pointerup", "pointercancel"]) {
      const release = () => {
        held.abort();
        callback(false);
      };
      addEventListener(end, release, { signal: held.signal, capture: true });
    }
  });
}
