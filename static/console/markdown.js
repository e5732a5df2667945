/* meow.markdown(text) gives an element. It is built from markdown-it's tokens, so no HTML is ever parsed. */
(() => {
  const parser = markdownit({ html: false, linkify: false, breaks: true });
  parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

  const link = (href, ...children) =>
    parser.validateLink(href)
      ? meow.el("a", { href, target: "_blank", rel: "noopener noreferrer" }, ...children)
      : meow.el("span", {}, ...children);

  function opened(token) {
    if (token.tag === "a") return link(token.attrGet("href"));
    const element = meow.el(token.tag);
    if (token.attrGet("start")) element.start = token.attrGet("start");
    if (token.attrGet("style")) element.style.textAlign = token.attrGet("style").split(":")[1]; // a table's column
    return element;
  }

  function leaf(token) {
    // Loading a picture would tell its host whatever the model put in the address.
    if (token.type === "image") return link(token.attrGet("src"), token.content || token.attrGet("src"));
    if (token.type === "code_inline") return meow.el("code", {}, token.content);
    if (token.tag === "code") return meow.el("pre", {}, meow.el("code", {}, token.content));
    return token.tag ? meow.el(token.tag) : token.content;
  }

  function build(tokens, root) {
    const open = [root];
    for (const token of tokens) {
      if (token.hidden) continue;
      if (token.type === "inline") build(token.children, open.at(-1));
      else if (token.nesting > 0) open.push(open.at(-1).appendChild(opened(token)));
      else if (token.nesting < 0) open.pop();
      else open.at(-1).append(leaf(token));
    }
    return root;
  }

  meow.markdown = (text) => build(parser.parse(text, {}), meow.el("div", { className: "m-markdown" }));
})();
