// Tells the session what the mouse and the fingers do in a pane.

const ZOOM_PER_NOTCH = 1.2; // as in session/gestures.c, so that the picture sticks to the fingers
const NOTCHES_PER_DELTA = [1 / 100, 1 / 3, 1]; // by the wheel's deltaMode
const TAP_MS = 350;
const TAP_PIXELS = 24;
const PIXELS_PER_PLANE = 8; // of two fingers in a slice

// Where the pointers are on the whole, and how far apart.
function gripOf(pointers) {
  const [a, b = a] = pointers.values();
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
}

function follows(event, other) {
  if (!other || event.timeStamp - other.timeStamp > TAP_MS) return false;
  return Math.hypot(event.x - other.x, event.y - other.y) < TAP_PIXELS;
}

export function followGestures(client, element, pane) {
  const pointers = new Map();
  let notches = 0; // a slice steps by whole planes, and a touchpad turns by less
  let lastTap = null;
  let down = null;

  function send({ x, y }, { drag = [0, 0], wheel = 0, ...others }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    notches += wheel;
    const steps = pane || (client.state.pane0?.plane && !others.ctrl);
    wheel = steps ? Math.trunc(notches) : notches;
    notches -= wheel;
    const at = [(x - left) / width, (y - top) / height];
    drag = [drag[0] / width, drag[1] / height];
    client.order("gesture", { pane, at, drag, wheel, ...others });
  }

  function move(event) {
    const before = gripOf(pointers);
    pointers.set(event.pointerId, event);
    const grip = gripOf(pointers);
    const drag = [grip.x - before.x, grip.y - before.y];
    if (pointers.size === 1) {
      const keys = { shift: event.shiftKey, ctrl: event.ctrlKey || event.metaKey };
      const pressed = event.type === "pointerdown";
      send(grip, { drag, held: true, pressed, primary: Boolean(event.buttons & 1), ...keys });
    } else {
      const pinch = Math.log(grip.spread / before.spread) / Math.log(ZOOM_PER_NOTCH);
      const wheel = pane ? -drag[1] / PIXELS_PER_PLANE : pinch;
      send(grip, { drag, held: true, ctrl: true, wheel: Number.isFinite(wheel) ? wheel : 0 });
    }
  }

  // Browsers differ in whether two taps make a double click.
  function tap(event) {
    if (!follows(event, down) || event.button) return;
    const double = follows(event, lastTap);
    lastTap = double ? null : event;
    send(event, { hovered: true, double });
  }

  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    down = pointers.size === 1 ? event : null;
    client.order("hold", { on: true });
    if (down) move(event);
  };
  element.onpointermove = (event) =>
    pointers.has(event.pointerId) ? move(event) : send(event, { hovered: true });
  element.onpointerup = element.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId) || pointers.size) return;
    client.order("hold", { on: false });
    if (event.type !== "pointerup") return;
    send(event, { released: true });
    tap(event);
  };
  element.onpointerleave = (event) => event.pointerType === "touch" || client.order("away");
  element.oncontextmenu = (event) => event.preventDefault();
  element.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as a wheel with Ctrl, in far smaller steps.
    const gain = event.ctrlKey && Math.abs(event.deltaY) < 50 ? 5 : 1;
    const wheel = -gain * event.deltaY * NOTCHES_PER_DELTA[event.deltaMode];
    send(event, { hovered: true, wheel, ctrl: event.ctrlKey || event.metaKey });
  };
}
