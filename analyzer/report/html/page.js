// The page is complete without this. It lets a finding be chosen, and unfolds the evidence for printing.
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
  }
});

// Only the first fold of each cause, its evidence, is worth the paper.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = document.querySelectorAll("article > details:first-of-type:not([open])");
  unfolded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
