// Keeps unpublished edits in the browser. Each has an id, which its tab carries in the address.
//
// A tab reads its own copy first, so two tabs with the same address do not disturb each other. The
// other copy outlasts the tab, and leaves out the trial, which may hold someone's real words.

const PREFIX = "rubric-edit:";
const PRIVATE = ["trial", "reply", "sample"];

export function keep(id, edit, isChanged) {
  sessionStorage.setItem(PREFIX + id, JSON.stringify(edit));
  if (!isChanged && !localStorage.getItem(PREFIX + id)) return; // It was only tried or looked at.
  const fields = edit.fields.filter(([name]) => !PRIVATE.includes(name));
  localStorage.setItem(PREFIX + id, JSON.stringify({ ...edit, fields }));
}

export function kept(id, person) {
  const edit = JSON.parse(sessionStorage.getItem(PREFIX + id) ?? localStorage.getItem(PREFIX + id));
  return edit?.person === person ? edit : null;
}

// The tab's own copy stays, so that Back shows what was stored.
export function finish(id) {
  localStorage.removeItem(PREFIX + id);
}

export function listUnfinished() {
  const list = document.getElementById("unfinished");
  if (!list) return;
  const { person, opened } = list.dataset;
  const here = PREFIX + new URLSearchParams(location.search).get("edit");
  list.replaceChildren();
  for (const key of Object.keys(localStorage)) {
    if (!key.startsWith(PREFIX) || key === here) continue;
    const edit = JSON.parse(localStorage.getItem(key));
    if (edit.person === person && (opened === undefined || (opened && edit.opened === opened))) list.append(offer(key, edit));
  }
  list.hidden = !list.childElementCount;
}

function offer(key, edit) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const when = new Date(edit.at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const discard = make("button", { type: "button", className: "button quiet slim", textContent: "Discard" });
  discard.addEventListener("click", () => {
    if (!confirm(`Discard your unpublished edit of “${edit.title}”?`)) return;
    localStorage.removeItem(key);
    listUnfinished();
  });
  const item = make("li", { className: "notice row" });
  item.append(
    make("span", { textContent: `This browser has an unpublished edit of “${edit.title}”, from ${when}.` }),
    make("a", { className: "button slim", href: edit.address, textContent: "Continue it" }),
    discard,
  );
  return item;
}

listUnfinished();
