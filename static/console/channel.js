/* The own channel's page: provider presets, and the test button. */
{
  const presets = meow.data("channel-presets");
  const { dialect, base_url: url, models } = document.getElementById("id_dialect").form.elements;

  dialect.addEventListener("change", () => {
    const preset = presets[dialect.value];
    if (!preset) return;
    // What was typed by hand stays: it may be a relay that speaks this provider's dialect.
    const isOurs = (input, part) => !input.value || Object.values(presets).some((one) => one[part] === input.value);
    if (isOurs(url, "url")) url.value = preset.url;
    if (isOurs(models, "models")) models.value = preset.models;
    url.placeholder = preset.url || preset.example;
  });

  document.getElementById("channel-test")?.addEventListener("submit", async (event) => {
    event.preventDefault();
    const form = event.target;
    const button = form.querySelector("button");
    const show = (tone, message, detail) =>
      document.getElementById("channel-result").replaceChildren(
        meow.el("p", { className: `m-note ${tone}` }, message),
        ...(detail ? [meow.el("code", { className: "m-code" }, detail)] : []),
      );
    button.disabled = true;
    show("", form.dataset.waiting);
    const result = await meow.post(form.action, new FormData(form)).catch((error) => error);
    show(result.ok ? "m-good" : "m-bad", result.message, result.detail);
    button.disabled = false;
  });
}
