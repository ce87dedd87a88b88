// browser_test.sh puts this at the top of a page. It acts as a reader would and replaces the page with what it saw.
"use strict";

const problems = [];
addEventListener("securitypolicyviolation", (event) => problems.push(`tried to load ${event.blockedURI}`));
addEventListener("error", (event) => problems.push(event.message ?? "failed to load an element"), true);

// Judged by what is painted, not by class names.
function highlighted() {
  const parts = [...document.querySelectorAll(".part")];
  const bright = parts.filter((part) => getComputedStyle(part).opacity === "1");
  return bright.length === parts.length ? "nothing" : bright.map((part) => part.dataset.address).join(" ");
}

function visibleText(selector) {
  return [...document.querySelectorAll(selector)].filter((item) => item.checkVisibility()).map((item) => item.innerText);
}

// From the first cause to its first node's evidence, and back.
function visitNode(seen) {
  const finder = document.getElementById("find");
  if (!finder) {
    return;
  }
  seen.push(`evidence at first: ${visibleText(".evidence").length}`);
  document.querySelector("article .nodes a").click();
  seen.push(...visibleText(".node h3, .node .evidence .line").map((text) => `opened: ${text}`));
  dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  seen.push(`evidence after Escape: ${visibleText(".evidence").length}`);
  finder.value = "SILENT2";
  finder.dispatchEvent(new Event("input"));
  seen.push(`found: ${visibleText("article h2, .nodes li").join(" / ")}`);
}

function copyCommands(seen) {
  navigator.clipboard.writeText = async (text) => seen.push(`copied: ${text}`);
  document.querySelectorAll("pre button").forEach((button) => button.click());
}

function overflowingWords() {
  const juts = (text) => {
    const body = text.parentElement.querySelector(".body").getBoundingClientRect();
    return text.getBoundingClientRect().right > body.right + 1;
  };
  return [...document.querySelectorAll(".part text")].filter(juts).length;
}

function observe() {
  const seen = [`at first: ${highlighted()}`, `overflowing words: ${overflowingWords()}`];
  visitNode(seen);
  copyCommands(seen);
  const buttons = [...document.querySelectorAll("article > button")];
  for (const button of buttons) {
    button.click();
    seen.push(`${button.parentElement.id}: ${highlighted()}`);
  }
  buttons.at(-1)?.click();
  seen.push(`chosen twice: ${highlighted()}`);

  dispatchEvent(new Event("beforeprint"));
  seen.push(`unfolded for print: ${document.querySelectorAll("details[open]").length}`);
  seen.push(`planted elements: ${document.querySelectorAll("[data-planted]").length}`);
  seen.push(`resources: ${performance.getEntriesByType("resource").length}`);
  seen.push(`problems: ${problems.join(", ") || "none"}`);
  document.documentElement.textContent = `\n${seen.join("\n")}\n`;
}

// Violations are reported a moment after they happen.
addEventListener("load", () => setTimeout(observe, 100));
