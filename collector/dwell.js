// The dwell snippet. It is minified when served; docs/snippet.md says what it measures.
(() => {
  const TICK = 1000;
  const INPUT_WINDOW = 5000;
  const SETTLING = 3000;
  const FIRST_BEAT = 10000;
  const BEAT = 15000;
  const QUIET = 120000;
  const READER_KEY = "dwell";
  const IGNORE_KEY = "dwell-ignore";
  const FURNITURE = "nav,aside,footer,#comments";
  // These names also turn up on wrappers of the whole page, so they only weaken a vote.
  const DOUBTFUL = /comment(?!ary)|cookie|dialog|^figcaption|[^g]caption/i;
  const AUTHOR = "[itemprop~=author],[rel~=author]";
  const BLURB = 300;

  const page = document;
  const script = page.currentScript;
  const options = script.dataset;
  const endpoint = options.endpoint || new URL("v1/beacon", script.src);
  const range = new Range();
  const stub = window.dwell || {};
  if (stub.loaded) return;

  const { type, responseStatus } = performance.getEntriesByType("navigation")[0] || {};
  let view, departed, consent, ignored, anonymousId, signedIn;
  // The path that the reader last came to by reloading, or by going back or forward.
  let returnedTo;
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
  const showing = (element) =>
    element.offsetHeight > 1 ||
    (getComputedStyle(element).display == "contents" && [...element.children].some(showing));
  const firstShowing = (selector, excluded) =>
    select(selector).find((element) => showing(element) && !excluded(element));
  // Text has no box of its own, and nor has an element with display: contents.
  const rectOf = (node) => {
    range.selectNodeContents(node);
    return (node.offsetHeight ? node : range).getBoundingClientRect();
  };
  const topOf = (element) => rectOf(element).top;
  // The element itself or its nearest ancestor that is enough.
  const widen = (element, enough) =>
    element && !enough(element) ? widen(element.parentElement, enough) : element;
  const currentPath = () => location.pathname.replace(/\/$/, "");
  // Routers put the next article into the same element, as new nodes or as new text.
  const intact = (past) =>
    past.first?.isConnected && showing(past.body) && past.body.textContent.includes(past.opening);

  // Version 7, so that ids sort by time. crypto.randomUUID is missing on plain HTTP.
  const newId = () =>
    (Date.now().toString(16).padStart(12, 0) + "7xxxaxxxxxxxxxxxxxxx")
      .replace(/x/g, () => (crypto.getRandomValues(new Uint8Array(1))[0] & 15).toString(16))
      .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

  // A value that first turned up at another address is that page's.
  const own = (value) =>
    value && (firstSeenAt[value] ||= view.url) == view.url ? value : undefined;
  const textOf = (node) =>
    (node.getAttribute?.("content") || node.dateTime || node.textContent)
      .trim()
      .replace(/\s+/g, " ");
  const candidates = (texts, pattern = /^.{1,200}$/) =>
    texts.filter((text) => text?.trim && pattern.test(text)).slice(0, 4);
  const oneOrList = (names) => (names[1] ? names : names[0]);
  const tagged = (pattern) =>
    select("meta")
      .filter((tag) =>
        ["property", "name", "itemprop"].some((key) => pattern.test(tag.getAttribute(key))),
      )
      .map(textOf)
      .filter((text) => text);

  // Publishers wrap JSON-LD in comments or CDATA, and leave raw line breaks in its strings.
  const linkedData = () =>
    select('[type$="/ld+json"]').flatMap(
      (data) =>
        (own(data.text) &&
          attempt(() =>
            JSON.parse(`[${/{.*}/.exec(textOf(data))}]`)
              .flatMap((item) => item["@graph"] || item)
              .flatMap((item) => [item, item.mainEntity || item]),
          )) ||
        [],
    );

  // Chrome and Edge mark a page that they have translated, and Firefox changes its language.
  const translated = () =>
    (view.lang ||= page.documentElement.lang) != page.documentElement.lang ||
    select("html[class*=translated-],[_msttexthash]")[0];

  // What the page's markup says about it. The collector chooses among the hints.
  const describe = () => {
    const items = linkedData();
    const stated = (key) =>
      items.find(
        (item) =>
          item[key] &&
          (/Article|Posting/.test(item["@type"]) || (item.headline && item.datePublished)),
      )?.[key];
    const names = (people) =>
      [people]
        .flat()
        .flatMap(
          (person) =>
            person?.name ||
            items.find((item) => item["@id"] && item["@id"] == person?.["@id"])?.name ||
            person,
        )
        .filter((name) => name?.trim && !name.includes("://"));
    const headline = own(tagged(/og:title/)[0] || names(stated("headline"))[0]);
    const title = translated() ? undefined : own(page.title);
    // Two articles may share these, and a fresh headline shows that the tags are kept up.
    const shared = (value) => (own(value) || headline) && (value || undefined);
    const authors =
      [stated("author"), tagged(/^author$/i), tagged(/author$|^dc.*creator$|^byl$/i)]
        .map(names)
        .find((list) => list[0]) || [];
    const previous = select("[rel~=prev]")[0];
    // The selectors of the parts that only subscribers are shown.
    view.paid = items
      .filter((item) => /false/i.test(item.isAccessibleForFree))
      .flatMap((item) => item.hasPart || item)
      .flatMap((item) => (!/true/i.test(item.isAccessibleForFree) && item.cssSelector) || [])
      .join();
    view.about = {
      canonical: own(select("link[rel=canonical]")[0]?.href),
      title: headline || title,
      author: shared(stated("author")?.map && authors[0] ? authors : oneOrList(authors)),
      section: shared(tagged(/article:section$/)[0] || names(stated("articleSection")).join(", ")),
      published_at: own(
        tagged(/article:published_time/)[0] ||
          names(stated("datePublished"))[0] ||
          tagged(/datePublished/)[0],
      ),
      hints: {
        prev: own(previous?.outerHTML) && previous.href,
        article: !!stated("@type") || shared(tagged(/og:type/)[0]) == "article",
        status: responseStatus >= 400 && !earlier[0] ? responseStatus : undefined,
        framed_by: attempt(() => top.document)
          ? undefined
          : [...(location.ancestorOrigins || [])].pop() || page.referrer,
        site: candidates([...tagged(/og:site_name/), ...names(stated("publisher"))])[0],
        headlines: candidates([stated("headline"), headline && headline != title && title]),
        times: candidates([
          stated("datePublished"),
          ...tagged(/pub.*(date|time)|date.*(pub|issued)|(^|\.)date$/i).map(own),
        ]),
      },
    };
  };

  // The headline, byline and date that are printed around the body.
  const readHeading = () => {
    const { about } = view;
    const story = widen(view.body, (element) => select("h1", element)[0]) || page;
    const printed = (selector, pattern) => candidates(select(selector, story).map(textOf), pattern);
    about.hints.headlines.push(...printed("h1"));
    about.hints.bylines = printed("[class*=byline i],[class*=author i]", /^.{1,80}$/);
    about.hints.datelines = printed(
      "time,[itemprop=datePublished],[class*=date i],[class*=time i]",
      /^.{0,40}\d{4}.{0,25}$/,
    );
    // Authors far from the first wrote a comment or another story.
    const byline = select(AUTHOR, story).find(textOf)?.parentElement.closest(":not(span,li)");
    const nameOf = (author) => textOf(select("[itemprop=name]", author)[0] || author);
    about.author ||= byline && oneOrList(candidates(select(AUTHOR, byline).map(nameOf)));
  };

  // A Chinese, Japanese or Korean character says as much as two letters.
  const lettersIn = (node) => textOf(node).replace(/[\u3000-\ud7ff]/g, "xx").length;

  // Each run of visible text that lies in one block. Its path names the blocks around it.
  const paragraphsIn = (root, excluded) => {
    const paragraphs = [];
    let paragraph;
    const visit = (parent, block, path, weight) => {
      for (const node of parent.childNodes) {
        if (node.nodeType == 3 && node.data.trim()) {
          if (paragraph?.block != block) {
            paragraph = { block, path, weight, first: node, letters: 0, linked: 0 };
            if (showing(block)) paragraphs.push(paragraph);
          }
          paragraph.last = node;
          paragraph[parent.closest("a") ? "linked" : "letters"] += lettersIn(node);
        } else if (node.nodeType == 1 && !node.matches(FURNITURE) && !excluded(node)) {
          const { display, position } = getComputedStyle(node);
          const inline = /^(inline|contents|ruby.*)$/.test(display);
          const look = node.tagName + node.className;
          const labels = [look, node.id, node.getAttribute("role")];
          // What is fixed lies over the story, unless it holds the story.
          const doubtful =
            (position == "fixed" || DOUBTFUL.test(labels)) &&
            !node.matches("main,article") &&
            !select("main,article h1", node)[0];
          if (display != "none") {
            visit(
              node,
              inline ? block : node,
              inline ? path : [look, ...path],
              doubtful ? 1 / 40 : weight,
            );
          }
        }
      }
    };
    visit(root, root, [], 1);
    return paragraphs;
  };

  // Unlinked prose votes for its ancestors, and each level up weakens the vote. Gives the body's
  // container and, unless it is measured whole, its first and last paragraphs.
  const guessBody = (root, excluded) => {
    const scores = new Map();
    const prose = [];
    let best;
    let bestScore = 0;
    let headlines = 0;
    let blurb = 0;
    for (const paragraph of paragraphsIn(root, excluded)) {
      const { block, first, letters, linked, weight } = paragraph;
      let vote = letters - 15;
      // A link outside prose is a headline, and the lines after it belong to that teaser.
      if (linked > 20 && first.parentElement.closest("a") && !block.closest("p:not(a p)")) {
        [blurb, headlines] = [BLURB, headlines + 1];
      }
      if (block.closest("h1")) {
        // A title outside a substantial article starts the next one.
        if (bestScore > 1000 && !(best.closest("article") || best).contains(block)) break;
        blurb = 0;
      } else if (vote > 0 && letters > linked) {
        [vote, blurb] = [Math.max(0, vote - blurb) * weight, Math.max(0, blurb - vote)];
        prose.push({ ...paragraph, vote });
        let element = block.closest("p")?.parentElement || block;
        for (; vote > 0 && root.contains(element); element = element.parentElement) {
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
    if (bestScore > enough) return endsOf(best, prose);
    return [headlines < 3 ? firstShowing("article", excluded) : null];
  };

  // The body runs from the first to the last paragraph of its container's main kinds of prose.
  const endsOf = (best, prose) => {
    const kindOf = ({ block, path, weight }) => path.length + block.tagName + weight;
    const inside = prose.filter(({ block }) => best.contains(block));
    const sums = {};
    for (const paragraph of inside) {
      sums[kindOf(paragraph)] = (sums[kindOf(paragraph)] || 0) + paragraph.vote;
    }
    const main = inside.filter(
      (paragraph) => sums[kindOf(paragraph)] > Math.max(...Object.values(sums)) / 2,
    );
    // The same markup goes on beyond an advert, and a lead lies just outside a "read more" wrapper.
    const paths = new Set(main.map(({ path }) => path.join()));
    const leadPath = main[0].path.filter((_, up) => up != 1).join();
    const story = prose.filter(({ block }) => (best.closest("article") || page).contains(block));
    const opening = story.find(({ path }) => paths.has(path.join()) || path.join() == leadPath);
    const closing = story.filter(({ path }) => paths.has(path.join())).pop();
    const body = widen(
      best,
      (element) => element.contains(opening.block) && element.contains(closing.block),
    );
    // A few lines alone are the caption of a picture story.
    if (opening == closing && opening.letters < BLURB) return [body];
    // Text that is parted by <br> lies in the container itself.
    return [
      body,
      opening.block == body ? opening.first : opening.block,
      closing.block == body ? closing.last : closing.block,
    ];
  };

  const findBody = () => {
    const others = earlier.filter(intact);
    const known = others.find((past) => past.path == view.path);
    const excluded = (element) =>
      others.some((past) => past != known && past.body.contains(element));
    const { depth, length, viewport } = view.totals;
    // Pages render late, so search the whole page until the reader is well into a likely body.
    // After that, search only the body, and only if it changes size.
    const settled = intact(view) && Math.min(depth, length) > viewport;
    if (settled && view.body.scrollHeight == view.height) return;
    const root = known?.body || (settled ? view.body : page.body);
    const [body, opening = body, closing = body] = options.article
      ? [known || settled ? root : firstShowing(options.article, excluded)]
      : guessBody(root, excluded);
    // The depth so far may be that of the page which a router was still replacing.
    if (body != view.body && (view.dwell < SETTLING || earlier[0])) view.totals.depth = 0;
    view.body = body;
    view.ends = [opening, closing];
    view.height = body?.scrollHeight;
    view.first = body?.firstChild || body;
    view.opening = body?.textContent.slice(0, 200);
    // An appended article starts at its largest ancestor that holds no article above it.
    const above = others.filter((past) => body && topOf(past.body) < topOf(body));
    view.start =
      above[0] &&
      widen(body, (element) => above.some((past) => element.parentElement.contains(past.body)));
  };

  const scrolls = (element) =>
    element.parentElement &&
    (element.scrollTop ||
      (element != page.body &&
        element.clientHeight <= innerHeight &&
        element.scrollHeight > element.clientHeight + 50 &&
        /auto|scroll/.test(getComputedStyle(element).overflowY)));

  const anyVisible = (selector) =>
    select(selector).some(
      (element) =>
        showing(element) &&
        (!element.offsetHeight ||
          element.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }) != false),
    );

  const measure = () => {
    const { body, ends, start, paid, totals } = view;
    const box = widen(body, scrolls);
    const viewport = box ? box.clientHeight : innerHeight;
    const screenTop = box ? topOf(box) : 0;
    const scrolled = box ? box.scrollTop : scrollY;
    const pageTop = start ? topOf(start) : screenTop - scrolled;
    totals.viewport = viewport;
    totals.depth = Math.max(totals.depth, Math.round(screenTop + viewport - pageTop));
    if (body) {
      const [opening, closing] = ends.map(rectOf);
      if (opening.height && closing.height) {
        totals.top = ends[0] == box ? 0 : Math.max(0, Math.round(opening.top - pageTop));
        totals.length =
          ends[0] == box ? box.scrollHeight : Math.max(0, Math.round(closing.bottom - opening.top));
      }
    }
    totals.gated = attempt(() =>
      options.paywall ? anyVisible(options.paywall) : !!paid && !anyVisible(paid),
    );
  };

  const survey = () => {
    attempt(describe);
    attempt(findBody);
    if (own(view.opening) && !translated()) attempt(readHeading);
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

  // A frame leaves the view to a page of its own site that has the tag, or may yet prove to.
  const leftToTop = () =>
    top != window &&
    (top.dwell?.loaded ||
      top.document.readyState == "loading" ||
      select("script", top.document).some((tag) => tag.src == script.src));

  const send = () => {
    const seconds = (milliseconds) => Math.round(milliseconds / 100) / 10;
    view.totals.seq++;
    view.nextBeat = view.dwell < FIRST_BEAT ? FIRST_BEAT : view.dwell + BEAT;
    if (ignored || attempt(() => localStorage[IGNORE_KEY]) || attempt(leftToTop)) return;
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
    const path = currentPath();
    view = {
      url,
      path,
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
        revisit:
          returnedTo == path || earlier.findIndex((past) => past.path == path) > 0 || undefined,
        depth: 0,
        length: 0,
        visible: true,
      },
    };
    returnedTo = null;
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
    if (name == "ignore") {
      ignored = value;
      attempt(() => (value ? (localStorage[IGNORE_KEY] = 1) : localStorage.removeItem(IGNORE_KEY)));
    }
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
  if (/reload|back/.test(type)) returnedTo = currentPath();
  listen("popstate", () => {
    returnedTo = currentPath();
    follow();
  });
  listen("visibilitychange", follow);
  listen("pagehide", () => {
    departed = true;
    follow();
    view = null;
    returnedTo = currentPath();
  });
  listen("pageshow", () => {
    departed = false;
    follow();
  });
  setInterval(attempt, TICK, tick);
  attempt(follow);
})();
