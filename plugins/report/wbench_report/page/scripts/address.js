// A place is the game, the view and the view's choices. It lives in the address, so it can be shared.

export function currentPlace() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function address(place) {
  const parts = Object.entries(place).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(parts)}`;
}

export function go(place) {
  location.hash = address(place);
}
