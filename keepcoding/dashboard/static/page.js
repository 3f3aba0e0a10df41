// Every page works without this. It adds live updates, copying, the theme switch and relative times.
"use strict";

const POLL_MS = 1000;
const STATES = { live: "Live", held: "Held while text is selected", offline: "Offline" };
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

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    const seconds = (Date.now() - moment) / 1000;
    if (!(seconds > -60)) continue;
    const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
    time.textContent = unit ? relative.format(-Math.floor(seconds / size), unit) : "just now";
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

// Put the new content in place of the old, keeping what the reader has opened, typed, focused and scrolled to.
function replace(main, fresh) {
  const focused = main.contains(document.activeElement) ? document.activeElement : null;
  const inView = (each) => each.getBoundingClientRect().top >= 0 && fresh.querySelector(`#${CSS.escape(each.id)}`);
  const anchor = scrollY > 0 && [...main.querySelectorAll("li[id], article[id], section[id]")].find(inView);
  const [top, anchorTop] = [scrollY, anchor && anchor.getBoundingClientRect().top];
  const kept = [...main.querySelectorAll("details[id], .picture, .listing")].map((each) => ({
    id: each.id, open: each.open, left: each.scrollLeft, top: each.scrollTop,
  }));
  const form = main.querySelector("form");
  if (form) fresh.querySelector("form")?.replaceWith(form);
  main.replaceChildren(...fresh.childNodes);
  main.dataset.version = fresh.dataset.version;
  showTimes();
  showWhatMatters(main);
  for (const { id, open, left, top } of kept) {
    const element = document.getElementById(id);
    if (element && open !== undefined) element.open = open;
    element?.scrollTo(left, top);
  }
  if (focused) counterpart(main, focused)?.focus({ preventScroll: true });
  scrollTo(scrollX, top);
  if (anchor) scrollBy(0, document.getElementById(anchor.id).getBoundingClientRect().top - anchorTop);
}

function counterpart(main, old) {
  if (old.isConnected) return old;
  const key = (each) => each.id || each.getAttribute("href") || each.dataset.copy || each.parentElement?.id;
  return [...main.querySelectorAll(old.localName)].find((each) => key(each) === key(old));
}

async function update(main) {
  const { version } = await (await fetch("/live.json")).json();
  if (version === main.dataset.version) return "live";
  if (!getSelection().isCollapsed) return "held";
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  document.title = page.title;
  document.getElementById("place").replaceWith(page.getElementById("place"));
  replace(main, page.getElementById("main"));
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

withStorage((storage) => storage.theme && (root.dataset.theme = storage.theme));

addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) switchTheme();
  if (target.matches("[data-copy]")) copy(target);
});

addEventListener("DOMContentLoaded", () => {
  const main = document.getElementById("main");
  showTimes();
  showWhatMatters(main);
  setInterval(showTimes, 30_000);
  if (main.dataset.version) follow(main);
});
