/* Previews of cards, and the form of a tool's card. */

/** Draws cards in a mock chat window, where a click shows what the visitor would say. */
meow.previewCards = (chat, content) => {
  const said = meow.el("p", { className: "cb-said", hidden: true });
  const onSend = (text) => Object.assign(said, { textContent: text, hidden: false });
  const message = meow.renderCards(content, { onSend });
  chat.replaceChildren(...(message.hasChildNodes() ? [message, said] : []));
};

for (const chat of document.querySelectorAll("[data-cards]")) meow.previewCards(chat, meow.data(chat.dataset.cards));

for (const field of document.querySelectorAll("[data-kinds]")) {
  const { kind } = field.closest("form").elements;
  const showIfUsed = () => (field.hidden = !field.dataset.kinds.split(" ").includes(kind.value));
  kind.addEventListener("change", showIfUsed);
  showIfUsed();
}
