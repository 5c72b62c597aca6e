// Keeps the page up to date. Everything else works without a script.
"use strict";

const focusable = "a, button, input:not([type=hidden]), select, summary";

// A refresh must not take away what the user is typing, choosing or copying.
function isInUse(main) {
  const isEdited = (input) => input.value !== input.defaultValue;
  const isChoosing = CSS.supports("selector(:open)") && main.querySelector("select:open") !== null;
  return isChoosing || [...main.querySelectorAll("input")].some(isEdited) || !getSelection().isCollapsed;
}

// Rows come and go, so a control is known by what it says and where it leads, and not by its position.
function identity(control) {
  return [control.tagName, control.getAttribute("href"), control.getAttribute("aria-label") ?? control.textContent].join(" ");
}

function replace(main, fresh) {
  const counterpart = (control) => [...fresh.querySelectorAll(focusable)].find((other) => identity(other) === identity(control));
  for (const menu of main.querySelectorAll("select")) {
    const same = counterpart(menu);
    if (same) same.selectedIndex = menu.selectedIndex;
  }
  for (const details of main.querySelectorAll("details[open]")) {
    fresh.querySelector("#" + CSS.escape(details.id))?.setAttribute("open", "");
  }
  const focused = main.contains(document.activeElement) ? counterpart(document.activeElement) ?? fresh : null;
  main.replaceWith(fresh);
  focused?.focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden) return;
  const offline = document.getElementById("offline");
  try {
    const reply = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
    const main = document.querySelector("main");
    const isPaused = Boolean(fresh) && isInUse(main);
    document.getElementById("paused").hidden = !isPaused;
    if (isPaused) {
      // An outage or a freeze must show even so.
      main.querySelector("#banners").replaceWith(document.adoptNode(fresh.querySelector("#banners")));
    } else if (fresh) {
      replace(main, document.adoptNode(fresh));
    }
    offline.hidden = Boolean(fresh);
  } catch {
    offline.hidden = false;
  }
}

function schedule() {
  const seconds = Number(document.querySelector("main").dataset.refresh);
  setTimeout(() => refresh().then(schedule), 1000 * seconds);
}

document.addEventListener("visibilitychange", refresh);
schedule();
