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

function observe() {
  const seen = [`at first: ${highlighted()}`];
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
