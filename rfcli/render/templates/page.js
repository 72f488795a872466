// Buttons are added here, so that a page without scripts shows none that do nothing.
const words = document.body.dataset;

function button(parent, label, action) {
  const made = Object.assign(document.createElement("button"), { type: "button", textContent: label });
  made.addEventListener("click", () => action(made));
  parent.append(made);
}

function copy(pressed, text, html) {
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    if (html) event.clipboardData.setData("text/html", html);
    event.preventDefault();
  }, { once: true });
  // Unlike navigator.clipboard, this needs no permission in a page opened from a file.
  if (document.execCommand("copy")) pressed.textContent = words.copied;
  setTimeout(() => { pressed.textContent = words.copy; }, 1500);
}

// A spreadsheet needs the plain minus in numbers, and must not run users' text as a formula.
function forSheets(cell) {
  const text = cell.textContent.replace(/\s+/g, " ");
  if (/^[+−]?[\d.,]+%?$/.test(text)) return text.replace("−", "-");
  return /^ ?[=+@"-]/.test(text) ? `'${text}` : text;
}

for (const exhibit of document.querySelectorAll(".exhibit")) {
  button(exhibit.querySelector("h4"), words.copy, (pressed) => {
    const table = exhibit.querySelector("table").cloneNode(true);
    for (const cell of table.querySelectorAll("th, td")) cell.textContent = forSheets(cell);
    const lines = [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent).join("\t"));
    copy(pressed, lines.join("\n"), table.outerHTML);
  });
}

for (const block of document.querySelectorAll(".prose")) {
  const text = block.textContent;
  button(block, words.copy, (pressed) => copy(pressed, text));
}

function save(address, name) {
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
}

for (const figure of document.querySelectorAll("figure[data-name]")) {
  const image = figure.querySelector("img"), caption = figure.querySelector("figcaption");
  if (image.src.startsWith("data:image/svg")) {
    button(caption, `${words.save} SVG`, () => save(image.src, `${figure.dataset.name}.svg`));
  }
  button(caption, `${words.save} PNG`, () => {
    const canvas = document.createElement("canvas");
    canvas.width = Math.round(image.getAttribute("width") * 300 / 96);
    canvas.height = Math.round(canvas.width * image.naturalHeight / image.naturalWidth);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    save(canvas.toDataURL(), `${figure.dataset.name}.png`);
  });
}
