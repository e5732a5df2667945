/** Calls `take` with the files that are picked in `form`, or dropped anywhere on the page. */
export function onFiles(form, take) {
  const input = form.querySelector("[type=file]");
  form.querySelector("[data-pick]").addEventListener("click", () => input.click());
  const picked = (event) => {
    if (event.target !== input) return;
    event.stopPropagation(); // the theme listens to every file input, and fails on one that is not its own
    const files = [...input.files];
    input.value = ""; // so that the same file can be picked again
    if (files.length) take(files);
  };
  form.addEventListener("change", picked, { capture: true });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("k-over", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) take([...event.dataTransfer.files]);
    });
  }
}

/** The form's fields with one file. Throws if the server would refuse its size. */
export function withFile(form, file) {
  if (file.size > Number(form.dataset.maxBytes)) throw new Error(form.dataset.tooLarge);
  const body = new FormData(form);
  body.set("file", file);
  return body;
}
