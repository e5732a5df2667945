/* Uploads each file by its own request. Then the list is loaded again, where the new rows show their progress. */
import { onFiles, withFile } from "./knowledge-drop.js";

const AT_ONCE = 2;
const REFUSED = "meow.refused-uploads"; // they must outlive the reload
const form = document.getElementById("k-upload");
const list = document.getElementById("k-uploads");
const words = form.dataset;
const waiting = [];
const refused = [];
let senders = 0;
let accepted = 0;

function addRow(name) {
  const row = list.appendChild(meow.el("li", { className: "m-row" }));
  return (label, tone = "", problem = "") =>
    row.replaceChildren(
      meow.el("span", { className: `m-badge ${tone}` }, label),
      meow.el("span", { className: "k-name" }, name),
      meow.el("span", { className: "m-muted k-name" }, problem),
    );
}

async function sendWaiting() {
  senders++;
  while (waiting.length) {
    const { file, show } = waiting.shift();
    show(words.sending);
    try {
      await meow.post(form.action, withFile(form, file));
      accepted++;
      show(words.sent, "m-good");
    } catch (error) {
      const problem = error instanceof TypeError ? words.unreachable : error.message;
      refused.push([file.name, problem]);
      show(words.refused, "m-bad", problem);
    }
  }
  if (--senders || !accepted) return;
  sessionStorage.setItem(REFUSED, JSON.stringify(refused));
  location.assign(location.pathname);
}

onFiles(form, (files) => {
  for (const file of files) {
    const show = addRow(file.name);
    show(words.waiting);
    waiting.push({ file, show });
  }
  while (senders < AT_ONCE && waiting.length) sendWaiting();
});
addEventListener("beforeunload", (event) => senders && event.preventDefault());

for (const [name, problem] of JSON.parse(sessionStorage.getItem(REFUSED) ?? "[]")) {
  addRow(name)(words.refused, "m-bad", problem);
}
sessionStorage.removeItem(REFUSED);
