/* Asks 七鱼 for the account's groups, and puts a picker under each input for a group's id. Ids stay strings. */
document.addEventListener("DOMContentLoaded", () => {
  const loader = document.getElementById("group-loader");
  if (!loader) return;
  const [button, note] = loader.children;
  const connection = document.getElementById("id_connection");
  let groups = [];

  function offer() {
    document.querySelectorAll("[data-group-picker]").forEach((picker) => picker.remove());
    if (!groups.length) return;
    for (const input of document.querySelectorAll("input[data-group]")) {
      const options = [{ id: "", name: loader.dataset.choose }, ...groups];
      const picker = meow.el("select", { className: "m-input m-wide", ariaLabel: loader.dataset.choose });
      picker.append(...options.map(({ id, name }) => meow.el("option", { value: id }, name)));
      picker.dataset.groupPicker = "";
      Object.assign(picker.style, { marginTop: ".4rem", maxWidth: "42rem" });
      (input.oninput = () => (picker.selectedIndex = Math.max(0, options.findIndex(({ id }) => id === input.value))))();
      picker.onchange = () => {
        if (!picker.value) return;
        input.value = picker.value;
        const name = input.closest("li")?.querySelector("[name$='-name']");
        if (name && !name.value) name.value = picker.selectedOptions[0].text;
      };
      input.after(picker);
    }
  }

  function show(found, words, tone = "") {
    groups = found;
    Object.assign(note, { textContent: words, className: `m-note m-small ${tone}`, hidden: !words });
    offer();
  }

  button.addEventListener("click", async () => {
    const body = new FormData();
    body.set("connection", connection.value);
    button.disabled = true;
    try {
      const reply = await meow.post(loader.dataset.url, body);
      show(reply.groups, reply.note);
    } catch (error) {
      show([], `${error.message} ${loader.dataset.byHand}`, "m-bad");
    }
    button.disabled = false;
  });
  connection.addEventListener("change", () => show([], ""));
  document.addEventListener("row-added", offer);
  document.getElementById("id_group_id").after(loader);
  loader.hidden = false;
});
