// What the other scripts share: the data, and the words for one sample.

const $ = selector => document.querySelector(selector);
const { names, dates, days, sheets, shares, table, series, repairs, clusters } = JSON.parse($("#data").textContent);
const PINK = "#e63c8c", YELLOW = "#ffc800";
const inputOrder = names.map((_, index) => index);
const timeOrder = days ? inputOrder.slice().sort((a, b) => days[a] - days[b]) : inputOrder;

// Children that are strings become text, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpacked({ bytes, deflated }) {
  const text = atob(deflated), packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new (bytes === 8 ? Float64Array : Float32Array)(await new Response(stream).arrayBuffer());
}

const digits = (value, count) => String(+value.toPrecision(count));
const percent = share => share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`;

// A filled value has as many digits as its expected error warrants.
function withError(value, error) {
  if (!(error > 0)) return [digits(value, 6)];
  const count = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(error)) + 2;
  return [digits(value, Math.min(Math.max(count, 2), 15)), `\u00b1 ${digits(error, 2)}`];
}

function holesOf(index) {
  const [all, found] = shares[index];
  if (!all) return "no holes";
  if (!found) return `${percent(all)} marked`;
  return found < all ? `${percent(all)} marked, ${percent(found)} by the search` : `${percent(all)} marked by the search`;
}

function verdict(index) {
  if (!repairs || !shares[index][0]) return "";
  if (repairs.averaged[index]) return "a mere average";
  if (repairs.noDonor[index]) return "no good donor";
  return repairs.psnr[index] === null ? "no estimate" : `about ${repairs.psnr[index].toFixed(1)} dB`;
}

const confidence = index => clusters.confidence[index].toFixed(2);
const clusterLink = index => element("a", { href: `#cluster-${clusters.labels[index]}` }, `cluster ${clusters.labels[index]}`);
const groupOf = index => clusters && element("span", {}, clusterLink(index), ", ", element("span", { className: "whole" }, `confidence ${confidence(index)}`));
