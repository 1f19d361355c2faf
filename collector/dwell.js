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
  const FURNITURE = "nav,aside,footer";
  // These names also turn up on wrappers of the whole page, so they only weaken a vote.
  const DOUBTFUL = /comment(?!ary)|cookie|dialog|caption/i;
  const BLURB = 300;
  // core/markup.py reads what is found under these keys and names.
  const STORY_KEYS = [
    "@type",
    "headline",
    "datePublished",
    "articleSection",
    "publisher",
    "author",
  ];
  const TAGS = /^[\w:.-]*(og:t|site_|section|author|creator|byl|pub|date)/i;
  const AUTHOR = "[itemprop~=author],[rel~=author]";
  const MARKUP_BYTES = 2000;

  const page = document;
  const script = page.currentScript;
  const options = script.dataset;
  const range = new Range();
  const [navigation] = performance.getEntriesByType("navigation");
  const stub = window.dwell;
  if (stub?.loaded) return;

  let departed, consent, ignored, anonymousId, signedIn;
  // The view under way: what its beacons say, its address and title, and its clocks.
  let view, path, query, heading;
  let began, countedTo, activeAt, engagedUntil, dwelt, engaged, nextBeat;
  // Where its body is, and the selectors of the parts that only subscribers are shown.
  let story, paid;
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
  // Text has no box of its own, and nor has an element with display: contents.
  const rectOf = (node) => {
    range.selectNodeContents(node);
    return (node.offsetWidth ? node : range).getBoundingClientRect();
  };
  const showing = (element) => rectOf(element).height > 1;
  const firstShowing = (selector, excluded) =>
    select(selector).find((element) => showing(element) && !excluded(element));
  const topOf = (element) => rectOf(element).top;
  // The element itself or its nearest ancestor that is enough.
  const widen = (element, enough) =>
    element && !enough(element) ? widen(element.parentElement, enough) : element;
  const currentPath = () => location.pathname.replace(/\/$/, "");
  // Routers put the next article into the same element, as new nodes or as new text.
  const intact = (past) =>
    past.first?.isConnected && showing(past.body) && past.body.textContent.includes(past.text);

  // A UUID of version 7, so that ids sort by time. crypto.randomUUID is missing on plain HTTP.
  const newId = () =>
    (Date.now().toString(16).padStart(12, 0) + "7xxxaxxxxxxxxxxxxxxx").replace(/x/g, () =>
      (crypto.getRandomValues(new Uint8Array(1))[0] & 15).toString(16),
    );

  // A value that first turned up at another address is that page's.
  const own = (value, name) =>
    (firstSeenAt[name + value] ||= view.url) == view.url ? value : undefined;
  const textOf = (node) =>
    (node.getAttribute?.("content") || node.dateTime || node.textContent)
      .trim()
      .replace(/\s+/g, " ");

  // Publishers wrap JSON-LD in comments or CDATA, and leave raw line breaks in its strings.
  const linkedData = () =>
    select("[type*='ld+json']").flatMap(
      (data) =>
        attempt(() =>
          JSON.parse(`[${/{.*}/.exec(own(textOf(data)))[0]}]`)
            .flatMap((item) => item["@graph"] || item)
            .flatMap((item) => [item, item.mainEntity || item]),
        ) || [],
    );

  // Short texts from the page's markup, by where they were found. The collector chooses among them.
  const markupOf = (items) => {
    const markup = {};
    let room = MARKUP_BYTES;
    // Up to ten texts for each name, while there is room for them and their punctuation.
    const note = (name, text, longest = 200) => {
      if (!own(text, name)) name = "old " + name;
      if (text?.trim?.() && text.length < longest && !markup[name]?.[9]) {
        room -= new Blob([name, text]).size + 8;
        if (room > 0) (markup[name] ||= []).push(text);
      }
    };
    const stories = items.filter((item) => item.headline || /Article|Posting/.test(item["@type"]));
    for (const key of STORY_KEYS) {
      for (const value of [stories.find((item) => item[key])?.[key]].flat()) {
        const named = items.find((item) => item["@id"] && item["@id"] == value?.["@id"]);
        note("ld " + key, value?.name || named?.name || value);
      }
    }
    for (const tag of select("meta")) {
      for (const { value } of tag.attributes) if (TAGS.test(value)) note(value, textOf(tag));
    }
    const around = widen(story.body, (element) => select("h1", element)[0]) || page;
    const notePrinted = (name, selector, longest, root = around) => {
      for (const element of select(selector, root)) {
        note(name, textOf(select("[itemprop~=name]", element)[0] || element), longest);
      }
    };
    // Authors far from the first wrote a comment or another story.
    const byline = select(AUTHOR, around).find(textOf)?.parentElement.closest(":not(span,li)");
    notePrinted("h1", "h1");
    notePrinted("credit", AUTHOR, 60, byline);
    notePrinted("dateline", "time,[itemprop~=datePublished],[class*=date i],[class*=time i]", 60);
    notePrinted("byline", "[class*=byline i],[class*=author i]", 60);
    return markup;
  };

  const describe = () => {
    const items = linkedData();
    view.canonical = own(select("[rel~=canonical]")[0]?.href);
    view.title = own(page.title.slice(0, 200));
    view.hints = {
      markup: markupOf(items),
      prev: own(select("[rel~=prev]")[0]?.href, "prev"),
      status: earlier[0] ? undefined : navigation?.responseStatus,
      framed_by: attempt(() => top.document)
        ? undefined
        : [...(location.ancestorOrigins || [])].pop() || page.referrer,
    };
    paid = items
      .filter((item) => /false/i.test(item.isAccessibleForFree))
      .flatMap((item) => item.hasPart || item)
      .flatMap((item) => (!/true/i.test(item.isAccessibleForFree) && item.cssSelector) || [])
      .join();
  };

  // A Chinese, Japanese or Korean character says as much as two letters.
  const lettersIn = (node) => textOf(node).replace(/[\u3000-\ud7ff]/g, "xx").length;

  // What is fixed lies over the story, unless it holds the story.
  const doubtful = (element) =>
    (getComputedStyle(element).position == "fixed" ||
      DOUBTFUL.test(element.tagName + element.className + element.id)) &&
    !element.matches("main,article") &&
    !select("main,article h1", element)[0];

  // Unlinked prose votes for its ancestors, and each level up weakens the vote. Gives the body's
  // container and, unless it is measured whole, its first and last paragraphs.
  const guessBody = (root, excluded) => {
    // The kind of a text is the tags around it, down to its paragraph.
    const prose = [];
    const votesByKind = {};
    let best, ended;
    let bestScore = 0;
    let headlines = 0;
    let blurb = 0;
    const scoreOf = (element, kind, weight) => {
      let score = 0;
      if (ended || excluded(element) || element.matches(FURNITURE)) return 0;
      if (element.matches("h1")) {
        // A title outside a substantial article starts the next one.
        ended = bestScore > 1000 && !best.closest("article")?.contains(element);
        blurb = 0;
        return 0;
      }
      if (doubtful(element)) weight = 1 / 40;
      for (const node of element.childNodes) {
        if (node.tagName && !node.href) {
          score += scoreOf(node, element.closest("p") ? kind : kind + node.tagName, weight);
          continue;
        }
        const letters = lettersIn(node) - 15;
        if (letters > 0 && showing(node)) {
          if (!node.href) {
            const vote = Math.max(0, letters - blurb) * weight;
            blurb = Math.max(0, blurb - letters);
            score += vote;
            votesByKind[kind] = (votesByKind[kind] || 0) + vote;
            prose.push([node, kind]);
          } else if (!score && !element.closest("p")) {
            // A link outside prose is a headline, and the lines after it belong to that teaser.
            blurb = BLURB;
            headlines++;
          }
        }
      }
      if (element.closest("p")) return score;
      if (score > bestScore) {
        best = element;
        bestScore = score;
      }
      return score * (element.matches("article") ? 0.4 : element.children[1] ? 0.8 : 1);
    };
    scoreOf(root, "", 1);
    // Little prose among many headlines makes a front page, unless the page says otherwise.
    const enough = view.hints?.markup["ld datePublished"] ? 0 : Math.min(50 + 10 * headlines, 400);
    if (bestScore <= enough) {
      return headlines < 3 ? [firstShowing("article", excluded)] : [];
    }
    // The body runs from the first to the last paragraph of its container's main kinds of prose.
    // Text that is parted by <br> lies in the container itself.
    const paragraphs = prose
      .filter(([node, kind]) => best.contains(node) && votesByKind[kind] > bestScore / 3)
      .map(([node]) => (node.parentElement == best ? node : node.parentElement));
    // One text alone may be the caption of a picture story.
    return paragraphs[1] ? [best, paragraphs[0], paragraphs.pop()] : [best];
  };

  const findBody = () => {
    const others = earlier.filter(intact);
    const known = others.find((past) => past.path == path);
    const excluded = (element) =>
      others.some((past) => past != known && past.body.contains(element));
    // Pages render late, so search the whole page until the reader is well into a likely body.
    // After that, search only the body, and only if it changes size.
    const settled = intact(story) && Math.min(view.depth, view.length) > view.viewport;
    if (settled && story.body.scrollHeight == story.height) return;
    const root = known?.body || (settled && story.body);
    const [body, opening = body, closing = body] = options.article
      ? [root || firstShowing(options.article, excluded)]
      : guessBody(root || page.body, excluded);
    // The depth so far may be that of the page which a router was still replacing.
    if (body != story.body && (dwelt < SETTLING || earlier[0])) view.depth = 0;
    // An appended article starts at its largest ancestor that does not hold the one above it.
    const above = others.find((past) => body && topOf(past.body) < topOf(body));
    story = {
      path,
      body,
      height: body?.scrollHeight,
      ends: [opening, closing],
      first: body?.firstChild,
      text: body?.textContent.slice(0, 200),
      start: above && widen(body, (element) => element.parentElement.contains(above.body)),
    };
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
        getComputedStyle(element).visibility == "visible" &&
        !widen(element, (element) => getComputedStyle(element).opacity == 0),
    );

  const measure = () => {
    const box = widen(story.body, scrolls);
    const viewport = box ? box.clientHeight : innerHeight;
    const screenTop = box ? topOf(box) : 0;
    const scrolled = box ? box.scrollTop : scrollY;
    const pageTop = story.start ? topOf(story.start) : screenTop - scrolled;
    view.viewport = viewport;
    view.depth = Math.max(view.depth, Math.round(screenTop + viewport - pageTop));
    if (story.body) {
      const [opening, closing] = story.ends.map(rectOf);
      if (opening.height && closing.height) {
        view.top = story.ends[0] == box ? 0 : Math.max(0, Math.round(opening.top - pageTop));
        view.length =
          story.ends[0] == box
            ? box.scrollHeight
            : Math.max(0, Math.round(closing.bottom - opening.top));
      }
    }
    view.gated = attempt(() =>
      options.paywall ? anyVisible(options.paywall) : !!paid && !anyVisible(paid),
    );
  };

  const survey = () => {
    attempt(findBody);
    attempt(describe);
    measure();
  };

  const countTime = () => {
    const from = countedTo;
    countedTo = now();
    // Timers stand still while a device sleeps, and no event says so.
    const step = countedTo - from > INPUT_WINDOW ? 0 : countedTo - from;
    if (view.visible) {
      dwelt += step;
      engaged += Math.max(0, Math.min(step, engagedUntil - from));
    }
  };

  // A frame leaves the view to a page of its own site that has the tag, or may yet prove to.
  const leftToTop = () =>
    top != window &&
    (top.document.readyState == "loading" ||
      select("script", top.document).some((tag) => tag.src == script.src));

  const send = () => {
    const seconds = (milliseconds) => Math.round(milliseconds / 100) / 10;
    view.seq++;
    nextBeat = dwelt < FIRST_BEAT ? FIRST_BEAT : dwelt + BEAT;
    if (ignored || attempt(() => localStorage[IGNORE_KEY]) || attempt(leftToTop)) return;
    navigator.sendBeacon(
      options.endpoint || new URL("v1/beacon", script.src),
      JSON.stringify({
        ...view,
        ...(consent && { reader: anonymousId, ...signedIn }),
        elapsed: seconds(now() - began),
        dwell: seconds(dwelt),
        engaged: seconds(engaged),
      }),
    );
  };

  const begin = () => {
    path = currentPath();
    query = location.search;
    began = countedTo = activeAt = now();
    engagedUntil = dwelt = engaged = 0;
    nextBeat = TICK / 2;
    story = { path };
    view = {
      v: 1,
      view: newId(),
      seq: 0,
      url: location.href,
      referrer: lastUrl,
      platform: options.platform,
      revisit:
        returnedTo == path || earlier.findIndex((past) => past.path == path) > 0 || undefined,
      depth: 0,
      length: 0,
      visible: true,
    };
    returnedTo = null;
    // A router changes the address before it renders, so a later view waits for a tick.
    if (!earlier[0]) beat();
  };

  const beat = () => {
    query = location.search;
    survey();
    send();
  };

  // Firefox stops a closing tab's script at any point, so the beacon goes before any measuring.
  const sayGoodbye = () => {
    send();
    const sent = JSON.stringify(view);
    survey();
    if (JSON.stringify(view) != sent) send();
  };

  // Follows the address and visibility, and counts time up to now.
  const follow = () => {
    const visible = !departed && page.visibilityState == "visible";
    if (view) {
      countTime();
      if (currentPath() != path || (location.search != query && page.title != heading)) {
        if (view.visible) {
          view.visible = false;
          send();
        }
        earlier = [story, ...earlier.filter(intact)];
        lastUrl = view.url;
        view = null;
      } else if (visible != view.visible) {
        view.visible = visible;
        activeAt = now();
        if (visible) beat();
        else sayGoodbye();
      }
    }
    if (visible && !view) begin();
    heading = page.title;
    return visible;
  };

  const tick = () => {
    if (follow() && dwelt > TICK / 2 && now() - activeAt < QUIET) {
      if (dwelt >= nextBeat) beat();
      else if (dwelt < SETTLING) survey();
      else measure();
    }
  };

  // Inputs come with every frame, and measuring may force a layout. So each kind is heard once,
  // and then again a moment later.
  const onInput = (event) => {
    setTimeout(listen, TICK / 2, event.type, onInput);
    if (!view) return;
    if (event.type == "scroll") {
      if (!follow() || !view.hints) return;
      if (!event.target.contains(story.body || page.body)) return;
      const { top, length } = view;
      measure();
      // The browser scrolls by itself: to an anchor or a remembered place while loading, and to
      // keep the text still when something above it changes size.
      const shifted = top != view.top || length != view.length;
      if (shifted || now() - began < TICK || page.readyState != "complete") return;
    }
    countTime();
    activeAt = now();
    engagedUntil = now() + INPUT_WINDOW;
  };

  const command = (name, value, traits) => {
    if (name == "identify") signedIn = value && { reader: value, traits };
    if (name == "ignore") {
      ignored = value;
      attempt(() => (value ? (localStorage[IGNORE_KEY] = 1) : delete localStorage[IGNORE_KEY]));
    }
    if (name == "consent") {
      consent = value && !navigator.globalPrivacyControl;
      attempt(() =>
        consent
          ? (anonymousId = localStorage[READER_KEY] ||= newId())
          : delete localStorage[READER_KEY],
      );
    }
  };

  window.dwell = command;
  command.loaded = true;
  if (attempt(() => localStorage[READER_KEY])) command("consent", true);
  for (const call of stub?.q || []) command(...call);

  for (const name of ["pointerdown", "mousemove", "keydown", "wheel", "touchmove", "scroll"]) {
    listen(name, onInput);
  }
  for (const name of ["pushState", "replaceState"]) {
    const original = history[name];
    history[name] = (...parameters) => {
      original.apply(history, parameters);
      attempt(follow);
    };
  }
  if (/reload|back/.test(navigation?.type)) returnedTo = currentPath();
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
