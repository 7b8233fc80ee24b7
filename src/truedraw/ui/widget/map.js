// The rows as points on a canvas, coloured by cluster. A canvas does not follow the notebook's theme,
// so what is drawn on it suits a light and a dark one, and the axes' titles are elements.

const SIDE = 360; // in the canvas's own units, whatever its size on the page
const PAD = 16;
const REACH = 12; // a click this close to a point means that point
const MOST_NUMBERED = 40; // clusters; more numbers would hide the points

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

// `onClick` is given the point's position in `map.rows`.
function createMap(map, onClick) {
  const canvas = el("canvas", { role: "img", "aria-label": "Map of the rows, coloured by cluster" });
  const spots = map.xy.map(([x, y]) => [PAD + x * (SIDE - 2 * PAD), SIDE - PAD - y * (SIDE - 2 * PAD)]);
  const radius = Math.max(1.5, Math.min(4, 60 / Math.sqrt(spots.length)));

  function under(event) {
    const [x, y] = [event.offsetX, event.offsetY].map((at) => (at * SIDE) / canvas.clientWidth);
    const gaps = spots.map((spot) => Math.hypot(spot[0] - x, spot[1] - y));
    const least = Math.min(...gaps);
    return least < REACH ? gaps.indexOf(least) : -1;
  }

  function draw({ clusters, labels }, chosen, markedRows) {
    const scale = window.devicePixelRatio || 1;
    canvas.width = canvas.height = SIDE * scale;
    const pen = canvas.getContext("2d");
    pen.scale(scale, scale);
    const circle = ([x, y], size) => {
      pen.beginPath();
      pen.arc(x, y, size, 0, 2 * Math.PI);
    };

    const colours = new Map(clusters.map(({ id, colour }) => [id, colour]));
    spots.forEach((spot, at) => {
      pen.globalAlpha = chosen.size && !chosen.has(labels[at]) ? 0.12 : 0.85;
      pen.fillStyle = colours.get(labels[at]) ?? "#999";
      circle(spot, radius);
      pen.fill();
    });

    pen.globalAlpha = 1;
    for (const spot of markedRows.map((row) => spots[map.rows.indexOf(row)]).filter(Boolean)) {
      circle(spot, 8);
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 5 }).stroke();
      Object.assign(pen, { strokeStyle: "#111", lineWidth: 2 }).stroke();
    }

    Object.assign(pen, { font: "bold 16px sans-serif", textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { fillStyle: "#111", strokeStyle: "#fff", lineWidth: 5, lineJoin: "round" });
    for (const { id } of clusters.slice(0, MOST_NUMBERED)) {
      const own = spots.filter((_, at) => labels[at] === id);
      if (!own.length) continue;
      const [x, y] = [0, 1].map((axis) => median(own.map((spot) => spot[axis])));
      pen.strokeText(id, x, y);
      pen.fillText(id, x, y);
    }
  }

  canvas.addEventListener("mousemove", (event) => (canvas.title = map.captions[under(event)] ?? ""));
  canvas.addEventListener("click", (event) => {
    const at = under(event);
    if (at >= 0) onClick(at, event);
  });
  const titles = map.axes.map((title, axis) => el("div", { class: `td-axis td-${"xy"[axis]} td-faint` }, title));
  return { element: el("div", { class: "td-map" }, canvas, titles), draw };
}
