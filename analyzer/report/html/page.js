// The page is complete without this. It lets a finding be chosen, a command be copied and a node be found, and
// unfolds the evidence for printing.
"use strict";

const picture = document.getElementById("picture");
const buttons = document.querySelectorAll("[data-choose]");
let chosen = null;

function choose(finding) {
  chosen = finding;
  picture?.classList.toggle("has-choice", chosen !== null);
  for (const button of buttons) {
    button.setAttribute("aria-pressed", button.dataset.choose === chosen);
  }
  for (const element of document.querySelectorAll("[data-findings]")) {
    element.classList.toggle("chosen", element.dataset.findings.split(" ").includes(chosen));
  }
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    choose(button.dataset.choose === chosen ? null : button.dataset.choose);
    if (chosen !== null && picture && !picture.contains(button)) {
      picture.scrollIntoView();
      picture.querySelector(".chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  });
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    choose(null);
    document.querySelector(".node:target .close")?.click();
  }
});

// A page that a ticket system serves over plain HTTP has no clipboard, so the text is selected in any case.
async function copy(block, button) {
  getSelection().setBaseAndExtent(block, 0, block, 1);
  let isCopied = true;
  try {
    // Without the last newline, which would run the command as it is pasted.
    await navigator.clipboard.writeText(block.firstChild.data.trimEnd());
  } catch {
    isCopied = false;
  }
  button.textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const block of document.querySelectorAll("pre")) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.addEventListener("click", () => copy(block, button));
  block.append(button);
}

// A fleet's folded grids open once few of their nodes are left.
function showNodesNamed(text) {
  const mostUnfolded = 120;
  for (const grid of document.querySelectorAll(".nodes")) {
    let shown = 0;
    for (const tile of grid.children) {
      tile.hidden = !tile.dataset.name.toLowerCase().includes(text);
      shown += tile.hidden ? 0 : 1;
    }
    grid.closest("details")?.toggleAttribute("open", text !== "" && shown > 0 && shown <= mostUnfolded);
  }
  for (const group of document.querySelectorAll("article")) {
    group.hidden = !group.querySelector(".nodes li:not([hidden])");
  }
}

const finder = document.getElementById("find");
finder?.removeAttribute("hidden");
finder?.addEventListener("input", () => showNodesNamed(finder.value.trim().toLowerCase()));

// Only the first fold of each cause, its evidence, is worth the paper.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = document.querySelectorAll("article > details:first-of-type:not([open])");
  unfolded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
