/* Previews a sheet of FAQs, then sends the very same bytes again to import them. */
import { onFiles, withFile } from "./knowledge-drop.js";

const TONES = { created: "m-good", updated: "m-warn", unchanged: "", skipped: "m-bad" };
const ROWS_AT_ONCE = 100;
const part = (name) => document.getElementById(`k-${name}`);
const form = part("import");
const { el } = meow;
let file = null;
let unshown = [];
let latest = 0;

function showMore() {
  for (const row of unshown.splice(0, ROWS_AT_ONCE)) {
    const badge = el("span", { className: `m-badge ${TONES[row.outcome]}` }, form.dataset[row.outcome]);
    const cells = [
      [el("span", { className: "m-nowrap" }, `${row.sheet} ${row.row}`)],
      [badge, el("p", { className: "k-problem m-small" }, row.problem)],
      [row.question, el("p", { className: "m-muted m-small" }, row.phrasings.join(" / "))],
      [row.answer.length > 200 ? `${row.answer.slice(0, 200)}…` : row.answer],
    ];
    part("rows").append(el("tr", {}, ...cells.map((children) => el("td", {}, ...children))));
  }
  part("more").hidden = !unshown.length;
}

function showReport(rows, confirmed) {
  const buttons = ["all", ...Object.keys(TONES)].map((outcome) => {
    const chosen = rows.filter((row) => outcome === "all" || row.outcome === outcome);
    const button = el("button", { className: "m-button m-small" }, `${form.dataset[outcome]} ${chosen.length}`);
    button.disabled = outcome !== "all" && !chosen.length;
    button.onclick = () => {
      buttons.forEach((other) => other.classList.toggle("m-primary", other === button));
      unshown = [...chosen];
      part("rows").replaceChildren();
      showMore();
    };
    return button;
  });
  part("counts").replaceChildren(...buttons);
  buttons[0].click();
  part("file").textContent = file.name;
  part("previewed").hidden = part("confirm").hidden = confirmed;
  part("imported").hidden = !confirmed;
  part("confirm").disabled = !rows.some((row) => ["created", "updated"].includes(row.outcome));
  part("report").hidden = false;
}

async function send(confirmed) {
  const mine = ++latest; // a slow reply about an earlier file must not be taken for this one's
  part("report").hidden = part("error").hidden = true;
  part("working").hidden = false;
  try {
    const body = withFile(form, file);
    const copy = new File([await file.arrayBuffer()], file.name); // the one on disk may change after the preview
    if (mine !== latest) return;
    body.set("file", (file = copy));
    if (confirmed) body.set("confirmed", "1");
    const { rows } = await meow.post(location.pathname, body);
    if (mine === latest) showReport(rows, confirmed);
  } catch (error) {
    if (mine === latest) Object.assign(part("error"), { hidden: false, textContent: error.message });
  }
  if (mine === latest) part("working").hidden = true;
}

onFiles(form, (files) => {
  [file] = files;
  send(false);
});
form.elements.collection?.addEventListener("change", () => file && send(false));
part("confirm").addEventListener("click", () => send(true));
part("more").addEventListener("click", showMore);
