// Line numbers for the rubric editor, and a copy of the edit that outlasts an expired sign-in.
// The editor works without them.

const source = document.getElementById("source");
const DRAFT = "rubric-draft";

if (source) {
  numberLines();
  keepDraft();
} else {
  sessionStorage.removeItem(DRAFT); // Only the page that follows publishing has no editor.
}

function numberLines() {
  const links = [...document.querySelectorAll("[data-line]")];
  const faults = new Set(links.map((link) => Number(link.dataset.line)));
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
  for (const link of links) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const lines = source.value.split("\n").slice(0, link.dataset.line);
      const end = lines.join("\n").length;
      source.focus();
      source.setSelectionRange(end - lines.at(-1).length, end);
      source.scrollTop = (lines.length - 5) * gutter.firstChild.getBoundingClientRect().height;
    });
  }
}

function keepDraft() {
  const keep = () => sessionStorage.setItem(DRAFT, source.value);
  const draft = sessionStorage.getItem(DRAFT);
  const notice = document.getElementById("unsaved");
  if ("edited" in source.form.dataset) keep();
  else notice.hidden = draft === null || draft === source.value;
  source.addEventListener("input", keep);
  notice.querySelector("button").addEventListener("click", () => {
    source.value = draft;
    source.dispatchEvent(new Event("input"));
    notice.hidden = true;
  });
}
