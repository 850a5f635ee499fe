// A sample is a rectangle in two pictures: `after`, and `holes` to lay over it.

const THUMBNAIL = 64, KEPT_SHEETS = 24;
const NEIGHBOURS = [[1, 0], [-1, 0], [0, 1], [0, -1]];
const loaded = new Map();

function loadSheet(sheet) {
  const picture = src => new Promise((resolve, onerror) => {
    const image = element("img", { onload: () => resolve(image), onerror, src });
  });
  const both = loaded.get(sheet) ?? Promise.all([picture(sheet.after), picture(sheet.holes)]);
  loaded.delete(sheet);
  loaded.set(sheet, both);
  if (loaded.size > KEPT_SHEETS) loaded.delete(loaded.keys().next().value);
  return both.catch(() => null);
}

// Null if the folder of pictures is gone.
async function sample(sheetList, index) {
  const sheet = sheetList.findLast(each => each.first <= index), pictures = await loadSheet(sheet);
  const { width, height, columns } = sheet, place = index - sheet.first;
  const box = [place % columns * width, Math.floor(place / columns) * height, width, height];
  return pictures && { after: pictures[0], holes: pictures[1], box, width, height };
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

function penOf(canvas, globalCompositeOperation) {
  return Object.assign(canvas.getContext("2d"), { globalCompositeOperation });
}

function tint(canvas, fillStyle) {
  Object.assign(penOf(canvas, "source-in"), { fillStyle }).fillRect(0, 0, canvas.width, canvas.height);
  return canvas;
}

// The holes, combined with themselves a pixel further each way: grown, or shrunk.
function shifted(holes, operation, shifts = NEIGHBOURS) {
  const canvas = element("canvas", { width: holes.width, height: holes.height });
  canvas.getContext("2d").drawImage(holes, 0, 0);
  for (const [x, y] of shifts) penOf(canvas, operation).drawImage(holes, x, y);
  return canvas;
}

// Yellow just outside the holes. Found ones may be on either side of that, so they get pink inside.
function drawOutline(canvas, holes, areFound) {
  const pen = Object.assign(canvas, { width: holes.width, height: holes.height }).getContext("2d");
  pen.drawImage(tint(shifted(holes, "source-over"), YELLOW), 0, 0);
  if (areFound) pen.drawImage(tint(shifted(holes, "source-over", []), PINK), 0, 0);
  penOf(canvas, "destination-out").drawImage(areFound ? shifted(holes, "destination-in") : holes, 0, 0);
}

async function drawThumbnail(canvas, index) {
  const shown = await sample(sheets.small.length ? sheets.small : sheets.full, index);
  if (!shown) return;
  const scale = THUMBNAIL / Math.max(shown.width, shown.height);
  const after = draw(element("canvas"), shown.after, shown, scale);
  canvas.width = repairs ? 2 * after.width + 2 : after.width;
  canvas.height = after.height;
  const pen = canvas.getContext("2d");
  pen.drawImage(after, 0, 0);
  pen.drawImage(tint(draw(element("canvas"), shown.holes, shown, scale), PINK), 0, 0);
  if (repairs) pen.drawImage(after, after.width + 2, 0);
}
