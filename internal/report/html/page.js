const report = JSON.parse(document.getElementById("data").textContent);
// server is the index of the open server, or -1. opener had the focus when it was opened from the overview.
const state = { client: null, server: -1, opener: null, wholeWindow: true };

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

function copyButton(code) {
  const button = element("button", { class: "action", "aria-label": `Copy ${code.textContent}` }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    byId("announcement").textContent = `${button.textContent}: ${code.textContent}`;
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  return button;
}

// A name from a config could pose as a command. So a command has only plain or quoted words, and starts no other program.
const ownCommand = /^mcpbudget(?: (?!-- )(?:[\p{L}\p{N}_./@:%+=,-]|'[^']*'|\\')+)*$/u;

// withCode sets our own commands as code that can be copied. Any other backtick is text.
const withCode = (text) => text.split(/`(mcpbudget [^`]*)`/).flatMap((piece, i) => {
  if (i % 2 === 0) return piece;
  const code = element("code", {}, piece);
  return ownCommand.test(piece) ? [code, copyButton(code)] : `\`${piece}\``;
});

// verdict holds a total to a budget. One that lacks something can be over it, and is never said to be within it.
function verdict(tokens, budget, complete) {
  if (tokens > budget) return { tone: "error", text: `over the budget of ${number(budget)}` };
  if (!complete) return { tone: "warning", text: `incomplete, so not judged against the budget of ${number(budget)}` };
  return { tone: "good", text: `within the budget of ${number(budget)}` };
}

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

// clearOf returns the first offset at which text of this height, from top down, is crossed by none of the lines.
function clearOf(lines, top, height) {
  return lines.reduce((offset, y) => (y > top + offset - 2 && y < top + offset + height + 2 ? y - top + 2 : offset), 0);
}

function serverTile(tile, box, lines) {
  const { name } = state.client.servers[tile.server];
  const summary = `${name}: ${count(tile.tokens, "token")} loaded, ${percent(tile.tokens)} of the window`;
  const fits = (height) => clearOf(lines, box.y, height) + height < box.height;
  const labelHeight = fits(36) ? 36 : 20;
  const labelTop = clearOf(lines, box.y, labelHeight);
  const cells = squarify(tile.parts, { ...box, x: 0, y: 0 }).map((cell, i) => {
    const part = tile.parts[i];
    const pointerenter = () => describe(`${summary} · ${part.name}: ${number(part.tokens)} loaded`);
    const nameTop = cell.y + cell.height - 18;
    const hasRoom = box.width > 200 && cell.width > 10 + 6 * part.name.length && cell.height > 20 &&
      nameTop > labelTop + labelHeight && clearOf(lines, box.y + nameTop, 18) === 0;
    return element("span", { class: "part", style: pixels(cell), on: { pointerenter } }, hasRoom && part.name);
  });
  const label = box.width > Math.min(58, 12 + 7 * name.length) && fits(labelHeight) &&
    element("span", { class: "label", style: { top: `${labelTop}px` } }, name, labelHeight > 20 && element("small", {}, number(tile.tokens)));
  return element("button", {
    class: "server",
    id: `${box.map}-${tile.server}`,
    "aria-label": summary,
    style: { ...pixels(box), "--hue": hue(tile.server) },
    on: { focus: () => describe(summary), pointerleave: () => describe(), click: () => openServer(tile.server) },
  }, cells, label);
}

