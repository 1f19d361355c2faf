// Pages come whole from the server. This keeps them fresh, and signs in and out.

const UNREACHABLE = "dwell cannot be reached. Try again in a moment.";

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const one = (selector) => document.querySelector(selector);
const post = (path, body) => fetch(path, { method: "POST", body, headers: { "x-dwell": "1" } });

// The server has escaped every word of this HTML, and the page's policy lets none of it run.
const drawn = new WeakMap();
function redraw(region, html) {
  const selecting = !getSelection().isCollapsed && region.contains(getSelection().anchorNode);
  if (drawn.get(region) === html || selecting) return;
  const focused = region.contains(document.activeElement) && document.activeElement;
  region.innerHTML = html;
  drawn.set(region, html);
  if (focused) {
    const same = [...region.querySelectorAll("a")].find((link) => link.href === focused.href);
    same?.focus({ preventScroll: true });
  }
}

function follow(region) {
  const badge = one("#connection");
  const button = one("#pause");
  let source, retry;
  let paused = false;
  const show = (state, words) => {
    badge.dataset.state = region.dataset.state = state;
    if (badge.textContent !== words) badge.textContent = words;
  };
  // Hidden tabs hang up, since a browser allows a host only six connections.
  const connect = () => {
    source?.close();
    clearTimeout(retry);
    if (paused || document.hidden) return show("paused", "Paused");
    source = new EventSource(region.dataset.events);
    source.onmessage = (event) => {
      redraw(region, JSON.parse(event.data));
      show("live", "Live");
    };
    source.addEventListener("unavailable", () => show("lost", "The database is away. Retrying…"));
    source.addEventListener("revoked", () => location.reload());
    // After a proxy's 502, the browser would never try again by itself.
    source.onerror = () => {
      show("lost", "Connection lost. Retrying…");
      source.close();
      retry = setTimeout(connect, 2000);
      fetch(location.href).then((answer) => answer.status === 401 && location.reload(), () => {});
    };
  };
  button.onclick = () => {
    paused = !paused;
    button.textContent = paused ? "Resume" : "Pause";
    connect();
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

async function refresh(region) {
  if (!document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    const page = response && parse(await response.text());
    const fresh = page?.querySelector("[data-refresh]");
    region.dataset.state = fresh ? "live" : "lost";
    if (fresh) redraw(region, fresh.innerHTML);
  }
  setTimeout(refresh, 3000, region);
}

async function signIn(secret) {
  const response = await post("sign-in", secret).catch(() => null);
  if (!response?.ok) {
    const reason = await response?.json().then((answer) => answer.error, () => null);
    one("#problem").textContent = reason ?? UNREACHABLE;
  } else if (location.pathname.endsWith("/sign-in")) location.replace("./");
  else location.reload();
}

function signInFromLink() {
  const secret = location.hash.slice(1);
  if (!secret.startsWith("dwell_")) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn(secret);
}

async function forecast(fields) {
  const result = one("#forecast");
  loading(true);
  const draft = JSON.stringify(Object.fromEntries(fields));
  const response = await post(location.href, draft).catch(() => null);
  const html = (await response?.text()) ?? "";
  loading(false);
  // Never a reload, which would lose the draft.
  const reason =
    response?.status === 401
      ? "You were signed out. Sign in again in another tab."
      : parse(html).querySelector("#reason")?.textContent;
  one("#problem").textContent = response?.ok ? "" : (reason ?? UNREACHABLE);
  result.innerHTML = response?.ok ? html : "";
  if (response?.ok) result.focus();
}

const loading = (busy) => document.body.toggleAttribute("data-loading", busy);
addEventListener("pageshow", () => loading(false));

addEventListener("click", async (event) => {
  const link = event.target.closest("a[href^='./']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) loading(true);
  if (event.target.id === "sign-out") post("sign-out").then(() => location.replace("./"));
  if (event.target.id === "copy") {
    getSelection().selectAllChildren(one("#tag"));
    await navigator.clipboard?.writeText(one("#tag").textContent);
  }
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(event.target);
  if (event.target.id === "sign-in") return signIn(fields.get("secret"));
  if (event.target.id === "draft") return forecast(fields);
  // Without its empty fields, the URL is fit to share.
  loading(true);
  location.search = new URLSearchParams([...fields].filter(([, value]) => value));
});

if (one("[data-events]")) follow(one("[data-events]"));
if (one("[data-refresh]")) setTimeout(refresh, 3000, one("[data-refresh]"));
if (one("#sign-in")) {
  addEventListener("hashchange", signInFromLink);
  signInFromLink();
}
