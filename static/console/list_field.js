/* Adds, moves and removes the rows of a ListField. A new row announces itself with a "row-added" event. */
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-list] :is([data-add], [data-up], [data-remove])");
  if (!button) return;
  const list = button.closest("[data-list]");
  const row = button.closest("li");
  if ("remove" in button.dataset) row.remove();
  else if ("up" in button.dataset) row.previousElementSibling?.before(row);
  else addRow(list);
  list.dispatchEvent(new Event("input", { bubbles: true })); // for the warning about unsaved changes

  function addRow() {
    const rows = list.querySelector("ol");
    const number = 1 + Math.max(-1, ...[...rows.children].map((one) => Number(one.dataset.prefix.split("-").pop())));
    const added = list.querySelector("template").content.firstElementChild.cloneNode(true);
    for (const element of [added, ...added.querySelectorAll("*")]) {
      for (const name of ["name", "id", "for", "data-prefix"]) {
        if (element.hasAttribute(name)) element.setAttribute(name, element.getAttribute(name).replace("__new__", number));
      }
    }
    rows.append(added);
    added.dispatchEvent(new Event("row-added", { bubbles: true }));
    added.querySelector("input, textarea").focus();
  }
});