// drawMap fills a map from the bottom up. Its full height stands for scale tokens.
function drawMap(map, view, scale) {
  const { clientWidth: width, clientHeight: height } = map;
  const level = (tokens) => height * (1 - tokens / scale);
  const marks = [["window", report.window], ["budget", report.budget]].filter(([, tokens]) => tokens > 0 && tokens < scale);
  const lines = marks.map(([, tokens]) => level(tokens)).sort((a, b) => a - b);
  const top = level(view.loaded);
  const freeTop = top / 2 - 12 + clearOf(lines, top / 2 - 12, 24);
  const free = top > 48 && freeTop + 24 < top && element("div", { class: "free", style: { top: `${freeTop}px` } },
    `${count(scale - view.loaded, "token")} ${scale === report.window ? "left" : "saved"}`);
  const tiles = squarify(view.tiles, { x: 0, y: top, width, height: height - top })
    .map((box, i) => serverTile(view.tiles[i], { ...box, map: map.id }, lines));
  const drawn = marks.map(([name, tokens]) => element("div", { class: `mark ${name}`, style: { top: `${level(tokens)}px` } }));
  map.replaceChildren(...[free, ...tiles, ...drawn].filter(Boolean));
  map.nextSibling.replaceChildren(...marks.map(([name, tokens]) => element("span", {}, element("i", { class: name }), `${name} ${number(tokens)}`)));
}

function drawMaps() {
  const { views } = state.client;
  const scale = Math.max(1, ...views.map((view) => view.loaded), state.wholeWindow ? report.window : 0);
  document.querySelectorAll(".map").forEach((map, i) => drawMap(map, views[i], scale));
}

