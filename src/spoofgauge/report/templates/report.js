"use strict";
// Users' names reach the page through textContent alone, so they stay text.

// The folder beside the page counts only if the same run wrote it.
const beside = window.spoofgaugeClips?.run === document.body.dataset.run ? window.spoofgaugeClips : null;
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const rounded = (score) => Number(score.toPrecision(3));

function share(verb, wrong, all, what) {
  const [some, total] = [wrong, all].map((count) => count.toLocaleString("en"));
  return all ? `${verb} ${some} of ${total} ${what} (${((100 * wrong) / all).toFixed(1)}%). ` : "";
}

function drawBars(row, counts, tallest, isWrong) {
  const bars = counts.map((count, bin) => {
    const bar = document.createElement("i");
    bar.style.height = count ? `max(2px, ${(100 * count) / tallest}%)` : "0";
    bar.classList.toggle("wrong", isWrong(bin));
    bar.title = `${count} clips`;
    return bar;
  });
  row.replaceChildren(...bars);
}

function drawScores(figure, title, detector, [genuine, fake], tallest) {
  const [, , threshold, binWidth, binsRejected] = detector;
  figure.querySelector("figcaption").textContent = title;
  figure.querySelector(".counts").textContent =
    share("Accepts", sum(fake.slice(binsRejected)), sum(fake), "fakes") +
    share("Rejects", sum(genuine.slice(0, binsRejected)), sum(genuine), "genuine clips");
  drawBars(figure.querySelector(".genuine"), genuine, tallest[0], (bin) => bin < binsRejected);
  drawBars(figure.querySelector(".fake"), fake, tallest[1], (bin) => bin >= binsRejected);
  figure.querySelector(".threshold").style.left = `${(100 * binsRejected) / fake.length}%`;
  const [lowest, middle, highest] = figure.querySelectorAll(".scale span");
  lowest.textContent = rounded(threshold - binsRejected * binWidth);
  middle.textContent = `score; the threshold is ${rounded(threshold)}`;
  highest.textContent = rounded(threshold + (fake.length - binsRejected) * binWidth);
}

function setUpExplorer(root) {
  const { detectors, sounds } = JSON.parse(root.querySelector("script").textContent);
  const [detectorChoice, conditionChoice] = root.querySelectorAll("select");
  const playable = sounds.filter(([, , , address]) => beside || address.startsWith("data:"));
  const addresses = new Map(playable.map(([clip, condition, rate, address]) => [`${clip} ${condition} ${rate}`, address]));
  root.querySelector(".absent").hidden = Boolean(beside);

  function card([clip, isGenuine, isWrong, score, cleanScore], conditions, rate) {
    const card = root.querySelector("template").content.cloneNode(true);
    const mistake = isGenuine ? "Genuine clip rejected:" : "Fake accepted:";
    card.querySelector("b").textContent = isWrong ? mistake : `No mistakes. The closest call, ${isGenuine ? "genuine" : "a fake"}:`;
    card.querySelector(".name").textContent = beside?.names[root.dataset.corpus]?.[clip] ?? `clip ${clip + 1}`;
    const sources = conditions.map((condition) => addresses.get(`${clip} ${condition.value} ${rate}`));
    card.querySelectorAll(".version").forEach((version, side) => {
      if (!conditions[side]) return version.remove();
      version.querySelector("small").textContent = `${conditions[side].text}: score ${side ? score : cleanScore}`;
      if (sources.every(Boolean)) version.querySelector("audio").src = sources[side];
      else version.querySelector("audio").remove();
    });
    return card;
  }

  function show() {
    const detector = detectors[detectorChoice.selectedIndex];
    const [, rate, , , , views] = detector;
    const conditions = [...new Set([0, conditionChoice.selectedIndex])].map((place) => conditionChoice.options[place]);
    const shown = conditions.map((condition) => views[condition.index]);
    const tallest = [0, 1].map((kind) => Math.max(...shown.flatMap((view) => view[kind])));
    root.querySelectorAll("figure").forEach((figure, side) => {
      figure.hidden = !shown[side];
      if (shown[side]) drawScores(figure, conditions[side].text, detector, shown[side], tallest);
    });
    const [, , cases] = shown.at(-1);
    root.querySelector(".cases").replaceChildren(...cases.map((found) => card(found, conditions, rate)));
  }

  root.addEventListener("change", show);
  addEventListener("pageshow", show); // by then a browser has put back the choices of an earlier visit
}

// A card, which a row becomes on a narrow screen, repeats the headings.
function labelCells(table) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const row of table.tBodies[0].rows) [...row.cells].forEach((cell, place) => (cell.dataset.heading = headings[place]));
}

document.querySelectorAll(".explorer").forEach(setUpExplorer);
document.querySelectorAll("table.wide").forEach(labelCells);

addEventListener("play", ({ target }) => document.querySelectorAll("audio").forEach((other) => other !== target && other.pause()), true);
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
