"use strict";
const $ = selector => document.querySelector(selector);
const { names, sheets, repairs, clusters } = JSON.parse($("#data").textContent);
const PINK = "#e63c8c", YELLOW = "#ffc800";
const THUMBNAIL = 64, FIRST_TILES = 24, MORE_TILES = 240, KEPT_SHEETS = 24;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Drawing. A sample is a rectangle in two pictures: `after`, and `holes` to lay over it.

const loaded = new Map();

function loadSheet(sheet) {
  const picture = src => new Promise((resolve, onerror) => {
    const image = element("img", { onload: () => resolve(image), onerror, src });
  });
  const both = loaded.get(sheet) ?? Promise.all([picture(sheet.after), picture(sheet.holes)]);
  loaded.delete(sheet);
  loaded.set(sheet, both);
  if (loaded.size > KEPT_SHEETS) loaded.delete(loaded.keys().next().value);
  return both;
}

async function sample(sheetList, index) {
  const sheet = sheetList.findLast(each => each.first <= index);
  const [after, holes] = await loadSheet(sheet);
  const { width, height, columns } = sheet, place = index - sheet.first;
  const box = [place % columns * width, Math.floor(place / columns) * height, width, height];
  // A plain vector is one row of pixels, and is drawn as a bar code.
  return { after, holes, box, width, height: height > 1 ? height : width / 2 };
}

// A canvas that shows one layer, enlarged without blur.
function draw(canvas, picture, { box, width, height }, scale) {
  canvas.width = Math.max(1, Math.round(width * scale));
  canvas.height = Math.max(1, Math.round(height * scale));
  const pen = canvas.getContext("2d");
  Object.assign(pen, { imageSmoothingEnabled: scale < 1, imageSmoothingQuality: "high" });
  pen.drawImage(picture, ...box, 0, 0, canvas.width, canvas.height);
  return canvas;
}

function tint(canvas, fillStyle) {
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle, globalCompositeOperation: "source-in" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  return canvas;
}

// The outline is the holes, shifted a pixel each way, less the holes themselves.
function drawOutline(canvas, holes) {
  const pen = Object.assign(canvas, { width: holes.width, height: holes.height }).getContext("2d");
  for (const [x, y] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) pen.drawImage(holes, x, y);
  tint(canvas, YELLOW);
  pen.globalCompositeOperation = "destination-out";
  pen.drawImage(holes, 0, 0);
}

async function drawThumbnail(canvas, index) {
  const shown = await sample(sheets.small.length ? sheets.small : sheets.full, index);
  const scale = THUMBNAIL / Math.max(shown.width, shown.height);
  const after = draw(element("canvas"), shown.after, shown, scale);
  canvas.width = repairs ? 2 * after.width + 2 : after.width;
  canvas.height = after.height;
  const pen = canvas.getContext("2d");
  pen.drawImage(after, 0, 0);
  pen.drawImage(tint(draw(element("canvas"), shown.holes, shown, scale), PINK), 0, 0);
  if (repairs) pen.drawImage(after, after.width + 2, 0);
}

// Lists of thumbnails, which are filled when they come into view, and grow on request.

function tile(index, caption) {
  const canvas = element("canvas", { width: THUMBNAIL, height: THUMBNAIL });
  drawThumbnail(canvas, index);
  const picture = repairs ? element("a", { href: "#repairs", onclick: () => show(index) }, canvas) : canvas;
  const name = element("span", {}, element("bdi", {}, names[index]));
  const figure = element("figure", { title: names[index] }, picture, element("figcaption", {}, name, ...caption(index)));
  figure.dataset.index = index;
  return figure;
}

function addTiles(list, indices, caption, count = FIRST_TILES) {
  list.append(...indices.slice(0, count).map(index => tile(index, caption)));
  const rest = indices.slice(count);
  if (!rest.length) return;
  const onclick = () => { more.remove(); addTiles(list, rest, caption, MORE_TILES); };
  const more = element("button", { onclick }, `${rest.length} more`);
  list.append(more);
}

