// One sample at its own size, with a line between before and after.

const LEAST_DRAG = 4; // pixels; a shorter move is a click
const LEAST_ZOOM = 2;
let playlist = [], current;

// `among` is what the arrow keys then step through.
async function show(index, among = playlist) {
  [current, playlist] = [index, among];
  const shown = await sample(sheets.full, index);
  if (current !== index) return;
  if (!shown) return $("#caption").replaceChildren("The folder report/ must stay beside this page.");
  const fit = Math.min($("#frame").offsetWidth / shown.width, (series ? 0.5 : 0.7) * innerHeight / shown.height);
  const whole = fit > 2 ? Math.floor(fit) : Math.min(fit, Math.max(1, Math.floor(fit)));
  const scale = $("#zoom").checked ? Math.max(1, Math.round(LEAST_ZOOM * whole)) : whole;
  draw($("#after"), shown.after, shown, scale);
  drawOutline($("#edges"), draw($("#before"), shown.holes, shown, scale), shares[index][1] > 0);
  tint(draw($("#shade"), shown.holes, shown, scale), PINK);
  const facts = [
    dates?.[index],
    `${playlist.indexOf(index) + 1} of ${playlist.length}`,
    repairs && `shown at ${Math.round(100 * scale)}%`,
    holesOf(index),
    verdict(index),
    repairs?.unseen[index] && `${repairs.unseen[index]} pixel(s) that no other sample shows`,
    clusters && `cluster ${clusters.labels[index]}, confidence ${confidence(index)}`,
  ];
  $("#caption").replaceChildren(element("b", {}, names[index]), ` \u00b7 ${facts.filter(Boolean).join(" \u00b7 ")}`);
  $("#repairs .current")?.classList.remove("current");
  $(`#repairs [data-index="${index}"]`)?.classList.add("current");
  if (series) plotPixel(scale);
}

// The viewer moves into a dialog, so that the page stays where it was.
function enlarge(index, among) {
  const before = [current, playlist];
  $("dialog").append($("#viewer"));
  $("dialog").showModal();
  $("dialog").onclose = () => {
    if (!repairs || $("dialog").open) return;
    $("#repairs .list").before($("#viewer"));
    show(...before);
  };
  show(index, among);
}

function split(share) {
  $("#slider").value = share;
  $("#stage").style.setProperty("--split", `${$("#slider").value}%`);
}

function zoom() {
  const frame = $("#frame");
  $("#stage").classList.toggle("zoomed", $("#zoom").checked);
  show(current).then(() => frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2));
}

// A drag moves the line, or else a zoomed picture. A finger moves that by the browser's own scrolling.
function followPointer(stage) {
  let drag;
  const place = event => {
    const { left, top, width } = stage.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top, share: 100 * (event.clientX - left) / width };
  };
  stage.onpointerdown = event => {
    const pans = $("#zoom").checked && event.target !== $("#divider");
    drag = { pans, x: event.clientX, y: event.clientY, left: $("#frame").scrollLeft, top: $("#frame").scrollTop };
    stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = event => {
    if (!drag) return;
    const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!(drag.hasMoved ||= Math.hypot(across, down) > LEAST_DRAG)) return;
    if (drag.pans && event.pointerType !== "touch") $("#frame").scrollTo(drag.left - across, drag.top - down);
    if (!drag.pans && repairs) split(place(event).share);
  };
  stage.onpointerup = event => {
    if (drag && !drag.hasMoved && repairs) series ? pickPixel(place(event)) : split(place(event).share);
    drag = null;
  };
  stage.onpointercancel = () => drag = null;
}

function startViewer() {
  const step = by => show(playlist.at((playlist.indexOf(current) + by) % playlist.length));
  const flip = () => repairs && split($("#slider").value > 0 ? 0 : 100);
  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), f: flip, F: flip };
  const isVisible = () => repairs || $("dialog").open;
  $("#previous").onclick = keys.ArrowLeft;
  $("#next").onclick = keys.ArrowRight;
  $("#flip").onclick = flip;
  $("#slider").oninput = event => split(event.target.value);
  $("#outline").onchange = event => $("#stage").classList.toggle("plain", !event.target.checked);
  $("#zoom").onchange = zoom;
  $("#close").onclick = () => $("dialog").close();
  window.onresize = () => isVisible() && show(current);
  window.onkeydown = event => {
    const isTaken = event.target === $("#search") || event.ctrlKey || event.metaKey || event.altKey;
    if (isTaken || !isVisible() || !keys[event.key]) return;
    event.preventDefault(); // or a slider or a menu that has the focus would move too
    keys[event.key]();
  };
  followPointer($("#stage"));
  split(repairs ? 50 : 100);
}
