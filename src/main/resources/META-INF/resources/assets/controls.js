// The theme, the keyboard, copy buttons, and signing in by a link. It loads before the page is drawn, so that a chosen
// theme does not flash.
"use strict";
{
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("gfxkiln-theme") ?? "";

  const switchTheme = () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("gfxkiln-theme", root.dataset.theme);
    document.dispatchEvent(new Event("gfxkiln:theme"));
  };

  const moveRow = (step) => {
    const rows = [...document.querySelectorAll("[data-row]")];
    const at = rows.indexOf(document.activeElement);
    rows[Math.max(0, Math.min(rows.length - 1, at + step))]?.focus();
  };

  const shortcuts = {
    j: () => moveRow(1),
    k: () => moveRow(-1),
    t: switchTheme,
    p: () => document.dispatchEvent(new Event("gfxkiln:pause")),
    "/": () => document.querySelector(".filters :is(input, select)")?.focus(),
    "?": () => document.getElementById("keys")?.togglePopover(),
  };

  let previousKey = "";
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input, select")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const section = [...document.querySelectorAll("[data-go]")].find((link) => link.dataset.go === event.key);
    if (previousKey === "g" && section) {
      section.click();
    } else if (Object.hasOwn(shortcuts, event.key)) {
      event.preventDefault();
      shortcuts[event.key]();
    }
    previousKey = event.key;
  });

  const copy = async (button) => {
    const text = button.previousElementSibling;
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } else {
      // Browsers give a page that came by plain HTTP no clipboard.
      getSelection().selectAllChildren(text);
      button.textContent = "Selected";
    }
  };

  document.addEventListener("click", (event) => {
    if (event.target.matches("[data-theme-switch]")) switchTheme();
    if (event.target.matches("[data-copy]")) copy(event.target);
  });

  const signInByLink = () => {
    const form = document.getElementById("login");
    const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
    if (form && ticket) {
      history.replaceState(null, "", location.pathname);
      form.elements.ticket.value = ticket;
      form.submit();
    }
  };
  document.addEventListener("DOMContentLoaded", signInByLink);
  addEventListener("hashchange", signInByLink);
}
