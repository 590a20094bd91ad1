// Keeps unsent words on this device, and waits for the next question without reloading.

const DRAFT_MILLISECONDS = 30 * 24 * 3600 * 1000;

// The end of the link tells two interviews apart, and is too little of it to open either.
const prefix = `draft:${location.pathname.split("/")[2].slice(-8)}:`;
const field = document.querySelector("textarea[data-draft]");
const waiting = document.querySelector("[data-sent]");

function keepDrafts() {
  if (waiting) localStorage.removeItem(prefix + waiting.dataset.sent);
  const replacing = document.querySelector("[data-replaces]");
  replacing?.addEventListener("submit", () => localStorage.removeItem(prefix + replacing.dataset.replaces));

  const own = field && prefix + field.dataset.draft;
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith("draft:"))) {
    const { text, at } = JSON.parse(localStorage.getItem(key));
    if (!text.trim() || Date.now() - at > DRAFT_MILLISECONDS) localStorage.removeItem(key);
    else if (key === own) field.value = text;
    else if (key.startsWith(prefix) && !waiting) showStray(key, text);
  }
  field?.addEventListener("input", () => {
    localStorage.setItem(own, JSON.stringify({ text: field.value, at: Date.now() }));
  });
}

// The question has moved on, or the link has expired, and the words were never sent.
function showStray(key, text) {
  if (document.getElementById("text")?.value === text) return;
  const template = document.getElementById("draft");
  const card = template.content.firstElementChild.cloneNode(true);
  card.querySelector(".words").textContent = text;
  card.querySelector("button").addEventListener("click", () => {
    localStorage.removeItem(key);
    card.remove();
  });
  template.before(card);
}

// During an outage the case tries again by itself, so this page only looks now and then.
async function waitForNext() {
  const delayed = "delayed" in waiting.dataset;
  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  for (;;) {
    if (delayed) await pause(10_000);
    const response = await fetch(document.getElementById("next").href).catch(() => null);
    const passing = !response || response.status === 429 || response.status >= 500;
    if (!passing && !new URL(response.url).pathname.endsWith(delayed ? "/delayed" : "/working")) {
      return location.replace(response.url);
    }
    await pause(passing ? 5000 : 500);
  }
}

try {
  keepDrafts();
} catch {
  // Storage is turned off or full. The interview goes on without drafts.
}
if (waiting) waitForNext();
field?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.requestSubmit();
});
