// Lists of samples, as thumbnails or as a table's rows. They grow on request.

const FIRST = 24, MORE = 240;
const cells = table && Promise.all([unpacked(table.values), unpacked(table.errors)]);
const placeOfRow = table && new Map(table.rows.map((row, place) => [row, place]));

function tile(index, among, caption) {
  const canvas = element("canvas", { width: THUMBNAIL, height: THUMBNAIL });
  drawThumbnail(canvas, index);
  const picture = element("button", { onclick: () => enlarge(index, among), ariaLabel: `Enlarge ${names[index]}` }, canvas);
  const name = element("span", { className: "name" }, element("bdi", {}, names[index]));
  const lines = caption(index).filter(Boolean).map(line => element("div", {}, line));
  const figure = element("figure", { title: names[index] }, picture, element("figcaption", {}, name, ...lines));
  figure.dataset.index = index;
  return figure;
}

function cell(value, error, isDouble) {
  if (isNaN(value)) return element("td", { className: "hole" }, "empty");
  if (error < 0) return element("td", {}, digits(value, isDouble ? 15 : 7));
  const [filled, margin] = withError(value, error);
  return element("td", { className: "filled" }, filled, element("small", {}, margin ? ` ${margin}` : ""));
}

function row(index) {
  const group = clusters ? [clusterLink(index), confidence(index)].map(part => element("td", {}, part)) : [];
  const made = element("tr", {}, element("th", {}, element("bdi", {}, names[index])), ...group);
  const start = placeOfRow.get(index) * table.heads.length;
  cells.then(([values, errors]) => made.append(...isNaN(start)
    ? [element("td", { className: "hint", colSpan: table.heads.length }, "too many rows to show all their values")]
    : table.heads.map((_, at) => cell(values[start + at], errors[start + at], table.values.bytes === 8))));
  return made;
}

function fillList(list, indices, caption) {
  const items = table ? element("tbody") : element("div", { className: "tiles" });
  const heads = table && ["", ...clusters ? ["cluster", "confidence"] : [], ...table.heads];
  const head = table && element("thead", {}, element("tr", {}, ...heads.map(text => element("th", {}, text))));
  const more = element("button", { className: "more", onclick: () => grow(MORE) });
  function grow(count) {
    const next = indices.slice(items.children.length, items.children.length + count);
    items.append(...next.map(index => table ? row(index) : tile(index, indices, caption)));
    const rest = indices.length - items.children.length;
    Object.assign(more, { textContent: `${rest} more`, hidden: !rest });
  }
  grow(FIRST);
  const whole = table ? element("div", { className: "scroll" }, element("table", {}, head, items)) : items;
  list.replaceChildren(...indices.length ? [whole, more] : []);
}

function fillListInView(list, indices, caption) {
  const watcher = new IntersectionObserver(entries => {
    if (!entries.some(entry => entry.isIntersecting)) return;
    watcher.disconnect();
    fillList(list, indices, caption);
  }, { rootMargin: "1500px" });
  watcher.observe(list);
}

// The names that hold the words: first the whole name, then the file's, with or without its suffix.
function matches(words) {
  const plain = text => text.normalize("NFC").toLowerCase(), wanted = plain(words);
  const ranks = [[], [], [], [], []];
  names.forEach((name, index) => {
    const whole = plain(name), file = whole.split("/").at(-1), stems = [whole, file].map(text => text.replace(/\.[^./]*$/, ""));
    const isInside = whole.includes(wanted) || dates?.[index].includes(words);
    ranks[[name === words, whole === wanted, file === wanted, stems.includes(wanted), isInside].indexOf(true)]?.push(index);
  });
  return ranks.flat();
}

function search() {
  const words = $("#search").value.trim(), found = words ? matches(words) : [];
  const count = found.length ? `${found.length} of ${names.length} names contain` : "No name contains";
  $("#found p").textContent = words && `${count} \u201c${words}\u201d`;
  fillList($("#found .list"), found, index => [dates?.[index], groupOf(index), holesOf(index), verdict(index)]);
  if (repairs && !table && found.length) show(found[0], chosenOrder());
  $("#search").onkeydown = event => {
    if (event.key !== "Enter" || table || !found.length) return;
    event.preventDefault(); // or it would press the dialog's first button
    enlarge(found[0], found);
  };
}

const chosenOrder = () => $("#order").value === "time" ? timeOrder : repairs.order;

function listRepairs() {
  fillList($("#repairs .list"), chosenOrder(), index => [dates?.[index], holesOf(index), verdict(index)]);
  if (!table) show(chosenOrder()[0], chosenOrder());
}

$("#search").oninput = search;
if (!table) startViewer();
if (series) $("#band").onchange = () => show(current);
if (repairs) {
  $("#order").onchange = listRepairs;
  listRepairs();
}
if (clusters) {
  const members = [];
  for (const index of clusters.order) (members[clusters.labels[index]] ??= []).push(index);
  fillList($("#doubtful .list"), clusters.order, index => [groupOf(index)]);
  members.forEach((indices, k) => fillListInView($(`#cluster-${k} .list`), indices, index => [confidence(index)]));
}
