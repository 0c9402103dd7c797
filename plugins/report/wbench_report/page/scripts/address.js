// A place is the game, the view and the view's choices. It lives in the address, so it can be shared.

export function currentPlace() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function address(place) {
  const parts = Object.entries(place).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(parts)}`;
}

let control = null;

/** For controls. A link or a point changes the address without it. */
export function go(place) {
  const before = location.hash;
  location.hash = address(place);
  control = location.hash === before ? null : document.activeElement.name;
}

/** The name of the control that made the latest change of address, if one did. */
export function takeControl() {
  const name = control;
  control = null;
  return name;
}
