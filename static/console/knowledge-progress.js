/* Keeps each .k-state up to date. The socket is open only while a document on the page is under way. */
const NOT_ALLOWED = 4403;
const offline = document.getElementById("k-offline");
const busyIds = () => [...document.querySelectorAll(".k-state[data-busy]")].map((box) => box.dataset.document);
let socket = null;
let failures = 0;

function show(state) {
  const box = document.querySelector(`[data-document="${state.id}"]`);
  box.dataset.status = state.status;
  box.toggleAttribute("data-busy", Boolean(state.busy));
  Object.assign(box.querySelector(".m-badge"), { className: `m-badge ${state.tone ?? ""}`, textContent: state.label });
  box.querySelector(".m-bar").hidden = !state.busy;
  box.querySelector(".m-bar").style.setProperty("--filled", `${state.progress}%`);
  Object.assign(box.querySelector(".k-problem"), { hidden: !state.problem, textContent: state.problem });
  box.querySelector("[data-retry]").hidden = !state.problem;
  document.querySelector(`[data-chunks-of="${state.id}"]`)?.replaceChildren(state.chunks ?? 0);
  // Not a reload, which would lose what is being typed in the form.
  if (state.status === "ready") document.getElementById("k-fresh")?.removeAttribute("hidden");
}

function watch() {
  if (!busyIds().length) return;
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ watch: busyIds() }));
  if (socket) return;
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/console/documents/progress/`);
  socket.onopen = watch;
  socket.onmessage = ({ data }) => {
    const { documents, gone } = JSON.parse(data);
    failures = 0;
    offline.hidden = true;
    documents.forEach(show);
    gone.forEach((id) => show({ id, status: "gone", label: offline.dataset.gone }));
    if (!busyIds().length) socket.close();
  };
  socket.onclose = ({ code }) => {
    socket = null;
    if (code === NOT_ALLOWED) return location.reload(); // the page will say why
    if (!busyIds().length) return;
    offline.hidden = failures < 2;
    setTimeout(watch, Math.min(500 * 2 ** failures++, 15000));
  };
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-retry]");
  if (!button) return;
  button.disabled = true;
  try {
    show(await meow.post(button.dataset.retry));
    watch();
  } catch (error) {
    button.parentElement.querySelector(".k-problem").textContent = error.message;
  }
  button.disabled = false;
});

watch();
