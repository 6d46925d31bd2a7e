// Conveniences on top of pages that work without them.

document.querySelector("[data-back]")?.addEventListener("click", () => history.back());
