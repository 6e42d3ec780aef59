// Paper has no folds and no scroll bars. Those marked `bulk` stay as the reader left them.
let unfoldedForPrint = [];

addEventListener("beforeprint", () => {
  document.body.classList.add("printing");
  for (const fold of document.querySelectorAll("details:not([open], .bulk)")) {
    fold.open = true;
    unfoldedForPrint.push(fold);
  }
  pointedRun = null;
  drawAllNow();
});

addEventListener("afterprint", () => {
  document.body.classList.remove("printing");
  for (const fold of unfoldedForPrint) fold.open = false;
  unfoldedForPrint = [];
  drawAllSoon();
});