function showViews({ views, complete }) {
  const isEmpty = views.every((view) => view.loaded === 0);
  byId("window").hidden = isEmpty;
  byId("maps").replaceChildren(...(isEmpty ? [] : views).map((view, i) => {
    const { tone, text } = verdict(view.loaded, report.budget, complete);
    return element("figure", {},
      element("figcaption", {},
        element("h3", {}, view.title),
        element("strong", { class: tone }, number(view.loaded)),
        element("span", { class: "quiet" }, `tokens, ${text}`, view.deferred !== null && ` · ${number(view.deferred)} when deferred`)),
      element("div", { id: `map-${i}`, class: "map", role: "group", "aria-label": view.title }),
      element("p", { class: "key quiet" }));
  }));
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

// The prompt

const kindHues = { server: 255, guide: 35, rule: 85, memory: 330, skill: 160, command: 205, agent: 300 };
const kindTitles = { server: "Servers", guide: "Guides", rule: "Rules", memory: "Memory", skill: "Skills", command: "Commands", agent: "Agents" };
const firstItems = 10;

const total = (items) => items.reduce((sum, item) => sum + item.tokens, 0);
const swatch = (hue) => element("span", { class: "swatch", style: { "--hue": hue } });
const bar = (hue, share) => element("span", { class: "bar", style: { "--hue": hue, "--fill": `${100 * share}%` } });

// listItems shows the heaviest of items, which are sorted, or all of them.
function listItems(items, all = false) {
  const more = byId("more");
  more.hidden = items.length <= firstItems;
  more.textContent = all ? `Show the heaviest ${firstItems}` : `Show all ${number(items.length)}`;
  more.onclick = () => listItems(items, !all);
  const heaviest = Math.max(1, items[0].tokens);
  fillTable(byId("prompt-table"), [
    { title: "Name", class: "text", value: (item) => item.name, cell: (item) => [swatch(kindHues[item.kind]), item.name, remark(item.note)] },
    { title: "Kind", class: "text unbroken", value: (item) => item.kind, cell: (item) => item.kind },
    { title: "File", class: "text wide", value: (item) => item.file, cell: (item) => element("span", { class: "quiet" }, item.file !== item.name && item.file) },
    { title: "Tokens", sorted: true, value: (item) => item.tokens, cell: (item) => [number(item.tokens), bar(kindHues[item.kind], Math.max(0, item.tokens) / heaviest)] },
  ], all ? items : items.slice(0, firstItems));
}

function showPrompt({ context: { items }, views }) {
  byId("prompt").hidden = items.length === 0;
  if (items.length === 0) return;
  const defers = views[0].deferred !== null && items.some((item) => item.kind === "server");
  byId("prompt-note").textContent = `In tokens, under the client’s defaults.${defers ? " It defers the servers’ definitions." : ""}`;
  const groups = [...Map.groupBy(items, (item) => item.kind)].sort(([, a], [, b]) => total(b) - total(a));
  byId("stack").replaceChildren(...groups.map(([kind, members]) =>
    element("span", { style: { "--hue": kindHues[kind], flex: `${Math.max(0, total(members))} 0 0` } })));
  const choices = groups.map(([kind, members]) => [[swatch(kindHues[kind]), `${kindTitles[kind]} ${number(total(members))}`], () => listItems(members)]);
  offerChoices(byId("kinds"), groups.length > 1 ? [[`All ${number(total(items))}`, () => listItems(items)], ...choices] : choices);
}

// Servers

function toolTable({ tools }) {
  return fillTable(element("table", {}), [
    { title: "Tool", class: "text", value: (tool) => tool.name, cell: (tool) => [element("code", {}, tool.name), remark(tool.remark)] },
    { title: "Loaded", sorted: true, value: (tool) => tool.loaded },
    { title: "Whole", hidden: tools.every((tool) => tool.whole === tool.loaded), value: (tool) => tool.whole },
    { title: "Calls", hidden: tools[0].calls === null, value: (tool) => tool.calls },
  ], tools);
}

// showDetails opens the row of the server at index, which may be -1, and closes any other.
function showDetails(index) {
  if (index === state.server) return;
  const previous = byId(`server-${state.server}`);
  previous?.setAttribute("aria-expanded", false);
  previous?.closest("tbody").deleteRow(1);
  state.server = index;
  if (index < 0) {
    (byId(state.opener) ?? previous).focus();
    state.opener = null;
    return;
  }
  const server = state.client.servers[index];
  const button = byId(`server-${index}`);
  const body = button.closest("tbody");
  button.setAttribute("aria-expanded", true);
  // A narrow screen has no columns for these.
  const facts = [server.place, server.mode, server.deferred !== null && `${number(server.deferred)} when deferred`];
  body.append(element("tr", { class: "details" }, element("td", { colspan: body.rows[0].cells.length },
    remark(facts.filter(Boolean).join(" · ")), server.tools.length > 0 && toolTable(server))));
  if (document.activeElement !== button) body.scrollIntoView();
  button.focus({ preventScroll: true });
}

function showServers({ servers }) {
  byId("servers").hidden = servers.length === 0;
  const indexes = new Map(servers.map((server, i) => [server, i]));
  const heaviest = Math.max(1, ...servers.map((server) => server.loaded));
  const name = (server) => [
    element("button", {
      id: `server-${indexes.get(server)}`,
      "aria-expanded": false,
      on: { click: () => (state.server === indexes.get(server) ? closeServer() : openServer(indexes.get(server))) },
    }, swatch(hue(indexes.get(server))), element("span", {}, server.name)),
    remark(server.remark, server.failed ? "error" : ""),
  ];
  const share = (server) => server.loaded === null ? "–" : [
    percent(server.loaded),
    bar(hue(indexes.get(server)), server.loaded / heaviest),
  ];
  const unit = (value, size, symbol) => (value ? `${number(Math.round(value / size))} ${symbol}` : "–");
  const lacking = (key) => servers.every((server) => server[key] === null);
  fillTable(byId("server-table"), [
    { title: "Server", class: "text", value: (s) => s.name, cell: name },
    { title: "Mode", class: "text unbroken wide", value: (s) => s.mode, cell: (s) => s.mode },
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

function showFindings(findings) {
  byId("findings-summary").textContent = findings.length ? "Largest saving first. Savings on one server overlap." : "None.";
  const groups = [["All", findings], ...Map.groupBy(findings, (finding) => finding.rule)];
  offerChoices(byId("rules"), groups.map(([rule, members]) =>
    [`${rule} ${members.length}`, () => byId("findings").replaceChildren(...members.map(findingItem))]));
}

// The page

function showSummary({ title, context, loaded, lazy, complete, views }) {
  const about = context.complete ? (context.estimate ? "about " : "") : "at least ";
  byId("headline").textContent = context.tokens === 0 && !context.complete
    ? `Nothing that ${title} loads could be measured`
    : `This set-up adds ${about}${count(context.tokens, "token")} to every ${title} prompt`;
  const held = report.contextBudget !== null && verdict(context.tokens, report.contextBudget, context.complete);
  byId("summary").replaceChildren(element("span", {},
    context.tokens > 0 && [`That is ${percent(context.tokens)} of the window`, held && ", and ", held && element("span", { class: held.tone }, held.text), ". "],
    context.replaced > 0 && `It is after taking off ${count(context.replaced, "token")} for the client’s own skills or agents that yours replace. `,
    context.estimate && "The figure is an estimate from the client’s documentation. ",
    !(complete && context.complete) && "The total lacks what could not be read or measured. ",
    loaded > 0 && `The servers take ${count(loaded, "token")}${views[0].deferred === null ? "" : " when nothing is deferred"}. `,
    lazy < loaded && withCode(`\`mcpbudget migrate\` brings that to ${number(lazy)}.`)));
}

function showClient(client) {
  Object.assign(state, { client, server: -1, opener: null });
  [...byId("clients").children].forEach((button, i) => button.setAttribute("aria-pressed", report.clients[i] === client));
  showSummary(client);
  showPrompt(client);
  showViews(client);
  showServers(client);
  showAgents(client.agents);
  showUsage(client.usage);
  showFindings(client.findings.map((index) => report.findings[index]));
}

// The address says what is shown, as in #client=codex&server=github, so that links and the Back button work.

const addressOf = (client, server) => `#${new URLSearchParams({ client: client.id, ...(server && { server: server.key }) })}`;

// openServer adds one step to the history however many servers are opened, so that Back leads to the overview.
function openServer(index) {
  const address = addressOf(state.client, state.client.servers[index]);
  if (state.server < 0) {
    state.opener = document.activeElement.id;
    history.pushState({ fromOverview: true }, "", address);
  } else {
    history.replaceState(history.state, "", address);
  }
  followAddress();
  byId(`server-${index}`).focus();
}

function closeServer() {
  if (history.state?.fromOverview) return history.back();
  history.replaceState(null, "", addressOf(state.client));
  followAddress();
}

function chooseClient(client) {
  if (client === state.client) return;
  history.pushState(null, "", addressOf(client));
  followAddress();
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const serverIn = (client) => client.servers.findIndex((server) => server.key === asked.get("server"));
  const client = report.clients.find(({ id }) => id === asked.get("client")) ?? report.clients.find((c) => serverIn(c) >= 0) ?? report.clients[0];
  if (client !== state.client) showClient(client);
  showDetails(serverIn(client));
  showSkips();
}

function showSkips() {
  for (const link of byId("skips").children) link.hidden = byId(link.hash.slice(1)).hidden;
}

function showFacts() {
  const facts = [
    ["Project", report.project],
    ["Date", report.date],
    ["Budget for servers", count(report.budget, "token")],
    ["Budget for the prompt", report.contextBudget === null ? "none" : count(report.contextBudget, "token")],
    ["Window", count(report.window, "token")],
    ["mcpbudget", report.version],
  ];
  byId("facts").append(...facts.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));
  document.title += `: ${report.project}`;
  byId("method").textContent = report.method;
}

byId("page").hidden = false;
showFacts();
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
byId("skips").addEventListener("click", (event) => {
  // Following the link would take the client and the server out of the address.
  event.preventDefault();
  const section = byId(event.target.hash.slice(1));
  section.focus({ preventScroll: true });
  section.scrollIntoView();
});
byId("clients").hidden = report.clients.length < 2;
if (report.clients.length > 0) {
  byId("clients").append(...report.clients.map((client) => element("button", { on: { click: () => chooseClient(client) } }, client.title)));
  addEventListener("popstate", followAddress);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.repeat && state.server >= 0) closeServer();
  });
  followAddress();
  new ResizeObserver(drawMaps).observe(byId("maps"));
} else {
  byId("headline").textContent = "No servers, guides, skills or agents were found";
  byId("summary").append(...withCode("`mcpbudget audit` lists the places that were searched."));
  for (const id of ["prompt", "window", "servers"]) byId(id).hidden = true;
  showFindings(report.findings);
  showSkips();
}
