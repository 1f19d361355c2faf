// The dwell snippet. It is minified when served; docs/snippet.md says what it measures.
(() => {
  const TICK = 1000;
  const INPUT_WINDOW = 5000;
  const SETTLING = 3000;
  const FIRST_BEAT = 10000;
  const BEAT = 15000;
  const QUIET = 120000;
  const READER_KEY = "dwell";
  const FURNITURE = "nav,aside,footer,#comments";
  // These names also turn up on wrappers of the whole page, so they only weaken a vote.
  const DOUBTFUL =
    "body :is([class*=comment],[class*=cookie],[id*=cookie],[role*=dialog]):not(article)";
  const BLURB = 300;

  const page = document;
  const script = page.currentScript;
  const options = script.dataset;
  const endpoint = options.endpoint || new URL("v1/beacon", script.src);
  const stub = window.dwell || {};
  if (stub.loaded) return;

  let view, departed, consent, anonymousId, signedIn;
  let lastUrl = page.referrer;
  // Articles already viewed in this document, which infinite scroll leaves in place.
  let earlier = [];
  // The address at which each metadata value was first seen. Routers leave stale tags behind.
  const firstSeenAt = {};

  const now = () => performance.now();
  const attempt = (action) => {
    try {
      return action();
    } catch {}
  };
  const listen = (name, action) =>
    addEventListener(name, (event) => attempt(() => action(event)), {
      capture: true,
      passive: true,
      once: action == onInput,
    });
  const select = (selector, root = page) => [...root.querySelectorAll(selector)];
  const showing = (element) => element?.offsetHeight > 1;
  const firstShowing = (selector, excluded) =>
    select(selector).find((element) => showing(element) && !excluded(element));
  const topOf = (element) => element.getBoundingClientRect().top;
  const currentPath = () => location.pathname.replace(/\/$/, "");
  // Routers put the next article into the same element, as new nodes or as new text.
  const intact = (past) =>
    showing(past.body) && past.first.isConnected && past.body.textContent.includes(past.opening);

  // Version 7, so that ids sort by time. crypto.randomUUID is missing on plain HTTP.
  const newId = () =>
    (Date.now().toString(16).padStart(12, 0) + "7xxxaxxxxxxxxxxxxxxx")
      .replace(/x/g, () => (crypto.getRandomValues(new Uint8Array(1))[0] & 15).toString(16))
      .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

  const describe = () => {
    const tags = {};
    const nameOf = {};
    for (const tag of select("meta,link[rel=canonical]")) {
      const name = tag.getAttribute("property") || tag.name || tag.getAttribute("itemprop");
      tags[name || tag.rel] ||= tag.content || tag.href;
    }
    for (const data of select('[type$="/ld+json"]')) {
      attempt(() =>
        JSON.parse(data.text, (key, value) => {
          if (value?.datePublished && value.headline) tags.article ||= value;
          if (value?.["@id"]) nameOf[value["@id"]] ||= value.name;
          return value;
        }),
      );
    }
    const own = (value) =>
      value && (firstSeenAt[value] ||= view.url) == view.url ? value : undefined;
    const names = (people) =>
      [people]
        .flat()
        .map((person) => person?.name || nameOf[person?.["@id"]] || person)
        .filter((name) => name?.trim && !name.includes("://"))
        .join(", ");
    const article = tags.article || {};
    const headline = own(tags["og:title"] || names(article.headline));
    // Two articles may share these, and a fresh headline shows that the tags are kept up.
    const shared = (value) => (own(value) || headline) && (value || undefined);
    return {
      canonical: own(tags.canonical),
      title: headline || own(page.title),
      author: shared(names(article.author) || names(tags.author || tags["article:author"])),
      section: shared(tags["article:section"] || names(article.articleSection)),
      published_at: own(
        tags["article:published_time"] || names(article.datePublished) || tags.datePublished,
      ),
    };
  };

  // Visible, unlinked prose votes for its ancestors, and each level up weakens the vote.
  const guessBody = (excluded) => {
    const walker = page.createTreeWalker(page.body, 4);
    const scores = new Map();
    let best;
    let bestScore = 0;
    let headlines = 0;
    let blurb = 0;
    for (let node; (node = walker.nextNode());) {
      let element = node.parentElement;
      const letters = node.data.trim().length;
      let vote = letters - 15;
      if (!letters || element.closest(FURNITURE) || !showing(element) || excluded(element)) {
        continue;
      }
      if (element.closest("h1")) {
        // A title outside a substantial article starts the next one.
        if (bestScore > 1000 && !(best.closest("article") || best).contains(element)) break;
        blurb = 0;
      } else if (element.closest("a")) {
        // A link outside prose is a headline, and the lines after it belong to that teaser.
        if (letters > 20 && !element.closest("p:not(a p)"))
          [blurb, headlines] = [BLURB, headlines + 1];
      } else if (vote > 0) {
        element = element.closest("p")?.parentElement || element;
        [vote, blurb] = [vote - blurb, Math.max(0, blurb - vote)];
        if (element.closest(DOUBTFUL)) vote /= 40;
        for (; vote > 0 && element.parentElement; element = element.parentElement) {
          const score = (scores.get(element) || 0) + vote;
          scores.set(element, score);
          if (score > bestScore) [best, bestScore] = [element, score];
          if (element.matches("article")) vote /= 2;
          if (element.children[1]) vote *= 0.8;
        }
      }
    }
    // Little prose among many headlines makes a front page, unless the page says otherwise.
    const enough = view.about.published_at ? 0 : Math.min(50 + 10 * headlines, 400);
    if (bestScore > enough) return best;
    return headlines < 3 ? firstShowing("article", excluded) : null;
  };

  const findBody = () => {
    const others = earlier.filter(intact);
    const excluded = (element) => others.some((past) => past.body.contains(element));
    const body =
      others.find((past) => past.path == view.path)?.body ||
      (options.article ? firstShowing(options.article, excluded) : guessBody(excluded));
    // The depth so far may be that of the page which a router was still replacing.
    if (body != view.body && (view.dwell < SETTLING || earlier[0])) view.totals.depth = 0;
    view.body = body;
    view.first = body?.firstChild || body;
    view.opening = body?.textContent.slice(0, 200);
    // An appended article starts at its largest ancestor that holds no article above it.
    const above = others.filter((past) => body && topOf(past.body) < topOf(body));
    let start = above[0] && body;
    while (start && !above.some((past) => start.parentElement.contains(past.body))) {
      start = start.parentElement;
    }
    view.start = start;
  };

  const scrollingBox = (element) => {
    for (; element?.parentElement; element = element.parentElement) {
      if (
        element.scrollTop ||
        (element != page.body &&
          element.clientHeight <= innerHeight &&
          element.scrollHeight > element.clientHeight + 50 &&
          /auto|scroll/.test(getComputedStyle(element).overflowY))
      ) {
        return element;
      }
    }
  };

  const measure = () => {
    const { body, start, totals } = view;
    const box = scrollingBox(body);
    const viewport = box ? box.clientHeight : innerHeight;
    const screenTop = box ? topOf(box) : 0;
    const scrolled = box ? box.scrollTop : scrollY;
    const pageTop = start ? topOf(start) : screenTop - scrolled;
    totals.viewport = viewport;
    totals.depth = Math.max(totals.depth, Math.round(screenTop + viewport - pageTop));
    if (showing(body)) {
      totals.top = body == box ? 0 : Math.max(0, Math.round(topOf(body) - pageTop));
      totals.length = body == box ? body.scrollHeight : body.offsetHeight;
    }
    totals.gated = attempt(() =>
      select(options.paywall).some(
        (wall) =>
          showing(wall) &&
          wall.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) != false,
      ),
    );
  };

  const survey = () => {
    const { depth, length, viewport } = view.totals;
    view.about = describe();
    // Pages render late, so look again until the reader is well into a likely body.
    if (!intact(view) || view.body == page.body || Math.min(depth, length) <= viewport) {
      attempt(findBody);
    }
    measure();
  };

  const countTime = () => {
    const from = view.countedTo;
    view.countedTo = now();
    // Timers stand still while a device sleeps, and no event says so.
    const step = view.countedTo - from > INPUT_WINDOW ? 0 : view.countedTo - from;
    if (view.totals.visible) {
      view.dwell += step;
      view.engaged += Math.max(0, Math.min(step, view.engagedUntil - from));
    }
  };

  const send = () => {
    const seconds = (milliseconds) => Math.round(milliseconds / 100) / 10;
    view.totals.seq++;
    view.nextBeat = view.dwell < FIRST_BEAT ? FIRST_BEAT : view.dwell + BEAT;
    navigator.sendBeacon(
      endpoint,
      JSON.stringify({
        ...view.totals,
        ...view.about,
        ...(consent && { reader: anonymousId, ...signedIn }),
        platform: options.platform,
        elapsed: seconds(now() - view.began),
        dwell: seconds(view.dwell),
        engaged: seconds(view.engaged),
      }),
    );
  };

  const begin = () => {
    const url = location.href;
    view = {
      url,
      path: currentPath(),
      query: location.search,
      began: now(),
      countedTo: now(),
      activeAt: now(),
      engagedUntil: 0,
      dwell: 0,
      engaged: 0,
      nextBeat: TICK / 2,
      totals: {
        v: 1,
        view: newId(),
        seq: 0,
        url,
        referrer: lastUrl,
        depth: 0,
        length: 0,
        visible: true,
      },
    };
    // A router changes the address before it renders, so a later view waits for a tick.
    if (!earlier[0]) beat();
  };

  const beat = () => {
    view.query = location.search;
    survey();
    send();
  };

  // Firefox stops a closing tab's script at any point, so the beacon goes before any measuring.
  const sayGoodbye = () => {
    send();
    const findings = () => JSON.stringify([view.totals, view.about]);
    const sent = findings();
    survey();
    if (findings() != sent) send();
  };

  // Follows the address and visibility, and counts time up to now.
  const follow = () => {
    const visible = !departed && page.visibilityState == "visible";
    if (view) {
      countTime();
      if (
        currentPath() != view.path ||
        (location.search != view.query && page.title != view.heading)
      ) {
        if (view.totals.visible) {
          view.totals.visible = false;
          send();
        }
        earlier = [view, ...earlier.filter(intact)];
        lastUrl = view.url;
        view = null;
      } else if (visible != view.totals.visible) {
        view.totals.visible = visible;
        view.activeAt = now();
        if (visible) beat();
        else sayGoodbye();
      }
    }
    if (visible && !view) begin();
    if (view) view.heading = page.title;
    return visible;
  };

  const tick = () => {
    if (follow() && view.dwell > TICK / 2 && now() - view.activeAt < QUIET) {
      if (view.dwell >= view.nextBeat) beat();
      else if (view.dwell < SETTLING) survey();
      else measure();
    }
  };

  // Inputs come with every frame, and measuring may force a layout. So each kind is heard once,
  // and then again a moment later.
  const onInput = (event) => {
    setTimeout(listen, TICK / 2, event.type, onInput);
    if (!view) return;
    if (event.type == "scroll") {
      if (!follow() || !view.about) return;
      if (!event.target.contains(view.body || page.body)) return;
      const { top, length } = view.totals;
      measure();
      // The browser scrolls by itself: to an anchor or a remembered place while loading, and to
      // keep the text still when something above it changes size.
      const shifted = top != view.totals.top || length != view.totals.length;
      if (shifted || now() - view.began < TICK || page.readyState != "complete") return;
    }
    countTime();
    view.activeAt = now();
    view.engagedUntil = now() + INPUT_WINDOW;
  };

  const command = (name, value, traits) => {
    if (name == "identify") signedIn = value && { reader: value, traits };
    if (name == "consent") {
      consent = value && !navigator.globalPrivacyControl;
      attempt(() => {
        anonymousId = consent
          ? (localStorage[READER_KEY] ||= newId())
          : localStorage.removeItem(READER_KEY);
      });
    }
  };

  window.dwell = command;
  command.loaded = true;
  if (attempt(() => localStorage[READER_KEY])) command("consent", true);
  for (const call of stub.q || []) command(...call);

  for (const name of "pointerdown mousemove keydown wheel touchstart touchmove scroll".split(" ")) {
    listen(name, onInput);
  }
  for (const name of ["pushState", "replaceState"]) {
    const original = history[name];
    history[name] = (...parameters) => {
      original.apply(history, parameters);
      attempt(follow);
    };
  }
  listen("popstate", follow);
  listen("visibilitychange", follow);
  listen("pagehide", () => {
    departed = true;
    follow();
    view = null;
  });
  listen("pageshow", () => {
    departed = false;
    follow();
  });
  setInterval(attempt, TICK, tick);
  attempt(follow);
})();
