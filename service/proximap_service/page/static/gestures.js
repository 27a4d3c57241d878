// What mouse, touch and keys mean on the map.

const STEP = 40;
const CLICK_TOLERANCE = 4; // Pixels that a click may move.

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** `map` has the actions. The last argument of `drag` says whether Shift is held. */
export function listen(canvas, map) {
  const pointers = new Map();
  const placeOf = (event) => [event.offsetX, event.offsetY];
  let isDrag = false;

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    if (!pointers.size) isDrag = false;
    pointers.set(event.pointerId, placeOf(event));
  };
  canvas.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
    if (!before) return map.hover(now);
    // A click that slips a little moves nothing.
    isDrag ||= pointers.size > 1 || apart(now, before) >= CLICK_TOLERANCE;
    if (!isDrag) return;
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((place) => place !== now);
    if (other) map.zoom((apart(now, other) || 1) / (apart(before, other) || 1), other);
    else map.drag(now[0] - before[0], now[1] - before[1], event.shiftKey);
  };
  canvas.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && !isDrag) map.pick(placeOf(event));
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointerleave = () => map.hover(null);
  canvas.onwheel = (event) => {
    if (event.deltaY > 0 && !map.isMagnified() && !event.ctrlKey) return; // All is in view, so the page scrolls.
    event.preventDefault();
    map.zoom(Math.exp(-event.deltaY / (event.deltaMode ? 10 : 300)), placeOf(event));
  };

  const keys = {
    "+": () => map.zoom(1.5),
    "=": () => map.zoom(1.5),
    "-": () => map.zoom(1 / 1.5),
    0: () => map.fit(),
    arrowleft: (shift) => map.drag(STEP, 0, shift),
    arrowright: (shift) => map.drag(-STEP, 0, shift),
    arrowup: (shift) => map.drag(0, STEP, shift),
    arrowdown: (shift) => map.drag(0, -STEP, shift),
    n: () => map.step(1),
    p: () => map.step(-1),
    escape: () => map.pick(null),
  };
  canvas.onkeydown = (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event.shiftKey);
  };
}
