const report = JSON.parse(document.getElementById("data").textContent);
const state = { client: report.clients[0], wholeWindow: true };

const byId = (id) => document.getElementById(id);
const number = (n) => n?.toLocaleString("en-US") ?? "–";
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (tokens) => `${((100 * tokens) / report.window).toFixed(1)}%`;
const hue = (index) => (255 + index * 137.5) % 360;

// element is the only way in which data reaches the page, and it adds every string as text.
function element(tag, { style = {}, on = {}, ...attributes }, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  for (const [name, listener] of Object.entries(on)) node.addEventListener(name, listener);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

// withCode sets our own commands as code. Any other backtick is text.
const withCode = (text) => text.split(/`(mcpbudget [^`]*)`/).map((piece, i) => (i % 2 ? element("code", {}, piece) : piece));

// offerChoices fills group with a button for each [label, choose] pair, and presses one.
function offerChoices(group, choices, first = 0) {
  const press = (index) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    choices[index][1]();
  };
  const buttons = choices.map(([label], i) => element("button", { on: { click: () => press(i) } }, label));
  group.replaceChildren(...buttons);
  group.hidden = choices.length < 2;
  press(first);
}

// Treemaps

const pixels = ({ x, y, width, height }) => ({ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });

function describe(text) {
  byId("readout").textContent = text ?? "Area is tokens. Each colour is a server and each cell a tool. Choose a server to see its tools.";
}

function serverTile(tile, box) {
  const { name } = state.client.servers[tile.server];
  const summary = `${name}: ${count(tile.tokens, "token")}, ${percent(tile.tokens)} of the window`;
  const cells = squarify(tile.parts, { ...box, x: 0, y: 0 }).map((cell, i) => {
    const part = tile.parts[i];
    const pointerenter = () => describe(`${summary} · ${part.name}: ${number(part.tokens)}`);
    const hasRoom = box.width > 200 && cell.width > 10 + 6 * part.name.length && cell.height > (cell.y < 36 ? 56 - cell.y : 20);
    return element("span", { class: "part", style: pixels(cell), on: { pointerenter } }, hasRoom && part.name);
  });
  const label = box.width > Math.min(58, 12 + 7 * name.length) && box.height > 20 &&
    element("span", { class: "label" }, name, box.height > 44 && element("small", {}, number(tile.tokens)));
  return element("button", {
    class: "server",
    "aria-label": summary,
    style: { ...pixels(box), "--hue": hue(tile.server) },
    on: { focus: () => describe(summary), pointerleave: () => describe(), click: () => reveal(tile.server) },
  }, cells, label);
}

// drawMap fills a map from the bottom up. Its full height stands for scale tokens.
function drawMap(map, view, scale) {
  const { clientWidth: width, clientHeight: height } = map;
  const level = (tokens) => height * (1 - tokens / scale);
  const mark = (name, tokens) => tokens > 0 && tokens < scale &&
    element("div", { class: "mark", style: { top: `${level(tokens)}px` } }, element("span", {}, `${name} ${number(tokens)}`));
  const top = level(view.loaded);
  const free = top > 48 && element("div", { class: "free", style: { height: `${top}px` } },
    `${number(scale - view.loaded)} tokens ${scale === report.window ? "left for the work" : "saved"}`);
  const tiles = squarify(view.tiles, { x: 0, y: top, width, height: height - top }).map((box, i) => serverTile(view.tiles[i], box));
  map.replaceChildren(...[free, ...tiles, mark("budget", report.budget), mark("window", report.window)].filter(Boolean));
}

function drawMaps() {
  const { views } = state.client;
  const scale = Math.max(1, ...views.map((view) => view.loaded), state.wholeWindow ? report.window : 0);
  document.querySelectorAll(".map").forEach((map, i) => drawMap(map, views[i], scale));
}

function showViews({ views }) {
  byId("maps").replaceChildren(...views.map((view) => element("figure", {},
    element("figcaption", {},
      element("h3", {}, view.title),
      element("strong", { class: view.loaded > report.budget ? "error" : "good" }, number(view.loaded)),
      element("span", { class: "quiet" },
        `tokens, ${view.loaded > report.budget ? "over" : "within"} budget`,
        view.deferred !== null && ` · ${number(view.deferred)} when deferred`)),
    element("div", { class: "map", role: "group", "aria-label": view.title }))));
  const scaleTo = (wholeWindow) => () => {
    state.wholeWindow = wholeWindow;
    drawMaps();
  };
  const isSliver = views[0].loaded < report.window / 5;
  offerChoices(byId("scales"), [["Whole window", scaleTo(true)], ["Used part", scaleTo(false)]], isSliver ? 1 : 0);
  describe();
}

// Tables

// fillTable makes a sortable table. A column has a title and the value that it sorts by; it may have a class,
// a cell to show in place of the value, and hidden. The first column heads its row.
function fillTable(table, allColumns, items) {
  const columns = allColumns.filter((column) => !column.hidden);
  // Each item has its own tbody, so that its details move with it.
  const bodies = new Map(items.map((item) => [item, element("tbody", {}, element("tr", {}, columns.map((column, i) =>
    element(i ? "td" : "th", { class: column.class ?? "" }, column.cell?.(item) ?? number(column.value(item))))))]));
  const sortBy = (column, heading) => {
    const isText = column.class?.includes("text");
    const ascending = heading.hasAttribute("aria-sort") ? heading.getAttribute("aria-sort") === "descending" : isText;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = isText ? (a, b) => a.localeCompare(b) : (a, b) => (a ?? -1) - (b ?? -1);
    const sorted = items.toSorted((a, b) => compare(column.value(a), column.value(b)) * (ascending ? 1 : -1));
    for (const item of sorted) table.append(bodies.get(item));
  };
  const headings = columns.map((column, i) => element("th", { class: column.class ?? "", scope: "col" },
    element("button", { on: { click: () => sortBy(column, headings[i]) } }, column.title)));
  table.replaceChildren(element("thead", {}, element("tr", {}, headings)));
  const first = columns.findIndex((column) => column.sorted);
  sortBy(columns[first], headings[first]);
  return table;
}

const remark = (text, kind = "") => text && element("p", { class: `quiet ${kind}` }, text);

function toolTable({ tools }) {
  return fillTable(element("table", {}), [
    { title: "Tool", class: "text", value: (tool) => tool.name, cell: (tool) => [element("code", {}, tool.name), remark(tool.remark)] },
    { title: "Tokens", sorted: true, value: (tool) => tool.tokens },
    { title: "Calls", hidden: tools[0].calls === null, value: (tool) => tool.calls },
  ], tools);
}

function toggleDetails(button, server) {
  const body = button.closest("tbody");
  const open = body.rows.length === 1;
  button.setAttribute("aria-expanded", open);
  if (!open) return body.deleteRow(1);
  // A narrow screen has no columns for these.
  const facts = [server.place, server.mode, server.deferred !== null && `${number(server.deferred)} when deferred`];
  body.append(element("tr", { class: "details" }, element("td", { colspan: body.rows[0].cells.length },
    remark(facts.filter(Boolean).join(" · ")), server.tools.length > 0 && toolTable(server))));
}

function reveal(index) {
  const button = byId(`server-${index}`);
  if (button.getAttribute("aria-expanded") === "false") button.click();
  button.focus({ preventScroll: true });
  button.closest("tr").scrollIntoView();
}

function showServers({ servers }) {
  const indexes = new Map(servers.map((server, i) => [server, i]));
  const heaviest = Math.max(1, ...servers.map((server) => server.loaded));
  const name = (server) => [
    element("button", {
      id: `server-${indexes.get(server)}`,
      "aria-expanded": false,
      on: { click: (event) => toggleDetails(event.currentTarget, server) },
    }, element("span", { class: "swatch", style: { "--hue": hue(indexes.get(server)) } }), element("span", {}, server.name)),
    remark(server.remark, server.failed ? "error" : ""),
  ];
  const share = (server) => server.loaded === null ? "–" : [
    percent(server.loaded),
    element("span", { class: "bar", style: { "--hue": hue(indexes.get(server)), "--fill": `${(100 * server.loaded) / heaviest}%` } }),
  ];
  const unit = (value, size, symbol) => (value ? `${number(Math.round(value / size))} ${symbol}` : "–");
  const lacking = (key) => servers.every((server) => server[key] === null);
  fillTable(byId("server-table"), [
    { title: "Server", class: "text", value: (s) => s.name, cell: name },
    { title: "Mode", class: "text wide", value: (s) => s.mode, cell: (s) => s.mode },
    { title: "Tools", class: "medium", value: (s) => (s.loaded === null ? null : s.tools.length) },
    { title: "Loaded", sorted: true, value: (s) => s.loaded },
    { title: "Window", class: "medium", value: (s) => s.loaded, cell: share },
    { title: "Deferred", class: "medium", hidden: lacking("deferred"), value: (s) => s.deferred },
    { title: "Migrated", hidden: servers.every((s) => s.lazy === s.loaded), value: (s) => s.lazy },
    { title: "Calls", hidden: lacking("calls"), value: (s) => s.calls },
    { title: "Memory", class: "wide", value: (s) => s.memory, cell: (s) => unit(s.memory, 2 ** 20, "MB") },
    { title: "Start", class: "wide", value: (s) => s.start, cell: (s) => unit(s.start, 1, "ms") },
  ], servers);
}

function showAgents(agents) {
  byId("agents").hidden = agents.length === 0;
  fillTable(byId("agent-table"), [
    { title: "Name", class: "text", value: (a) => a.name, cell: (a) => [element("code", { title: a.file }, a.name), " ", element("span", { class: "quiet" }, a.kind)] },
    { title: "Servers", class: "text", value: (a) => a.servers.join(", "), cell: (a) => a.servers.join(", ") + (a.complete ? "" : " (not all measured)") },
    { title: "Loaded", sorted: true, value: (a) => a.loaded },
  ], agents);
}

function showUsage(usage) {
  byId("usage").hidden = !usage;
  if (!usage) return;
  byId("usage-summary").textContent = usage.summary;
  byId("usage-table").hidden = usage.results.length === 0;
  fillTable(byId("usage-table"), [
    { title: "Tool", class: "text", value: (r) => r.tool, cell: (r) => [element("code", {}, r.tool), " ", element("span", { class: "quiet" }, r.server)] },
    { title: "Calls", value: (r) => r.calls },
    { title: "Tokens, about", sorted: true, value: (r) => r.result_tokens },
    { title: "Per call", class: "medium", value: (r) => Math.round(r.result_tokens / r.calls) },
  ], usage.results);
}

// Findings

function findingItem(finding) {
  return element("li", {},
    element("div", { class: "tags" },
      element("span", { class: `severity ${finding.severity}` }, finding.severity),
      element("code", {}, finding.rule),
      element("span", { class: "quiet" }, finding.place)),
    element("span", { class: "saving" }, finding.tokens > 0 && count(finding.tokens, "token")),
    element("p", {}, finding.message),
    finding.fix && element("p", { class: "fix" }, withCode(`Fix: ${finding.fix}`)));
}

function showFindings() {
  const { findings } = report;
  byId("findings-summary").textContent = findings.length ? "Largest saving first. Savings on one server overlap." : "Nothing to change.";
  const groups = [["All", findings], ...Map.groupBy(findings, (finding) => finding.rule)];
  offerChoices(byId("rules"), groups.map(([rule, members]) =>
    [`${rule} ${members.length}`, () => byId("findings").replaceChildren(...members.map(findingItem))]));
}

// The page

function showClient(client) {
  state.client = client;
  const verb = client.views[0].deferred === null ? "take" : "can take";
  byId("headline").textContent = `MCP servers ${verb} ${percent(client.loaded)} of ${client.title}’s context window`;
  byId("advice").replaceChildren(element("span", {},
    `${count(client.loaded, "token")} of ${number(report.window)} when nothing is deferred. `,
    client.lazy < client.loaded && withCode(`\`mcpbudget migrate\` brings that to ${percent(client.lazy)}. `),
    !client.complete && "The total is incomplete: it lacks what could not be read or measured."));
  showViews(client);
  showServers(client);
  showAgents(client.agents);
  showUsage(client.usage);
}

byId("page").hidden = false;
byId("method").textContent = report.method;
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
showFindings();
if (state.client) {
  offerChoices(byId("clients"), report.clients.map((client) => [client.title, () => showClient(client)]));
  new ResizeObserver(drawMaps).observe(byId("maps"));
} else {
  byId("headline").textContent = "No MCP servers were found";
  byId("advice").append(...withCode("`mcpbudget audit` lists the places that were searched."));
  for (const id of ["clients", "window", "servers"]) byId(id).hidden = true;
}