function addTilesInView(list, indices, caption) {
  const watcher = new IntersectionObserver(entries => {
    if (!entries.some(entry => entry.isIntersecting)) return;
    watcher.disconnect();
    addTiles(list, indices, caption);
  }, { rootMargin: "1500px" });
  watcher.observe(list);
}

// The viewer: one sample at its own size, with a line between before and after.

let order = repairs?.order, current = order?.[0];

function verdict(index) {
  const psnr = repairs.psnr[index];
  return psnr === null ? "no estimate" : `about ${psnr.toFixed(1)} dB`;
}

async function show(index) {
  current = index;
  const shown = await sample(sheets.full, index).catch(() => null);
  if (current !== index) return;
  if (!shown) return $("#caption").replaceChildren("The folder report/ must stay beside this page.");
  const fit = Math.min($("#frame").offsetWidth / shown.width, 0.74 * innerHeight / shown.height);
  const whole = fit > 1 ? Math.floor(fit) : fit;
  const scale = $("#zoom").checked ? (fit < 1 ? 1 : 2 * whole) : whole;
  draw($("#after"), shown.after, shown, scale);
  drawOutline($("#edges"), draw($("#before"), shown.holes, shown, scale));
  const facts = [
    `${repairs.order.indexOf(index) + 1} of ${names.length}`,
    `shown at ${Math.round(100 * scale)}%`,
    verdict(index),
    repairs.noDonor[index] && "no good donor",
    repairs.unseen[index] && `${repairs.unseen[index]} pixel(s) that no other sample shows`,
    clusters && `cluster ${clusters.labels[index]}`,
  ];
  $("#caption").replaceChildren(element("b", {}, names[index]), ` \u00b7 ${facts.filter(Boolean).join(" \u00b7 ")}`);
  $("#repairs .current")?.classList.remove("current");
  $(`#repairs [data-index="${index}"]`)?.classList.add("current");
}

function split(percent) {
  $("#slider").value = percent;
  $("#stage").style.setProperty("--split", `${$("#slider").value}%`);
}

function listRepairs() {
  const wanted = $("#search").value.toLowerCase();
  order = repairs.order.filter(index => names[index].toLowerCase().includes(wanted));
  $("#repairs .tiles").replaceChildren();
  addTiles($("#repairs .tiles"), order, index => [repairs.noDonor[index] ? "no good donor" : verdict(index)]);
  if (order.length) show(order[0]);
}

if (repairs) {
  const step = by => order.length && show(order.at((order.indexOf(current) + by) % order.length));
  const flip = () => split($("#slider").value > 0 ? 0 : 100);
  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), f: flip, F: flip };
  $("#previous").onclick = keys.ArrowLeft;
  $("#next").onclick = keys.ArrowRight;
  $("#flip").onclick = flip;
  $("#slider").oninput = event => split(event.target.value);
  $("#stage").onpointerdown = $("#stage").onpointermove = event => {
    const { left, width } = $("#stage").getBoundingClientRect();
    if (event.buttons) split(100 * (event.clientX - left) / width);
  };
  $("#outline").onchange = event => $("#edges").style.visibility = event.target.checked ? "" : "hidden";
  $("#zoom").onchange = window.onresize = () => show(current);
  $("#search").oninput = listRepairs;
  window.onkeydown = event => {
    const isTaken = event.target.matches("#search, #slider") || event.ctrlKey || event.metaKey || event.altKey;
    if (!isTaken) keys[event.key]?.();
  };
  split(50);
  listRepairs();
}

if (clusters) {
  const confidence = index => clusters.confidence[index].toFixed(2);
  const link = k => element("a", { href: `#cluster-${k}` }, `cluster ${k}`);
  const members = [];
  for (const index of clusters.order) (members[clusters.labels[index]] ??= []).push(index);
  addTiles($("#doubtful .tiles"), clusters.order.slice(0, 16), index => [link(clusters.labels[index]), `, ${confidence(index)}`]);
  members.forEach((indices, k) => addTilesInView($(`#cluster-${k} .tiles`), indices, index => [confidence(index)]));
}
