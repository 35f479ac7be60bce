// Keeps a page current. htmx fetches the page's own URL again, and only what differs is changed, so that focus, scroll
// positions, open panels and half-typed text survive.
"use strict";
{
  const live = document.getElementById("live");
  let paused = false;

  const morphAttributes = (old, fresh) => {
    for (const { name } of [...old.attributes]) {
      if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
  };

  const morphChildren = (old, fresh) => {
    let next = old.firstChild;
    for (const child of [...fresh.childNodes]) {
      let match = next;
      while (match && !(match.nodeName === child.nodeName && match.id === child.id)) {
        match = child.nodeType === Node.ELEMENT_NODE ? match.nextSibling : null;
      }
      if (!match) {
        old.insertBefore(child, next);
        continue;
      }
      while (next !== match) {
        next = next.nextSibling;
        next.previousSibling.remove();
      }
      next = match.nextSibling;
      morph(match, child);
    }
    while (next) {
      const gone = next;
      next = next.nextSibling;
      gone.remove();
    }
  };

  const morph = (old, fresh) => {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    } else if (!old.isEqualNode(fresh)) {
      morphAttributes(old, fresh);
      if (!old.hasAttribute("data-keep")) morphChildren(old, fresh);
    }
  };

  // On a narrow screen a row is a list of cells, each under its column's name. And only the browser knows the address
  // by which a proxy is reached.
  const complete = (page) => {
    for (const table of page.querySelectorAll("table:has(thead)")) {
      const names = [...table.tHead.rows[0].cells].map((cell) => (cell.querySelector(".unseen") ? "" : cell.textContent));
      for (const cell of table.querySelectorAll(":scope > tbody > tr > td")) cell.dataset.column = names[cell.cellIndex];
    }
    for (const place of page.querySelectorAll("[data-origin]")) place.textContent = location.origin;
  };
  complete(document);

  const logs = () => [...document.querySelectorAll("[data-follow]")];
  const follow = (log) => (log.scrollTop = log.scrollHeight);
  logs().forEach(follow);

  htmx.defineExtension("morph", {
    handleSwap(style, page, fragment) {
      const fresh = fragment.querySelector("#page");
      if (style !== "morph" || !fresh) return true;
      const leftByReader = logs().filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight > 20);
      complete(fresh);
      morph(page, fresh);
      htmx.process(page);
      logs().filter((log) => !leftByReader.includes(log)).forEach(follow);
      document.dispatchEvent(new Event("gfxkiln:updated"));
      return [];
    },
  });

  const showPulse = (state, text) => {
    const pulse = document.getElementById("pulse");
    pulse.dataset.state = state;
    if (pulse.textContent !== text) pulse.textContent = text;
  };

  document.addEventListener("gfxkiln:pause", () => {
    paused = !paused;
    if (live) showPulse(paused ? "paused" : "live", paused ? "Paused" : "Live");
  });

  const problemOf = (request) =>
    request.getResponseHeader("Content-Type")?.includes("json")
      ? JSON.parse(request.responseText).detail
      : "The server did not answer. Look at the page before you try again.";

  const toast = document.getElementById("toast");
  let fading;
  const tell = (message, tone) => {
    clearTimeout(fading);
    toast.textContent = message;
    toast.dataset.tone = tone;
    toast.hidden = !message;
    if (tone === "done") fading = setTimeout(() => (toast.hidden = true), 10000);
  };

  // By its second click, a double click may be over the button that undoes the first.
  document.addEventListener(
    "click",
    (event) => {
      if (event.detail > 1 && event.target.closest("button")?.closest("[hx-post]")) {
        event.preventDefault();
        event.stopPropagation();
      }
    },
    true,
  );

  document.addEventListener("htmx:configRequest", (event) => {
    event.detail.headers["X-Seen"] = document.getElementById("page").dataset.seen;
  });

  document.addEventListener("htmx:beforeRequest", (event) => {
    const { elt, requestConfig } = event.detail;
    const polling = elt === live && requestConfig.triggeringEvent?.type !== "refresh";
    if (polling && (paused || document.hidden)) event.preventDefault();
    if (elt !== live) tell("Working…", "busy");
  });

  document.addEventListener("htmx:afterRequest", (event) => {
    const { requestConfig, xhr, successful } = event.detail;
    if (xhr.status === 401) {
      location.assign("/dashboard/login?next=" + encodeURIComponent(location.pathname + location.search));
    } else if (requestConfig.elt === live) {
      if (!paused) showPulse(successful ? "live" : "stale", successful ? "Live" : "Out of date");
    } else {
      tell(successful ? xhr.responseText : problemOf(xhr), successful ? "done" : "problem");
      if (successful && requestConfig.elt.matches("form")) requestConfig.elt.reset();
      if (!xhr.getResponseHeader("HX-Redirect")) htmx.trigger(document.body, "refresh");
    }
  });

  toast?.addEventListener("click", () => (toast.hidden = true));
}
