// Every page works without this. It adds live updates, copying, folding all files at once, the theme switch and relative times.
"use strict";

const POLL_MS = 1000;
const STATES = { live: "Live", offline: "Offline" };
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en");
const root = document.documentElement;

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // A browser may forbid storage; the theme then lasts for one page.
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem("theme", root.dataset.theme));
}

async function copy(button) {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function foldAll(section) {
  const folds = [...section.querySelectorAll("details.fold")];
  const open = !folds.some((each) => each.open);
  for (const each of folds) each.open = open;
}

function showTimes(within = document) {
  for (const time of within.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    const seconds = (Date.now() - moment) / 1000;
    if (!(seconds > -60)) continue;
    const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
    const words = unit ? relative.format(-Math.floor(seconds / size), unit) : "just now";
    if (time.textContent !== words) time.textContent = words;
    time.title = moment.toLocaleString();
  }
}

// Bring the phase at work, and the first cited line, into view within their own frames.
function showWhatMatters(within) {
  for (const frame of within.querySelectorAll(".picture, .listing")) {
    const target = frame.querySelector(".working, .failed, .blocked, .waiting, .cited");
    if (!target) continue;
    const [inner, outer] = [target.getBoundingClientRect(), frame.getBoundingClientRect()];
    if (frame.matches(".listing")) frame.scrollTop = inner.top - outer.top - 60;
    else if (inner.right > outer.right) frame.scrollLeft = inner.left - outer.left - (outer.width - inner.width) / 2;
  }
}

// Change only what differs. What stays keeps the reader's selection, focus, scroll position, folds and typing.
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("form") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (child.id && match && match.id !== child.id) match = match.nextSibling;
    if (match?.nodeName === child.nodeName && match.id === child.id) {
      while (next !== match) next = removed(next);
      patch(match, child);
      next = match.nextSibling;
    } else {
      old.insertBefore(child, next);
      if (child.nodeType === Node.ELEMENT_NODE) showWhatMatters(child);
    }
  }
  while (next) next = removed(next);
}

// Remove a node, and return the one that followed it.
function removed(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}

async function update(main) {
  const { version } = await (await fetch(main.dataset.live)).json();
  if (version === main.dataset.version) return "live";
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  document.title = page.title;
  showTimes(page);
  for (const id of ["place", "main"]) patch(document.getElementById(id), page.getElementById(id));
  return "live";
}

async function follow(main) {
  const live = document.getElementById("live");
  const state = await update(main).catch(() => "offline");
  if (live.dataset.state !== state) {
    live.dataset.state = state;
    live.textContent = STATES[state];
  }
  setTimeout(follow, state === "offline" || document.hidden ? 5 * POLL_MS : POLL_MS, main);
}

root.dataset.scripted = "";
withStorage((storage) => storage.theme && (root.dataset.theme = storage.theme));

addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) switchTheme();
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-fold]")) foldAll(document.getElementById(target.dataset.fold));
});

addEventListener("DOMContentLoaded", () => {
  const main = document.getElementById("main");
  showTimes();
  showWhatMatters(main);
  setInterval(showTimes, 30_000);
  if (main.dataset.version) follow(main);
});
