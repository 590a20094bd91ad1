// Sends the editor's form in the background, so that the page keeps its place and its address, and
// Back and reload never send anything twice. The server does all the work, and the editor works
// without this.

import { finish, keep, kept, listUnfinished } from "./rubric-keeping.js";

const PAUSE = 700;
const form = document.getElementById("editor");
const byId = (id) => document.getElementById(id);
let id = new URLSearchParams(location.search).get("edit");
let edits = 0; // An answer to anything but the newest edit would redraw what is out of date.
let timer;
let busy = false;

if (form) {
  form.addEventListener("submit", submitted);
  form.addEventListener("input", typed);
  form.addEventListener("click", followLink);
  form.addEventListener("keydown", sendOnEnter);
  begin();
}

async function begin() {
  const earlier = id && kept(id, form.dataset.person);
  if (earlier) {
    // If that fails, typing in the page as it was first drawn must not overwrite the kept edit.
    if (!(await send("/rubrics/check", "show", earlier.fields))) id = null;
    return;
  }
  drawn();
  if ("posted" in form.dataset) remember(true);
}

function fields() {
  return [...new FormData(form)].filter(([name]) => name !== "csrf");
}

function remember(isChanged) {
  if (!id) {
    id = crypto.getRandomValues(new Uint32Array(2)).join("");
    const address = new URL("posted" in form.dataset ? "/rubrics/-/new?like=nothing" : location.href, location.href);
    address.searchParams.set("edit", id);
    history.replaceState(null, "", address);
  }
  const { person, opened } = form.dataset;
  const title = byId("rubric.title")?.value || opened || byId("rubric.name")?.value || "New rubric";
  try {
    keep(id, { person, opened, title, at: Date.now(), address: location.pathname + location.search, fields: fields() }, isChanged);
  } catch {
    say("This browser has no room to keep your edit, so save it before you leave or reload the page.");
  }
}

function typed(event) {
  const isInTrial = event.target.closest("#trial");
  remember(!isInTrial);
  if (isInTrial) return;
  edits++;
  form.querySelector("#outcome:has(.good)")?.remove(); // It spoke of the rubric as it was.
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE);
}

async function refresh() {
  const asOf = edits;
  try {
    const page = await pageOf(await post("/rubrics/check", "show", fields()));
    if (asOf === edits && page.getElementById("editor")) redrawLive(page);
  } catch {
    // Shares and advice are only behind. The next button that is pressed says what is wrong.
  }
}

async function submitted(event) {
  event.preventDefault();
  event.stopPropagation(); // forms.js would hold back the next press for ten seconds.
  const button = event.submitter;
  await send(button.getAttribute("formaction") ?? "/rubrics/check", button.value, fields());
}

async function send(path, action, given) {
  if (busy) return false;
  // A model may be slow, so the rubric can be edited while the trial waits for it.
  const isTrial = path.endsWith("/try");
  const waiting = isTrial ? byId("trial") : form;
  const focused = document.activeElement.id;
  const asOf = ++edits;
  clearTimeout(timer);
  busy = waiting.inert = true;
  try {
    const response = await post(path, action, given);
    if (response.status === 201) {
      finish(id);
      location.assign(response.headers.get("location"));
      return true;
    }
    const page = await pageOf(response);
    if (!page.getElementById("editor")) {
      const cause = response.redirected || response.status === 403 ? "Your sign-in has ended or changed." : page.querySelector("main p")?.textContent;
      say(`That was not done. ${cause ?? ""} Your edit is kept: reload the page to go on.`);
      return false;
    }
    waiting.inert = false;
    redraw(page, isTrial && (asOf !== edits || !page.getElementById("outcome")), focused);
    remember(!isTrial && action.includes(":")); // Such an action adds, moves or removes something.
    if (asOf !== edits) refresh();
    return true;
  } catch {
    say("The server did not answer. Your edit is kept, so try again in a moment.");
    return false;
  } finally {
    busy = waiting.inert = false;
  }
}

function post(path, action, given) {
  const body = new FormData();
  for (const [name, value] of [...given, ["do", action], ["csrf", form.elements.csrf.value]]) body.append(name, value);
  return fetch(path, { method: "POST", body, headers: { "X-Editor": "script" } });
}

async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function say(problem) {
  Object.assign(byId("unsent"), { hidden: false, textContent: problem });
}

function redraw(page, onlyTheTrial, focused) {
  for (const fold of form.querySelectorAll("details[id]")) {
    const next = page.getElementById(fold.id);
    if (next && !next.querySelector("[aria-invalid], [autofocus]")) next.open = fold.open;
  }
  const wanted = page.querySelector("[autofocus]")?.id ?? focused;
  const { scrollY } = window;
  if (onlyTheTrial) {
    byId("trial").replaceWith(page.getElementById("trial"));
    byId("unsent").hidden = true;
  } else {
    form.replaceChildren(...page.getElementById("editor").children);
  }
  scrollTo(0, scrollY);
  drawn();
  if (!onlyTheTrial || document.activeElement === document.body) byId(wanted)?.focus();
}

function redrawLive(page) {
  for (const part of form.querySelectorAll("[data-live]")) {
    const next = page.getElementById(part.id);
    if (!next || part.contains(document.activeElement) || part.innerHTML === next.innerHTML) continue;
    part.replaceChildren(...[...next.childNodes].map((each) => each.cloneNode(true)));
    if (part.matches("select")) part.value = next.value;
  }
  for (const control of form.querySelectorAll("[aria-describedby][id]")) {
    control.ariaInvalid = page.getElementById(control.id)?.getAttribute("aria-invalid") ?? null;
  }
}

function drawn() {
  listUnfinished();
  numberLines();
  form.querySelector(".turns")?.scrollTo(0, 1e9);
}

function sendOnEnter(event) {
  if (event.target.id !== "reply" || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.querySelector("[value=answer]")?.click();
}

// A link to a field opens what is folded over it, and adds no step to the tab's history.
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  const target = link && byId(link.getAttribute("href").slice(1));
  if (!target) return;
  event.preventDefault();
  for (let fold = target; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "center" });
  if (link.dataset.line) {
    const lines = target.value.split("\n").slice(0, link.dataset.line);
    const end = lines.join("\n").length;
    target.setSelectionRange(end - lines.at(-1).length, end);
    target.scrollTop = (lines.length - 5) * parseFloat(getComputedStyle(target).lineHeight);
  }
}

function numberLines() {
  const source = form.querySelector("textarea#source");
  if (!source || form.querySelector(".gutter")) return;
  const faults = new Set([...form.querySelectorAll("[data-line]")].map((link) => Number(link.dataset.line)));
  const gutter = Object.assign(document.createElement("div"), { className: "gutter", ariaHidden: "true" });
  source.after(gutter);
  const draw = () => {
    const count = source.value.split("\n").length;
    while (gutter.childElementCount > count) gutter.lastChild.remove();
    for (let line = gutter.childElementCount + 1; line <= count; line++) {
      const className = faults.has(line) ? "at-fault" : "";
      gutter.append(Object.assign(document.createElement("div"), { textContent: line, className }));
    }
    gutter.scrollTop = source.scrollTop;
  };
  draw();
  source.addEventListener("input", draw);
  source.addEventListener("scroll", () => (gutter.scrollTop = source.scrollTop));
}
