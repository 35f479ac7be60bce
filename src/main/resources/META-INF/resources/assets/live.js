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

  const logs = () => [...document.querySelectorAll("[data-follow]")];
  const follow = (log) => (log.scrollTop = log.scrollHeight);
  logs().forEach(follow);

  htmx.defineExtension("morph", {
    handleSwap(style, page, fragment) {
      const fresh = fragment.querySelector("#page");
      if (style !== "morph" || !fresh) return true;
      const leftByReader = logs().filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight > 20);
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

  document.addEventListener("htmx:beforeRequest", (event) => {
    const { elt, requestConfig } = event.detail;
    const polling = elt === live && requestConfig.triggeringEvent?.type !== "refresh";
    if (polling && (paused || document.hidden)) event.preventDefault();
  });

  document.addEventListener("htmx:afterRequest", (event) => {
    const { requestConfig, xhr, successful } = event.detail;
    const toast = document.getElementById("toast");
    if (xhr.status === 401) {
      location.assign("/dashboard/login?next=" + encodeURIComponent(location.pathname + location.search));
    } else if (requestConfig.elt === live) {
      if (!paused) showPulse(successful ? "live" : "stale", successful ? "Live" : "Out of date");
    } else {
      toast.hidden = Boolean(successful);
      if (!successful) toast.textContent = problemOf(xhr);
      if (successful && requestConfig.elt.matches("form")) requestConfig.elt.reset();
      if (!xhr.getResponseHeader("HX-Redirect")) htmx.trigger(document.body, "refresh");
    }
  });

  document.getElementById("toast")?.addEventListener("click", (event) => (event.target.hidden = true));
}
